package stats

import (
	"cmp"
	"slices"
)

// A Picture shows where tuples have gone since the last one was taken. Its size is bounded, whatever the queries.
type Picture struct {
	Queries int
	Rows    uint64  // of all streams, since the start
	Results uint64  // likewise
	Routing Routing // likewise

	Sources []Source // those that the routes begin at or probe, by name
	Routes  []Route  // the busiest first
	Changes []Change // the first few

	OtherRoutes, OtherModules int // that were left out
}

// The bounds of a picture.
const (
	MostRoutes  = 12
	MostStops   = 10 // of one route
	MostChanges = 16
	MostQueries = 3 // named for one route
)

// A Source is a stream, a table or the output of operators.
type Source struct {
	Name        string
	Kind        string // "stream", "table" or "derived"
	Accepted    uint64 // a stream's rows, since the start
	Rows, Bytes int    // in its SteM
}

// A Route is the way of the tuples that begin at one source, through the queries that share an anchor and its modules.
type Route struct {
	ID     uint64 // it outlasts a move of the anchor, if the other modules stay
	Source string
	Slots  int
	Load   float64 // fading nanoseconds

	Queries []uint32 // a few of those that it gives results, by ID
	Names   []string // of the same, once the engine has looked them up
	Feeds   bool     // whether it was seen to give rows to an operator

	Stops      []Stop // in the order in which tuples came to them, and then those that none came to
	OtherStops int
	Hops       []Hop
	Matches    uint64 // pairs of a tuple and a slot that completed
}

// A Stop is a module on one route.
type Stop struct {
	Place               int // tells it from the route's others, whatever their order; 0 for the anchor
	Name                string
	Kind                Kind
	TuplesIn, TuplesOut uint64
	Measured            bool    // whether any tuple has ever come
	Selectivity         float64 // lately: live pairs out for each pair in
	Cost                float64 // lately: seconds for each tuple in
}

// A Hop counts the tuples that went straight from one place of a route to another.
type Hop struct {
	From, To int
	Tuples   uint64
}

// The places that are no module.
const (
	Start     = -1 // the source
	End       = -2 // completion
	Elsewhere = -3 // any of the stops that were left out
)

// A Change is a new order of a route's modules, or a move of some slots to another anchor.
type Change struct {
	Source   string
	IsMove   bool
	Anchor   string   // under which the order changed
	From, To []string // the heads of the two orders, or the two anchors
	Slots    int
}

// Add adds the picture of an engine that runs other queries over the same streams.
func (p *Picture) Add(other Picture) {
	p.Results += other.Results
	p.Routing.RouteChanges += other.Routing.RouteChanges
	p.Routing.AnchorMoves += other.Routing.AnchorMoves
	p.Sources = merge(p.Sources, other.Sources, func(a, b Source) int { return cmp.Compare(a.Name, b.Name) }, func(sum *Source, s Source) {
		sum.Rows, sum.Bytes = sum.Rows+s.Rows, sum.Bytes+s.Bytes
	})
	p.Changes = append(p.Changes, other.Changes[:min(len(other.Changes), MostChanges-len(p.Changes))]...)
	p.OtherRoutes, p.OtherModules = p.OtherRoutes+other.OtherRoutes, p.OtherModules+other.OtherModules
	p.Routes = append(p.Routes, other.Routes...)
	slices.SortStableFunc(p.Routes, func(a, b Route) int { return cmp.Compare(b.Load, a.Load) })
	for len(p.Routes) > MostRoutes {
		last := len(p.Routes) - 1
		p.OtherRoutes, p.OtherModules, p.Routes = p.OtherRoutes+1, p.OtherModules+len(p.Routes[last].Stops), p.Routes[:last]
	}
}
