package relop

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
)

// groups is the state of some numbered groups, and of what has been said about them.
//
// Its output is keyed: a row replaces the last one for its group, and a removal has only the key.
// So a change is one row, not two.
type groups struct {
	aggregates aggregates
	always     bool
	states     []groupState
	shown      []cell // for each group that is shown, its aggregates
	touched    []int32
	current    []column.Value
	fetched    groupState
}

type groupState struct {
	rows      int32
	isTouched bool
	isShown   bool
}

type cell struct {
	word uint64
	null bool
}

func newGroups(spec *plan.Node, rows *column.Batch, turnover Turnover) groups {
	return groups{
		aggregates: newAggregates(spec.Aggregates, rows, turnover), always: spec.Always,
		current: make([]column.Value, len(spec.Aggregates)),
	}
}

func (g *groups) grow(limit int) {
	if limit > len(g.states) {
		g.states, g.shown = emit.Extend(g.states, limit), emit.Extend(g.shown, limit*len(g.aggregates))
		g.aggregates.grow(limit)
	}
}

func (g *groups) fetch(groups []int32) {
	for _, group := range groups {
		g.fetched = g.states[group]
	}
	for _, a := range g.aggregates {
		a.fetch(groups)
	}
}

func (g *groups) update(group int32, row int, sign int64) {
	g.states[group].rows += int32(sign)
	g.aggregates.update(group, row, sign)
	g.touch(group)
}

func (g *groups) touch(group int32) {
	if s := &g.states[group]; !s.isTouched {
		s.isTouched, g.touched = true, append(g.touched, group)
	}
}

func (g *groups) isEmpty(group int32) bool { return g.states[group].rows == 0 && !g.always }

func (g *groups) clear(group int32) {
	g.states[group] = groupState{}
	g.aggregates.clear(group)
}

// verdict is what is to be said about a touched group.
type verdict uint8

const (
	unchanged verdict = iota
	replaced          // by the values in current
	removed
)

// judge ends an instant for a touched group.
func (g *groups) judge(group int32, gate *gate) verdict {
	s := &g.states[group]
	wasShown := s.isShown
	s.isTouched, s.isShown = false, gate.isOpen && !g.isEmpty(group)
	for i := 0; i < len(g.current) && s.isShown; i++ {
		v := g.aggregates[i].value(group)
		if s.isShown = gate.levels[i].admits(v.Type, v.Word, v.Null); s.isShown {
			g.current[i] = v
		}
	}
	switch {
	case !s.isShown && wasShown:
		return removed
	case !s.isShown:
		return unchanged
	}
	same, shown := wasShown, g.shown[int(group)*len(g.current):]
	for i, v := range g.current {
		// Values with bytes are not remembered. If they are the same, the change is netted further on.
		same = same && !v.Type.HasBytes() && shown[i] == cell{v.Word, v.Null}
		shown[i] = cell{v.Word, v.Null}
	}
	if same {
		return unchanged
	}
	return replaced
}

// write appends a group's row for a verdict other than unchanged.
func (g *groups) write(out *column.Batch, keys []column.Vector, group int32, v verdict) {
	for c := range keys {
		out.Columns[c].AppendRow(&keys[c], int(group))
	}
	for i, value := range g.current {
		value.Null = value.Null || v == removed
		out.Columns[len(keys)+i].AppendValue(value)
	}
	out.Len++
}
