package stem

import (
	"slices"

	"github.com/eddyq/eddyq/window"
)

// A view is a window with its readers.
type view struct {
	window.Window
	spec    window.Spec
	name    string
	owner   *int64 // for a prompt window: the one clock that it is true for
	readers []*Reader

	settled int64 // every reader's clock has passed this instant
	holds   bool  // whether any reader needs a row again after its entry
}

func (v *view) settle() {
	v.settled, v.holds = window.Never, v.spec.Bounded()
	for _, r := range v.readers {
		v.settled, v.holds = min(v.settled, *r.clock), v.holds || r.probed
	}
}

func (v *view) mark(keep []bool) {
	if v.holds {
		v.Mark(v.settled, keep)
		return
	}
	for row := v.Entered(v.settled); row < len(keep); row++ {
		keep[row] = true
	}
}

// A Reader is one FROM item's hold on a SteM: a window, and a clock that says how far it has read.
type Reader struct {
	window.Window
	stem    *SteM
	view    *view
	clock   *int64
	probed  bool
	indexes []*index
}

// Open returns a reader, sharing the window with the others that ask for it. The SteM keeps the rows that
// enter after *clock; and those that leave after it, unless they never leave and are not probed.
func (s *SteM) Open(spec window.Spec, clock *int64, probed bool) *Reader {
	var owner *int64
	if spec.Prompt {
		owner = clock
	}
	name := string(spec.AppendKey(nil))
	i := slices.IndexFunc(s.views, func(v *view) bool { return v.name == name && v.owner == owner })
	if i < 0 {
		i = len(s.views)
		s.views = append(s.views, &view{Window: window.New(&s.log, spec), spec: spec, name: name, owner: owner})
	}
	v := s.views[i]
	r := &Reader{Window: v.Window, stem: s, view: v, clock: clock, probed: probed}
	v.readers = append(v.readers, r)
	v.settle()
	return r
}

// SteM returns what r reads.
func (r *Reader) SteM() *SteM { return r.stem }

// Close lets go of the window and the indexes. The last reader takes the rows with it.
func (r *Reader) Close() {
	s, v := r.stem, r.view
	if v.readers = without(v.readers, r); len(v.readers) == 0 {
		s.views = without(s.views, v)
	}
	for _, x := range r.indexes {
		if x.users--; x.users == 0 {
			s.indexes = without(s.indexes, x)
		}
	}
	if !s.IsRead() {
		s.abandon()
	}
}

func without[T comparable](list []T, x T) []T {
	return slices.DeleteFunc(list, func(y T) bool { return y == x })
}

// Weight estimates the bytes of the rows that r alone would make its SteM hold. They are all that it has seen if kept is set.
func (r *Reader) Weight(kept bool) int {
	rows, bytes, _ := r.stem.Usage()
	return r.Holds(kept) * (bytes / max(rows, 1))
}

// Holds counts those rows.
func (r *Reader) Holds(kept bool) int {
	first := r.Entered(*r.clock)
	if kept || r.probed || r.view.spec.Bounded() {
		first = r.Oldest(*r.clock)
	}
	held := r.stem.Rows().Len - first
	for _, leave := range r.Leaves()[min(first, len(r.Leaves())):] {
		if leave <= *r.clock {
			held--
		}
	}
	return held
}
