package eddy

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/stats"
)

// memory is about the number of rows of input that "lately" covers.
const memory = 1 << 15

// fading returns the weight that the past keeps when n more have passed.
func fading(n int) float64 { return memory / float64(memory+n) }

// A recent is a sum in which older terms count for less.
type recent float64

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
	faded int // the ledger's rows, when the recent sums last faded

	tuplesIn, tuplesOut       uint64
	tuples, pairsIn, pairsOut recent
	nanos                     recent
	offered, chosen           recent
}

func (m *meter) record(t traffic) {
	m.tuplesIn += uint64(t.tuplesIn)
	m.tuplesOut += uint64(t.tuplesOut)
	m.tuples += recent(t.tuplesIn)
	m.pairsIn += recent(t.pairsIn)
	m.pairsOut += recent(t.pairsOut)
	m.nanos += recent(t.cost)
}

func (m *meter) sums() [6]*recent {
	return [...]*recent{&m.tuples, &m.pairsIn, &m.pairsOut, &m.nanos, &m.offered, &m.chosen}
}

// fade brings the recent sums up to date. They follow the input, and not the module's own traffic,
// or those of a module behind a selective anchor would hardly move.
func (m *meter) fade(rows int) {
	if rows != m.faded {
		fade := recent(fading(2 * (rows - m.faded)))
		for _, sum := range m.sums() {
			*sum *= fade
		}
		m.faded = rows
	}
}

// A ledger holds the statistics of an eddy.
type ledger struct {
	meters  map[meterKey]*meter
	routing stats.Routing
	rows    int // of input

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

// book notes what some routing cost, and what it would have by the best route.
func (l *ledger) book(cost, best float64) {
	l.spent += cost
	l.wasted += cost - best
}

// Age makes the statistics forget a little, for n rows of input.
func (e *Eddy) Age(n int) {
	fade := fading(2 * n)
	for _, worker := range e.crew {
		l := &worker.ledger
		l.rows, l.spent, l.wasted = l.rows+n, l.spent*fade, l.wasted*fade
	}
}

// Misfile tells the eddy what share of the cost of the tuples routed from now on better anchors would save.
func (e *Eddy) Misfile(share float64) { e.misfiled = share }

// Regret notes, after the fact, that better anchors would have saved a share of the last nanoseconds spent.
func (e *Eddy) Regret(nanos, share float64) {
	for _, worker := range e.crew {
		l := &worker.ledger
		l.wasted = max(l.wasted, min(nanos, l.spent)*share)
	}
}

// Moved notes that some slots have changed their anchor, and so their route.
func (e *Eddy) Moved(slots int) {
	e.ledger.routing.AnchorMoves += uint64(slots)
	e.ledger.routing.RouteChanges++
}

// absorb moves a helper's counts for a module here, so that they last as long as this eddy has the module.
func (m *meter) absorb(other *meter, rows int) {
	m.fade(rows)
	other.fade(rows)
	m.tuplesIn, m.tuplesOut = m.tuplesIn+other.tuplesIn, m.tuplesOut+other.tuplesOut
	theirs := other.sums()
	for i, sum := range m.sums() {
		*sum += *theirs[i]
	}
	*other = meter{key: other.key, users: other.users, faded: rows}
}

// routing returns the statistics of the eddy, over all the workers. Only the first one's changes of route count.
func (e *Eddy) routing() stats.Routing {
	l := &e.ledger
	routing, spent, wasted := l.routing, l.spent, l.wasted
	for _, helper := range e.crew[1:] {
		h := &helper.ledger
		routing.Decided, routing.Evaluated = routing.Decided+h.routing.Decided, routing.Evaluated+h.routing.Evaluated
		spent, wasted = spent+h.spent, wasted+h.wasted
	}
	routing.CostRatio = 1
	if spent > 0 {
		routing.CostRatio = spent / max(spent-wasted, spent/1000)
	}
	return routing
}

// Stats returns the statistics of the eddy and of its modules, over all the workers.
func (e *Eddy) Stats() (stats.Routing, []stats.Module) {
	l := &e.ledger
	for _, helper := range e.crew[1:] {
		for key, m := range helper.ledger.meters {
			l.meters[key].absorb(m, l.rows)
		}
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
	return e.routing(), modules
}
