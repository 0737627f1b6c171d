package compile

import (
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/radix"
	"github.com/eddyq/eddyq/predindex"
)

// inputShift places a block's number above its driving rows' in a cause.
const inputShift = 48

// A Projector evaluates the select lists of a family's matches, into the buffers of the nodes that they feed.
type Projector struct {
	Family *Family
	// Budget is the number of results that it may still take before it stops the routing.
	Budget int
	// Delay is added to each result's instant.
	Delay int64
	// Instants gains the instant of each result, while Watch is set. It has repeats, and is in no order.
	Instants []int64
	Watch    bool
	// Excess is set when it has stopped the routing for that.
	Excess *Excess
	// Only, if set, restricts it to some owners of one node that have had their first instant, and lifts the limits.
	Only *Node
	Owns func(emit.Owner) bool

	scratch           expr.Scratch
	input             expr.Input
	subset            eddy.Tuples
	tuples, constants []int32
	sorter            radix.Sorter
	order             []radix.Item
	grouped           []predindex.Match
}

// Accept implements [predindex.Sink].
func (p *Projector) Accept(in *eddy.Tuples, matches []predindex.Match, slots []predindex.Slot) bool {
	if p.Budget -= len(matches); p.Budget < 0 {
		return false
	}
	if p.Only != nil {
		matches = slices.DeleteFunc(matches, func(m predindex.Match) bool {
			slot := &slots[m.Slot]
			return p.Family.projections[slot.Projection].node != p.Only || !p.Owns(emit.OwnerOf(slot.Query, slot.Instance)) ||
				p.Family.Index.IsNewcomer(slot.Member)
		})
	}
	if len(p.Family.byShape) > 1 {
		matches = p.group(matches, slots)
	}
	for len(matches) > 0 && p.Excess == nil {
		n := p.Family.projections[slots[matches[0].Slot].Projection].node
		if matches = matches[p.project(in, matches, slots):]; n.Buffer.Rows.Len > n.censusAt && p.Only == nil {
			p.Excess = n.census()
		}
	}
	return p.Excess == nil
}

// group brings together the matches of each projection.
func (p *Projector) group(matches []predindex.Match, slots []predindex.Slot) []predindex.Match {
	p.order, p.grouped = p.order[:0], p.grouped[:0]
	for i, m := range matches {
		p.order = append(p.order, radix.Item{Key: int64(slots[m.Slot].Projection), Index: int32(i)})
	}
	p.sorter.Sort(p.order)
	for _, item := range p.order {
		p.grouped = append(p.grouped, matches[item.Index])
	}
	return p.grouped
}

// project takes the first matches that have one projection, and returns how many that is.
// Neighbours with the same tuple and constants share a row, so a tuple that fires many alerts is projected once.
func (p *Projector) project(in *eddy.Tuples, matches []predindex.Match, slots []predindex.Slot) int {
	id := slots[matches[0].Slot].Projection
	projection := p.Family.projections[id]
	buffer := &projection.node.Buffer
	list, tuples, constants := slices.Grow(buffer.List, len(matches)), p.tuples[:0], p.constants[:0]
	result := emit.Result{Row: int32(buffer.Rows.Len) - 1, Removed: in.Cause == eddy.Departure}
	lastTuple, lastConstants := int32(-1), int32(-1)
	for _, m := range matches {
		slot := &slots[m.Slot]
		if slot.Projection != id {
			break
		}
		if m.Tuple != lastTuple || slot.Constants != lastConstants {
			lastTuple, lastConstants = m.Tuple, slot.Constants
			tuples, constants = append(tuples, lastTuple), append(constants, lastConstants)
			result.Row, result.Instant = result.Row+1, in.Instants[m.Tuple]+p.Delay
		}
		result.Query, result.Instance = slot.Query, slot.Instance
		list = append(list, result)
	}
	taken := len(list) - len(buffer.List)
	buffer.List, p.tuples, p.constants = list, tuples, constants
	p.evaluate(in, projection)
	return taken
}

// evaluate appends a row to the projection's buffer for each of the listed tuples.
func (p *Projector) evaluate(in *eddy.Tuples, projection *projection) {
	buffer, n := &projection.node.Buffer, len(p.tuples)
	p.subset.Select(in, p.tuples)
	p.input = expr.Input{
		Len: n, Items: p.subset.Items, Instants: p.subset.Instants,
		Params: column.Selection{Batch: projection.constants.Keys(), Rows: p.constants},
	}
	for c, program := range projection.programs {
		mark := p.scratch.Mark()
		buffer.Rows.Columns[c].AppendRange(program.Eval(&p.input, &p.scratch), 0, n)
		p.scratch.Release(mark)
	}
	buffer.Rows.Len += n
	switch input := uint64(projection.input) << inputShift; {
	case projection.cause != nil:
		mark := p.scratch.Mark()
		for _, position := range projection.cause.Eval(&p.input, &p.scratch).Words {
			buffer.Causes = append(buffer.Causes, input|position)
		}
		p.scratch.Release(mark)
	case p.Family.Mode == Driven && p.Family.Items[0].Disk != nil:
		// Each page numbers its rows afresh.
		driver := &p.subset.Items[0]
		for _, row := range driver.Rows {
			buffer.Causes = append(buffer.Causes, input|driver.Batch.Columns[p.Family.Items[0].Source.positionColumn()].Words[row])
		}
	case p.Family.Mode <= Driven:
		for _, row := range p.subset.Items[0].Rows {
			buffer.Causes = append(buffer.Causes, input|uint64(row))
		}
	}
	if p.Watch {
		for _, instant := range p.subset.Instants {
			p.Instants = append(p.Instants, instant+p.Delay)
		}
	}
}
