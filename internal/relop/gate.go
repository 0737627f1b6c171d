package relop

import (
	"math"

	"github.com/eddyq/eddyq/internal/column"
)

// A Level bounds one aggregate, as a double, with both ends included. Rounding an int to a double keeps
// that true of every value that passes the exact test.
type Level struct{ Low, High float64 }

// AnyLevel is no bound. It alone admits NULL.
var AnyLevel = Level{math.Inf(-1), math.Inf(1)}

// A Gated operator can leave out the groups that no reader would keep.
type Gated interface {
	// Admit tells it that a lane has a reader, which keeps at most the groups that are within one level for each aggregate.
	Admit(lane uint32, levels []Level)
}

// A gate is the hull of the levels of a lane's readers. Most groups under an alert's HAVING are far from its level
// most of the time, and the gate spares them the trip through a SteM and the eddy. HAVING itself is still decided
// there. A gate never narrows, and when it widens, every group is judged again.
type gate struct {
	levels []Level
	isOpen bool // whether the lane has had a reader
	isDue  bool // whether its groups are to be judged at the next instant
}

// widen reports whether the lane has just become due.
func (g *gate) widen(levels []Level) bool {
	changed := !g.isOpen
	if changed {
		g.isOpen, g.levels = true, append(g.levels, levels...)
	}
	for i, l := range levels {
		if hull := (Level{min(l.Low, g.levels[i].Low), max(l.High, g.levels[i].High)}); hull != g.levels[i] {
			g.levels[i], changed = hull, true
		}
	}
	changed = changed && !g.isDue
	g.isDue = g.isDue || changed
	return changed
}

func (l *Level) admits(t column.Type, word uint64, null bool) bool {
	if null || t.HasBytes() {
		return *l == AnyLevel
	}
	f := math.Float64frombits(word)
	if t != column.Double {
		f = float64(int64(word))
	}
	return f >= l.Low && f <= l.High
}
