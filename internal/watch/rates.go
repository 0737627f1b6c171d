package watch

import (
	"slices"
	"strconv"

	"github.com/eddyq/eddyq/internal/stats"
)

// A span is the seconds that some counts cover, or 0 if that is not known.
type span float64

func (s span) rate(count uint64) float64 {
	if s <= 0 {
		return 0
	}
	return round(float64(count) / float64(s))
}

// growth returns the rate of a total, which falls only when what it counted has been deleted.
func (s span) growth(total, before uint64) float64 { return s.rate(total - min(before, total)) }

// round keeps four digits, which is all that was measured, and halves the size of an answer.
func round(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 3, 64), 64) // it reads whatever it wrote
	return x
}

func (s span) picture(counts, before *stats.Picture) Picture {
	p := Picture{
		Queries: counts.Queries, RowRate: s.growth(counts.Rows, before.Rows), ResultRate: s.growth(counts.Results, before.Results),
		CostRatio: round(counts.Routing.CostRatio), RouteChanges: counts.Routing.RouteChanges, AnchorMoves: counts.Routing.AnchorMoves,
		Sources: []Source{}, Routes: []Route{}, LeftOut: LeftOut{counts.OtherRoutes, counts.OtherModules},
	}
	for _, from := range counts.Sources {
		source := Source{Name: from.Name, Kind: from.Kind, Rows: from.Rows, Bytes: from.Bytes}
		if at := slices.IndexFunc(before.Sources, func(old stats.Source) bool { return old.Name == from.Name }); at >= 0 {
			source.Rate = s.growth(from.Accepted, before.Sources[at].Accepted)
		}
		p.Sources = append(p.Sources, source)
	}
	for _, counted := range counts.Routes {
		r := s.route(counted)
		for slices.ContainsFunc(p.Routes, func(other Route) bool { return other.ID == r.ID }) { // a cohort's may be alike
			r.ID += "+"
		}
		p.Routes = append(p.Routes, r)
	}
	return p
}

func (s span) route(from stats.Route) Route {
	const digits = 1 << 32
	r := Route{
		ID: strconv.FormatUint(from.ID%digits, 16), Source: from.Source, Slots: from.Slots, Queries: append([]string{}, from.Names...),
		FeedsOperator: from.Feeds, MoreModules: from.OtherStops, Flows: []Flow{}, MatchRate: s.rate(from.Matches),
	}
	for _, stop := range from.Stops {
		m := Module{ID: placeID(stop.Place), Name: stop.Name, Kind: string(stop.Kind), InRate: s.rate(stop.TuplesIn), OutRate: s.rate(stop.TuplesOut)}
		if stop.Measured {
			m.Selectivity, m.CostSeconds = new(round(stop.Selectivity)), new(round(stop.Cost))
		}
		r.Modules = append(r.Modules, m)
	}
	for _, hop := range from.Hops {
		if s > 0 {
			r.Flows = append(r.Flows, Flow{placeID(hop.From), placeID(hop.To), s.rate(hop.Tuples)})
		}
	}
	return r
}

func placeID(place int) string {
	switch place {
	case stats.Start:
		return "source"
	case stats.End:
		return "done"
	case stats.Elsewhere:
		return "more"
	}
	return "m" + strconv.Itoa(place)
}

// changes gives some changes the time of the picture that found them.
func (p *Picture) changes(found []stats.Change) (changes []Change) {
	for _, c := range found {
		change := Change{Seq: p.Seq, Time: p.Time, Kind: "route", Source: c.Source, Anchor: c.Anchor, From: c.From, To: c.To, Slots: c.Slots}
		if c.IsMove {
			change.Kind, change.Anchor = "anchor", c.To[0]
		}
		changes = append(changes, change)
	}
	return changes
}
