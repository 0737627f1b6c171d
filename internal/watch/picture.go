package watch

import "time"

// A Picture is the eddy at one time, as GET /v1/eddy gives it. A rate is for each second, since the picture before.
type Picture struct {
	Seq     uint64    `json:"seq"`
	Time    time.Time `json:"time,omitzero"`
	Policy  string    `json:"policy,omitempty"`
	Queries int       `json:"queries"`

	RowRate      float64 `json:"row_rate"`
	ResultRate   float64 `json:"result_rate"`
	CostRatio    float64 `json:"cost_ratio"`
	RouteChanges uint64  `json:"route_changes"`
	AnchorMoves  uint64  `json:"anchor_moves"`

	Sources []Source `json:"sources"`
	Routes  []Route  `json:"routes"`
	LeftOut LeftOut  `json:"left_out"`
	Changes []Change `json:"changes"`
	History []Point  `json:"history"`
}

// LeftOut counts what was not busy enough to be in the picture.
type LeftOut struct {
	Routes  int `json:"routes"`
	Modules int `json:"modules"`
}

// A Source is where tuples begin, or what they probe, with the rows in its SteM.
type Source struct {
	Name  string  `json:"name"`
	Kind  string  `json:"kind"`
	Rate  float64 `json:"rate"`
	Rows  int     `json:"rows"`
	Bytes int     `json:"bytes"`
}

// A Route is the way from one source through the queries that share an anchor.
type Route struct {
	ID            string   `json:"id"`
	Source        string   `json:"source"`
	Slots         int      `json:"slots"`
	Queries       []string `json:"queries"`
	FeedsOperator bool     `json:"feeds_operator"`
	Modules       []Module `json:"modules"`
	MoreModules   int      `json:"more_modules"`
	Flows         []Flow   `json:"flows"`
	MatchRate     float64  `json:"match_rate"`
}

// A Module is one stop of a route. It has no selectivity or cost until a tuple has come to it.
type Module struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Kind        string   `json:"kind"`
	InRate      float64  `json:"in_rate"`
	OutRate     float64  `json:"out_rate"`
	Selectivity *float64 `json:"selectivity"`
	CostSeconds *float64 `json:"cost_seconds"`
}

// A Flow is the tuples that went straight from one place to another: "source", a module's ID, "more" or "done".
type Flow struct {
	From string  `json:"from"`
	To   string  `json:"to"`
	Rate float64 `json:"rate"`
}

// A Change is a new order of modules, of the kind "route", or a move of slots, of the kind "anchor".
type Change struct {
	Seq    uint64    `json:"seq"`
	Time   time.Time `json:"time"`
	Kind   string    `json:"kind"`
	Source string    `json:"source"`
	Anchor string    `json:"anchor"` // afterwards
	From   []string  `json:"from"`
	To     []string  `json:"to"`
	Slots  int       `json:"slots"`
}

// A Point is what charts need of a picture.
type Point struct {
	Seq        uint64    `json:"seq"`
	Time       time.Time `json:"time"`
	RowRate    float64   `json:"row_rate"`
	ResultRate float64   `json:"result_rate"`
	CostRatio  float64   `json:"cost_ratio"`
	// Selectivity is by route and then by module, for those that tuples came to.
	Selectivity map[string]map[string]float64 `json:"selectivity"`
}

func (p *Picture) point() Point {
	at := Point{p.Seq, p.Time, p.RowRate, p.ResultRate, p.CostRatio, map[string]map[string]float64{}}
	for _, r := range p.Routes {
		for _, m := range r.Modules {
			if m.InRate == 0 {
				continue
			}
			if at.Selectivity[r.ID] == nil {
				at.Selectivity[r.ID] = map[string]float64{}
			}
			at.Selectivity[r.ID][m.ID] = *m.Selectivity
		}
	}
	return at
}
