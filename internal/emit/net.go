package emit

import "slices"

// Changes says which changes of a relation are wanted.
type Changes uint8

// The relation itself, and its two streams.
const (
	Both       Changes = iota // removals, and then additions
	Insertions                // ISTREAM
	Deletions                 // DSTREAM, whose rows are results like any other, not removals
)

// Net cancels, within each instant and instance, every removal against an addition of an equal row.
// What is left comes in time order, and each instance's removals and additions are sorted by value.
func (w *Workspace) Net(b *Buffer, want Changes) {
	w.SortByInstant(b)
	// Netting never lengthens the list, so what is kept can overwrite what has been read.
	kept := b.List[:0]
	for list := b.List; len(list) > 0; {
		n := SameInstant(list)
		if n > 1 {
			w.sortByOwner(list[:n])
		}
		for instant := list[:n]; len(instant) > 0; {
			m := 1
			for m < len(instant) && instant[m].Owner() == instant[0].Owner() {
				m++
			}
			kept, instant = w.netInstance(b, instant[:m], want, kept), instant[m:]
		}
		list = list[n:]
	}
	b.List = kept
}

// netInstance appends to kept what is left of one instance's changes in one instant.
func (w *Workspace) netInstance(b *Buffer, changes []Result, want Changes, kept []Result) []Result {
	if len(changes) > 1 {
		slices.SortFunc(changes, b.compare)
	}
	added := w.spare[:0]
	for len(changes) > 0 {
		r, n, weight := changes[0], 0, 0
		for ; n < len(changes) && (n == 0 || b.compare(r, changes[n]) == 0); n++ {
			if weight++; changes[n].Removed {
				weight -= 2
			}
		}
		changes = changes[n:]
		for r.Removed = want == Both; weight < 0 && want != Insertions; weight++ {
			kept = append(kept, r)
		}
		for r.Removed = false; weight > 0 && want != Deletions; weight-- {
			added = append(added, r)
		}
	}
	w.spare = added
	return append(kept, added...)
}
