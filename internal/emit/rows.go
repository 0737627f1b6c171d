package emit

import (
	"slices"

	"github.com/eddyq/eddyq/internal/radix"
)

// Driven says how much ordering the results of driven blocks need.
type Driven struct {
	Merged bool // several blocks feed the buffer, so causes alone do not follow time
	Joined bool // a driving row may give an instance several results
}

// OrderDriven puts row-by-row results in order: by instant, by driving row, and then by value.
func (w *Workspace) OrderDriven(b *Buffer, how Driven) {
	w.SortByCause(b)
	if how.Merged {
		w.SortByInstant(b)
	}
	if !how.Joined && !w.ByInstance {
		return
	}
	for list := b.List; len(list) > 0; {
		cause, n := b.Causes[list[0].Row], 1
		for n < len(list) && b.Causes[list[n].Row] == cause {
			n++
		}
		if how.Joined {
			slices.SortFunc(list[:n], b.compare)
		} else if n > 1 {
			w.sortByOwner(list[:n])
		}
		list = list[n:]
	}
}

// sortByOwner keeps the order of each owner's results.
func (w *Workspace) sortByOwner(list []Result) {
	w.items = w.items[:0]
	for j := range list {
		w.items = append(w.items, radix.Item{Key: int64(list[j].Owner()), Index: int32(j)})
	}
	w.reorder(list)
}

// Ticks leaves one result for each instant at which an instance has any.
func (w *Workspace) Ticks(b *Buffer) {
	w.SortByInstant(b)
	for list := b.List; len(list) > 0; {
		n := SameInstant(list)
		slices.SortFunc(list[:n], b.compare)
		list = list[n:]
	}
	b.List = slices.CompactFunc(b.List, func(x, y Result) bool { return x.Instant == y.Instant && x.Owner() == y.Owner() })
}

// SameInstant returns the number of results that have the first one's instant.
func SameInstant(list []Result) int {
	n := 1
	for n < len(list) && list[n].Instant == list[0].Instant {
		n++
	}
	return n
}
