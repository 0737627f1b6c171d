package eddy

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/stats"
)

// memory is about the number of tuples that "lately" covers.
const memory = 1 << 15

// fading returns the weight that the past keeps when n more tuples have passed.
func fading(n int) float64 { return memory / float64(memory+n) }

// A recent is a sum in which older terms count for less.
type recent float64

func (r *recent) add(n int, fade float64) { *r = *r*recent(fade) + recent(n) }

func (r recent) over(other recent) float64 {
	if other == 0 {
		return 0
	}
	return float64(r / other)
}

// traffic is what went through a module in one visit.
type traffic struct {
	tuplesIn, tuplesOut int
	pairsIn, pairsOut   int
	cost                float64
}

type meterKey struct {
	name string
	kind stats.Kind
}

// A meter counts for all the modules of one name and kind.
type meter struct {
	key   meterKey
	users int

	tuplesIn, tuplesOut       uint64
	tuples, pairsIn, pairsOut recent
	nanos                     recent
	offered, chosen           recent
}

func (m *meter) record(t traffic) {
	m.tuplesIn += uint64(t.tuplesIn)
	m.tuplesOut += uint64(t.tuplesOut)
	fade := fading(4 * t.tuplesIn)
	m.tuples.add(t.tuplesIn, fade)
	m.pairsIn.add(t.pairsIn, fade)
	m.pairsOut.add(t.pairsOut, fade)
	m.nanos.add(int(t.cost), fade)
}

// A ledger holds the statistics of an eddy.
type ledger struct {
	meters  map[meterKey]*meter
	routing stats.Routing

	// Fading nanoseconds: all that routing cost, and the part that a better route would have saved.
	spent, wasted float64
}

func (l *ledger) acquire(module Module) *meter {
	var key meterKey
	key.name, key.kind = module.Name()
	m := l.meters[key]
	if m == nil {
		m = &meter{key: key}
		l.meters[key] = m
	}
	m.users++
	return m
}

func (l *ledger) release(m *meter) {
	if m.users--; m.users == 0 {
		delete(l.meters, m.key)
	}
}

func (l *ledger) book(cost, waste float64) {
	l.spent += cost
	l.wasted += cost * waste
}

// Age makes the cost ratio forget a little, for n rows of input.
func (e *Eddy) Age(n int) {
	fade := fading(2 * n)
	e.ledger.spent *= fade
	e.ledger.wasted *= fade
}

// Regret notes that better anchors would have saved some of the nanoseconds already spent.
func (e *Eddy) Regret(nanos float64) { e.ledger.wasted += nanos }

// Moved notes that some slots have changed their anchor, and so their route.
func (e *Eddy) Moved(slots int) {
	e.ledger.routing.AnchorMoves += uint64(slots)
	e.ledger.routing.RouteChanges++
}

// Stats returns the eddy's statistics, and those of its modules.
func (e *Eddy) Stats() (stats.Routing, []stats.Module) {
	l := &e.ledger
	routing := l.routing
	routing.CostRatio = 1
	if l.spent > 0 {
		// The two kinds of waste are estimated apart, and may overlap.
		routing.CostRatio = l.spent / max(l.spent-l.wasted, l.spent/1000)
	}
	modules := make([]stats.Module, 0, len(l.meters))
	for _, m := range l.meters {
		modules = append(modules, stats.Module{
			Name: m.key.name, Kind: m.key.kind, TuplesIn: m.tuplesIn, TuplesOut: m.tuplesOut,
			Selectivity: m.pairsOut.over(m.pairsIn),
			Cost:        m.nanos.over(m.tuples) / 1e9,
			RouteShare:  m.chosen.over(m.offered),
		})
	}
	slices.SortFunc(modules, func(a, b stats.Module) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return routing, modules
}
