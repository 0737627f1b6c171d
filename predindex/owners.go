package predindex

import (
	"slices"

	"github.com/eddyq/eddyq/internal/stats"
)

// askedSlots is how many of a file's slots are asked whose they are.
const askedSlots = 32

// owners tells a picture of the eddy which queries a file serves.
type owners struct {
	index *Index
	slots []Slot
}

// Name implements [eddy.Owners], from evenly spaced slots.
func (o owners) Name(r *stats.Route) {
	x, n := o.index, min(len(o.slots), askedSlots)
	for i := 0; i < n && x.config.Feeds != nil; i++ {
		switch slot := o.slots[i*len(o.slots)/n]; {
		case x.removed.Test(uint(slot.Member)):
		case x.config.Feeds(slot):
			r.Feeds = true
		case len(r.Queries) < stats.MostQueries && !slices.Contains(r.Queries, slot.Query):
			r.Queries = append(r.Queries, slot.Query)
		}
	}
}
