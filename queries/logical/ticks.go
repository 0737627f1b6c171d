package logical

import "github.com/eddyq/eddyq/queries/plan"

// ticks returns the instants at which an RSTREAM is due. Boundaries at which the witness is empty are skipped.
// With no SLIDE, they are those at which a stream gets a row, or a relation has a net change.
func (s *Streamed) ticks(witness plan.Item) *plan.Node {
	if len(s.Slides) > 0 {
		n := newNode(plan.Boundaries, &plan.Block{Items: []plan.Item{witness}})
		n.Slides = s.Slides
		return n
	}
	var inputs []*plan.Block
	watch := func(stream plan.Source) { inputs = append(inputs, flowOver(stream, true).block(nil)) }
	for _, source := range s.Triggers {
		if source.IsStream() {
			watch(source)
			continue
		}
		for _, operator := range []plan.Operator{plan.IStream, plan.DStream} {
			watch(newNode(operator, flowOver(source, false).block(columnsOf(source.Types()))))
		}
	}
	return newNode(plan.Ticks, inputs...)
}
