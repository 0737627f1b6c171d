package predindex

import (
	"math"
	"math/bits"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/lineage"
)

// anchorCost estimates the nanoseconds for each tuple of having one more anchor.
const anchorCost = 12

// A Match says that a tuple satisfies a slot.
type Match struct{ Tuple, Slot int32 }

// A Sink takes matches, which come in the order of their tuples. It returns false to stop the routing.
type Sink interface {
	Accept(tuples *eddy.Tuples, matches []Match, slots []Slot) bool
}

// Route finds the members that some tuples satisfy, joining them on the way. It reports whether it finished.
func (x *Index) Route(in *eddy.Tuples, sink Sink) bool {
	l := x.layouts[in.Start]
	d, mayShare := delivery{index: x, sink: sink}, true
	for next := 0; next < in.Len && len(l.segments) > 0; {
		var trip eddy.Trip
		if mayShare = mayShare && l.isWorthSharing(in.Len-next); mayShare {
			trip, mayShare = l.share(in, next, d), false
		} else {
			// The largest file sets the pace. If it turns dear, its anchor is reviewed in mid-batch.
			trip, mayShare = l.route(l.segments, in, next, l.untilReview(), d), true
		}
		if trip.Stopped {
			return false
		}
		if trip.Next > next {
			l.account(trip.Cost, in, next, trip.Next)
		}
		next = trip.Next
	}
	return true
}

// HasNewcomers reports whether any member was added since the last call to Introduced.
func (x *Index) HasNewcomers() bool { return x.oldTiers < len(x.tiers) }

// IsNewcomer reports whether a member is one of those.
func (x *Index) IsNewcomer(member uint32) bool { return x.newcomers.Test(uint(member)) }

// RouteNewcomers is like Route, for those members only.
func (x *Index) RouteNewcomers(in *eddy.Tuples, sink Sink) bool {
	l := x.layouts[in.Start]
	return !l.route(l.segments[x.oldTiers:], in, 0, math.Inf(1), delivery{index: x, sink: sink, newcomers: true}).Stopped
}

// MakeNewcomer makes a member one again.
func (x *Index) MakeNewcomer(member uint32) {
	x.oldTiers = 0
	x.newcomers.Set(uint(member))
}

// Introduced notes that the newcomers have caught up with the other members.
func (x *Index) Introduced() {
	x.oldTiers = len(x.tiers)
	x.newcomers.ClearAll()
}

// route sends tuples through the first file until the budget is spent, and the same tuples through the others.
func (l *layout) route(segments []*segment, in *eddy.Tuples, from int, budget float64, d delivery) eddy.Trip {
	total := eddy.Trip{Next: in.Len}
	l.delivery = d
	l.index.config.Eddy.Misfile(l.misfiled)
	for _, s := range segments {
		for _, f := range s.files {
			l.delivery.file = f
			trip := l.index.config.Eddy.Route(f.flow, in, from, total.Next, budget, &l.delivery)
			if trip.Stopped {
				return trip
			}
			total.Next, total.Cost, budget = trip.Next, total.Cost+trip.Cost, math.Inf(1)
		}
	}
	return total
}

// A delivery turns the lineage of completed tuples into matches.
type delivery struct {
	index *Index
	sink  Sink
	*file
	newcomers bool
}

func (d *delivery) Complete(tuples *eddy.Tuples, live []lineage.Entry) bool {
	const atOnce = 4096
	x := d.index
	for len(live) > 0 {
		matches := x.space.matches[:0]
		for ; len(live) > 0 && len(matches) < atOnce; live = live[1:] {
			e := live[0]
			for word := e.Word; word != 0; word &= word - 1 {
				matches = append(matches, Match{e.Tuple, e.Page*lineage.PageSize + int32(bits.TrailingZeros64(word))})
			}
		}
		var sum uint32
		for _, m := range matches { // so that the misses of the cache overlap
			sum += d.slots[m.Slot].Member + uint32(d.slots[m.Slot].Constants)
		}
		if x.space.matches, x.space.fetched = matches, uint64(sum); x.dead > 0 || d.newcomers {
			matches = d.wanted(matches)
		}
		if len(matches) > 0 && !d.sink.Accept(tuples, matches, d.slots) {
			return false
		}
	}
	return true
}

func (d *delivery) wanted(matches []Match) []Match {
	x, kept := d.index, matches[:0]
	for _, m := range matches {
		if member := uint(d.slots[m.Slot].Member); x.removed.Test(member) {
			d.gone[m.Slot/lineage.PageSize].Or(1 << (m.Slot % lineage.PageSize))
		} else if !d.newcomers || x.newcomers.Test(member) {
			kept = append(kept, m)
		}
	}
	return kept
}
