package engine

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/stats"
)

// Picture returns where tuples have gone since the last call. Unlike [Engine.Stats], it visits no list of queries.
func (e *Engine) Picture() stats.Picture {
	e.graph.Settle()
	p := e.eddy.Picture()
	p.Queries, p.Results = e.instances, e.published
	shown := map[string]bool{}
	for i := range p.Routes {
		r := &p.Routes[i]
		for _, id := range r.Queries {
			if int(id) < len(e.queries) && e.queries[id] != nil {
				r.Names = append(r.Names, e.queries[id].Name)
			}
		}
		slices.Sort(r.Names)
		shown[r.Source] = true
		for _, stop := range r.Stops {
			shown[stop.Name] = shown[stop.Name] || stop.Kind == stats.Probe
		}
	}
	for _, source := range e.graph.Sources {
		s := stats.Source{Name: source.Name, Kind: "table"}
		if source.Stream != nil {
			s.Kind, s.Accepted = "stream", e.inputs[source].accepted
		}
		if p.Rows += s.Accepted; shown[s.Name] {
			s.Rows, s.Bytes, _ = source.SteM.Usage()
			p.Sources = append(p.Sources, s)
		}
	}
	if shown[compile.Derived] {
		held, _ := e.derivedUsage()
		p.Sources = append(p.Sources, stats.Source{Name: compile.Derived, Kind: "derived", Rows: held.Rows, Bytes: held.Bytes})
	}
	slices.SortFunc(p.Sources, func(a, b stats.Source) int { return strings.Compare(a.Name, b.Name) })
	return p
}
