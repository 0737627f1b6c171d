package eddy

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/stats"
)

const (
	loadFade   = 0.8 // the weight that a course's load keeps at each picture, so that the busiest do not flicker
	steadiness = 200 // a stop's figures rest on about this many of its latest tuples, if a picture has fewer
	askedFlows = 4   // of one course, for their queries
)

// Picture returns the busiest routes, with what has gone down them since the last call, and begins to count anew.
// So an eddy can have only one watcher. It takes time for each course, and none for each query.
func (e *Eddy) Picture() stats.Picture {
	p := stats.Picture{Routing: e.routing(), Changes: e.atlas.changes}
	e.atlas.changes = nil
	var busiest []*course
	for _, alike := range e.atlas.byModules {
		for _, c := range alike {
			c.measure()
			at, _ := slices.BinarySearchFunc(busiest, c, byLoad)
			if busiest = slices.Insert(busiest, at, c); len(busiest) > stats.MostRoutes {
				out := busiest[stats.MostRoutes]
				out.clear()
				p.OtherRoutes, p.OtherModules, busiest = p.OtherRoutes+1, p.OtherModules+len(out.stops), busiest[:stats.MostRoutes]
			}
		}
	}
	for _, c := range busiest {
		r := c.describe(len(e.atlas.byModules[c.key]) == 1)
		c.clear()
		p.Routes, p.OtherModules = append(p.Routes, r), p.OtherModules+r.OtherStops
	}
	return p
}

func byLoad(a, b *course) int {
	if a.load != b.load {
		return cmp.Compare(b.load, a.load)
	}
	return cmp.Or(cmp.Compare(b.flows[0].slots, a.flows[0].slots), cmp.Compare(a.key, b.key), cmp.Compare(a.stops[anchor].name, b.stops[anchor].name))
}

// measure brings the course's figures up to date with its tallies.
func (c *course) measure() {
	c.load *= loadFade
	for i, t := range c.gather(c) {
		s, fade := &c.stops[i], steadiness/recent(steadiness+t.tuplesIn)
		if s.inherited && t.tuplesIn > 0 { // the flood that made the anchor move would outweigh many seconds of the trickle after it
			fade, s.inherited = 0, false
		}
		s.inherited = s.inherited || c.isHeir
		s.tuples, s.nanos = s.tuples*fade+recent(t.tuplesIn), s.nanos*fade+recent(t.cost)
		s.pairsIn, s.pairsOut = s.pairsIn*fade+recent(t.pairsIn), s.pairsOut*fade+recent(t.pairsOut)
		c.load += t.cost
	}
	c.isHeir = false
}

func (c *course) clear() {
	for i := range c.tallies[0] {
		c.tallies[0][i].clear()
	}
}

// describe returns the course as a route. Its ID rests on its anchor only if other courses differ in nothing else.
func (c *course) describe(alone bool) stats.Route {
	id := fnv.New64a()
	if _, _ = id.Write([]byte(c.key)); !alone { // a hash never fails
		_, _ = id.Write([]byte(c.stops[anchor].name))
	}
	r := stats.Route{ID: id.Sum64(), Source: c.source, Load: c.load}
	for i, f := range c.flows {
		if r.Slots += f.slots; i < askedFlows && f.spec.Owners != nil {
			f.spec.Owners.Name(&r)
		}
	}

	// The order is measured, as a policy may have none, and a module may have to wait for a probe.
	tallies := c.tallies[0]
	slices.SortStableFunc(c.order, func(a, b int) int { return cmp.Compare(tallies[a].meanDepth(), tallies[b].meanDepth()) })
	shown := c.order[:min(len(c.order), stats.MostStops)]
	r.OtherStops = len(c.order) - len(shown)
	for _, place := range shown {
		s, t := &c.stops[place], &tallies[place]
		r.Stops = append(r.Stops, stats.Stop{
			Place: place, Name: s.name, Kind: s.kind, TuplesIn: uint64(t.tuplesIn), TuplesOut: uint64(t.tuplesOut),
			Measured: s.tuples > 0, Selectivity: s.pairsOut.over(s.pairsIn), Cost: s.nanos.over(s.tuples) / 1e9,
		})
	}
	for _, place := range c.order {
		t := &tallies[place]
		for _, a := range t.arrivals {
			r.Hops = addHop(r.Hops, shown, a.from, place, a.tuples)
		}
		r.Hops, r.Matches = addHop(r.Hops, shown, place, stats.End, t.completed), r.Matches+uint64(t.matches)
	}
	return r
}

func (t *tally) meanDepth() float64 {
	if t.tuplesIn == 0 {
		return math.Inf(1)
	}
	return float64(t.depths) / float64(t.tuplesIn)
}

// addHop adds some tuples to a list of hops, in which the stops that are not shown count as one place.
func addHop(hops []stats.Hop, shown []int, from, to, tuples int) []stats.Hop {
	outside := func(place int) int {
		if place >= 0 && !slices.Contains(shown, place) {
			return stats.Elsewhere
		}
		return place
	}
	if from, to = outside(from), outside(to); tuples == 0 || from == to {
		return hops
	}
	at := slices.IndexFunc(hops, func(h stats.Hop) bool { return h.From == from && h.To == to })
	if at < 0 {
		return append(hops, stats.Hop{From: from, To: to, Tuples: uint64(tuples)})
	}
	hops[at].Tuples += uint64(tuples)
	return hops
}
