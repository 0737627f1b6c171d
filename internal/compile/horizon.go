package compile

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/window"
)

// SetHorizons gives every step and clock the last instant that it is to evaluate, at the end of the input.
// That is its clock's end; but if extend is set, a query fed by SLIDE windows runs on to the next boundary of each,
// and what it reads runs on with it.
func (g *Graph) SetHorizons(end func(*Clock) int64, extend bool) {
	for _, c := range g.Clocks {
		c.Until = end(c)
		for i := range c.Steps {
			*c.Steps[i].Until() = c.Until
		}
	}
	if !extend {
		return
	}
	for _, c := range slices.Backward(g.Clocks) {
		last := int64(math.MinInt64)
		for _, step := range slices.Backward(c.Steps) {
			if n := step.Node; n != nil {
				for _, slide := range n.slides {
					n.until = max(n.until, min(window.NextBoundary(c.Until, slide), window.Never-2))
				}
				for _, f := range n.inputs {
					f.until = max(f.until, n.until)
				}
			} else {
				for _, inner := range step.Family.derived {
					inner.until = max(inner.until, step.Family.until)
				}
			}
			last = max(last, *step.Until())
		}
		c.Until = last
	}
}

// Until returns the last instant that a step is to evaluate.
func (s Step) Until() *int64 {
	if s.Node != nil {
		return &s.Node.until
	}
	return &s.Family.until
}

// HasSlides reports whether a root can have results at boundaries, with no row to cause them.
func (n *Node) HasSlides() bool { return len(n.slides) > 0 }
