// Package stats holds the engine's counters. The engine writes them without locks, so readers get a
// [Snapshot] from whoever owns the engine.
package stats

// Kind is the kind of a module.
type Kind string

// The kinds of module.
const (
	Anchor   Kind = "anchor"
	Filter   Kind = "filter"   // a grouped filter
	Residual Kind = "residual" // a predicate that no index covers, evaluated for each live query
	Probe    Kind = "stem"
)

// Module describes the traffic through the modules of one name and kind.
type Module struct {
	Name        string // such as "trades.price"; it holds no query name and no constant
	Kind        Kind
	TuplesIn    uint64
	TuplesOut   uint64
	Selectivity float64 // lately: live (tuple, query) pairs out for each pair in
	Cost        float64 // lately: seconds for each tuple in
	RouteShare  float64 // lately: of the tuples that could have come here first, the share that did
}

// Routing describes the eddy as a whole.
type Routing struct {
	RouteChanges uint64
	AnchorMoves  uint64
	CostRatio    float64 // lately: the cost of the routes taken over that of the best found for the same sample
	Decided      uint64  // predicates that one job per query would have had to consider
	Evaluated    uint64  // index lookups, bound checks and predicates actually evaluated
}

// Stream describes one stream's input.
type Stream struct {
	Name      string
	Accepted  uint64 // late rows included
	Late      uint64
	Pending   int   // rows waiting for the watermark
	Started   bool  // whether there is a watermark yet
	Watermark int64 // nanoseconds since 1970
}

// SteM describes the rows held for one source. Those between a query's blocks are summed under "(derived)".
type SteM struct {
	Source    string
	Rows      int
	Bytes     int
	Evictions uint64
}

// A Snapshot is a copy of all the counters. Its lists are sorted by name.
type Snapshot struct {
	Queries   int // template instances included
	Failed    int // those of Queries that passed a limit
	Unindexed int // those of Queries that every row must visit
	Results   uint64
	Routing   Routing
	Streams   []Stream
	Modules   []Module
	SteMs     []SteM
}
