package relop

import (
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/window"
)

// Count implements [emit.Operator].
func (g *Group) Count(lane emit.Owner) int { return g.keys.Count(lane) }

// Count implements [emit.Operator].
func (t *Top) Count(lane emit.Owner) int { return t.keys.Count(lane) }

// Count implements [emit.Operator].
func (p *Previous) Count(lane emit.Owner) int { return p.keys.Count(lane) }

// Count implements [emit.Operator].
func (p *Preceding) Count(lane emit.Owner) int { return p.keys.Count(lane) }

// Count implements [emit.Operator].
func (*Boundaries) Count(emit.Owner) int { return 0 }

// Count implements [emit.Operator].
func (w *Windows) Count(lane emit.Owner) int {
	if t := w.byLane[uint32(lane)]; t != nil {
		return w.log.Rows.Len - max(t.Oldest(w.at), t.first)
	}
	return 0
}

// Window returns a lane's window, or nil if the lane is closed.
func (w *Windows) Window(lane emit.Owner) *window.Spec {
	if t := w.byLane[uint32(lane)]; t != nil {
		return &t.limits
	}
	return nil
}
