package stem

import (
	"slices"
	"sort"

	"github.com/eddyq/eddyq/window"
)

// A DiskReader is one FROM item's hold on a DISK window. It gives rows a page at a time, to a function that
// returns whether to go on. A page is valid only during that call.
type DiskReader struct {
	disk    *Disk
	clock   *int64
	indexes []*diskIndex

	entries, expiries stride
}

// A stride is an instant that at most n events come before. It stays true as the clock moves up to it.
type stride struct {
	n  int
	to int64
}

// Open returns a reader. The window keeps the rows that leave after *clock.
func (d *Disk) Open(clock *int64) *DiskReader {
	r := &DiskReader{disk: d, clock: clock}
	d.readers = append(d.readers, r)
	return r
}

// Disk returns what r reads.
func (r *DiskReader) Disk() *Disk { return r.disk }

// Close lets go of the window and the indexes. The last reader takes the rows with it.
func (r *DiskReader) Close() {
	d := r.disk
	for _, x := range r.indexes {
		d.release(x)
	}
	if d.readers = without(d.readers, r); !d.IsRead() {
		d.drop()
	}
}

// Held gives the rows that are in the window at instant t.
func (r *DiskReader) Held(t int64, visit func(*Page) bool) {
	d := r.disk
	d.pages(d.spec.Gone(t), d.spec.Edge(t), &d.page, visit, func(row id) (int64, bool) { return t, d.leave(row) > t })
}

// Remaining gives the rows that have come by instant t and have yet to leave, each with the instant at which it came.
func (r *DiskReader) Remaining(t int64, visit func(*Page) bool) {
	d := r.disk
	d.pages(d.spec.Gone(t), t, &d.page, visit, func(row id) (int64, bool) { return row.instant, d.leave(row) > t })
}

// Entries gives the rows with after < enter ≤ to. Unless only is nil, it lists the instants that are wanted, in order.
func (r *DiskReader) Entries(after, to int64, only []int64, visit func(*Page) bool) {
	d := r.disk
	d.pages(d.spec.Edge(after), d.spec.Edge(to), &d.page, visit, func(row id) (int64, bool) {
		enter := d.spec.Reached(row.instant)
		return enter, enter < d.leave(row) && allows(only, enter)
	})
}

// Departures does the same for after < leave ≤ to. They are in order within a page.
func (r *DiskReader) Departures(after, to int64, only []int64, visit func(*Page) bool) {
	d, p := r.disk, &r.disk.page
	pushed := d.pushed[sort.Search(len(d.pushed), func(i int) bool { return d.pushed[i].leave > after }):]
	for len(pushed) > 0 && pushed[0].leave <= to {
		for p.reset(d); len(pushed) > 0 && pushed[0].leave <= to && !p.isFull(); pushed = pushed[1:] {
			if row, leave := pushed[0].row, pushed[0].leave; row.instant < leave && allows(only, leave) {
				d.fetch(row, p, leave)
			}
		}
		if p.Rows.Len > 0 && !visit(p) {
			return
		}
	}
	d.pages(d.spec.Gone(after), d.spec.Gone(to), p, visit, func(row id) (int64, bool) {
		leave := d.spec.Expiry(row.instant)
		return leave, d.leave(row) == leave && d.spec.Reached(row.instant) < leave && allows(only, leave)
	})
}

func allows(only []int64, instant int64) bool {
	_, found := slices.BinarySearch(only, instant)
	return found || only == nil
}

// pages gives those of the rows with instants in (after, to] that event wants, each with the instant that it says.
func (d *Disk) pages(after, to int64, p *Page, visit func(*Page) bool, event func(id) (int64, bool)) {
	for from, ended := firstAfter(after), after >= to; !ended; {
		p.reset(d)
		ended = d.scan(from, firstAfter(to), func(row id, value []byte) bool {
			if from = row; p.isFull() {
				return false
			}
			if instant, wanted := event(row); wanted {
				p.decode(row, value, instant)
			}
			return true
		})
		if p.Rows.Len > 0 && !visit(p) {
			return
		}
	}
}

// Reach returns an instant past after, up to which about n rows at most expire, and as many enter late.
// What happens just as rows come is for their stream's SteM to tell.
func (r *DiskReader) Reach(after int64, n int) int64 {
	d, reach := r.disk, int64(window.Never)
	if d.spec.Slide != 0 || d.spec.Delay != 0 {
		reach = r.entries.reach(d, after, n, d.spec.Edge(after), d.spec.Reached)
	}
	if d.spec.Range != window.NoLimit {
		reach = min(reach, r.expiries.reach(d, after, n, d.spec.Gone(after), d.spec.Expiry))
	}
	return reach
}

// reach counts off the rows that are later than an instant. Where spans are short, one count serves for many.
func (s *stride) reach(d *Disk, after int64, n int, instant int64, event func(int64) int64) int64 {
	if s.n == n && s.to > after {
		return s.to
	}
	to, left := int64(window.Never), n
	d.scan(firstAfter(instant), last, func(row id, _ []byte) bool {
		to, left = event(row.instant), left-1
		return left > 0
	})
	if n > 1 && to != window.Never {
		*s = stride{n, to}
	}
	return to
}
