package compile

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// A survey is what a node and those below it depend on.
type survey struct {
	streams   []*Source // in order
	hasParams bool      // other than in the lengths of windows
}

// survey visits each node once, however many blocks read it.
func (w *wiring) survey(p *plan.Node) survey {
	s, known := w.surveys[p]
	if known {
		return s
	}
	for _, source := range p.Sources {
		if source.IsStream() {
			s.streams = append(s.streams, w.graph.declared[source])
		}
	}
	var params []int
	for _, b := range p.Inputs {
		params = b.Where.Params(params)
		for _, e := range b.Select {
			params = e.Params(params)
		}
		for _, item := range b.Items {
			params = item.On.Params(params)
			switch source := item.Source.(type) {
			case *plan.Stream:
				s.streams = append(s.streams, w.graph.declared[source])
			case *plan.Node:
				inner := w.survey(source)
				if w.surveys == nil {
					w.surveys = map[*plan.Node]survey{}
				}
				w.surveys[source] = inner
				s.streams, s.hasParams = append(s.streams, inner.streams...), s.hasParams || inner.hasParams
			}
		}
	}
	slices.SortFunc(s.streams, func(a, b *Source) int { return a.id - b.id })
	return survey{slices.Compact(s.streams), s.hasParams || len(params) > 0}
}
