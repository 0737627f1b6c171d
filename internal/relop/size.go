package relop

import "github.com/eddyq/eddyq/internal/emit"

// Estimates in bytes. They count what is in use, so they fall when a lane closes.
const (
	accumulatorSize = 64 // for each group
	entrySize       = 64 // for each value that an accumulator keeps
)

// size estimates the bytes of some groups.
func (all aggregates) size(groups int) int {
	size := groups * accumulatorSize * len(all)
	for _, a := range all {
		switch a := a.accumulator.(type) {
		case *extreme:
			if a.all != nil {
				size += entrySize * a.all.tree.Len()
			}
		case *quantile:
			size += entrySize * a.all.tree.Len()
		case *distinct:
			size += entrySize * a.seen.tree.Len()
		}
	}
	return size
}

// Size implements [emit.Operator].
func (g *Group) Size() int { return g.keys.Size(16) + g.aggregates.size(g.keys.Len()) }

// Weigh implements [emit.Operator].
func (g *Group) Weigh(add func(emit.Owner, int)) {
	var counts func(int32) int
	if g.aggregates.size(0) > 0 {
		counts = func(id int32) int { return int(g.states[id].rows) }
	}
	g.keys.Weigh(g.Size(), counts, add)
}

// Size implements [emit.Operator].
func (w *Windows) Size() int {
	size := w.log.Rows.Len * w.rowSize()
	for _, t := range w.tracks {
		size += t.aggregates.size(w.keys.Len())
	}
	return size
}

func (w *Windows) rowSize() int {
	return 16 + 8*len(w.log.Rows.Columns) + w.keys.Size()/max(w.keys.Limit(), w.log.Rows.Len, 1)
}

// Weigh implements [emit.Operator]. Each lane is charged for all the rows that it holds, as if it were alone.
func (w *Windows) Weigh(add func(emit.Owner, int)) {
	for _, t := range w.tracks {
		add(emit.Owner(t.lane), (w.log.Rows.Len-t.Oldest(w.at))*w.rowSize()+t.aggregates.size(w.keys.Len()))
	}
}

// Size implements [emit.Operator].
func (t *Top) Size() int { return t.keys.Size(16) + t.rows.Size() }

// Weigh implements [emit.Operator].
func (t *Top) Weigh(add func(emit.Owner, int)) {
	t.keys.Weigh(t.Size(), func(id int32) int { return t.leaders[id].held }, add)
}

// Size implements [emit.Operator].
func (p *Previous) Size() int { return p.keys.Size(32) }

// Weigh implements [emit.Operator].
func (p *Previous) Weigh(add func(emit.Owner, int)) { p.keys.Weigh(p.Size(), nil, add) }

// Size implements [emit.Operator].
func (p *Preceding) Size() int { return p.keys.Size(4) + p.aggregates.size(p.keys.Len()) }

// Weigh implements [emit.Operator].
func (p *Preceding) Weigh(add func(emit.Owner, int)) { p.keys.Weigh(p.Size(), nil, add) }

// Size implements [emit.Operator].
func (*Boundaries) Size() int { return 0 }

// Weigh implements [emit.Operator].
func (*Boundaries) Weigh(func(emit.Owner, int)) {}
