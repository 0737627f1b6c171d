package machine

import (
	"maps"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/output"
	"github.com/eddyq/eddyq/internal/views"
)

// A view is a query whose results go on a tape, and which has a state. It outlasts the queries that replace each other
// under its name. Its query runs whatever the state, which decides only what becomes of the results:
//
//	FAILED, or resuming   dropped
//	PAUSED, or rewriting  stored, and shown later
//	otherwise             delivered and shown, and stored unless it is a topic
//
// A machine with no archive has no history either. Its views are plain named queries, and are IDLE until they fail.
type view struct {
	query        *catalog.Query
	views.Change // the latest

	tape   views.Tape  // being written
	shown  views.Shown // of that tape, or during a rewrite of the one before
	frozen *frozenRows // a relation's contents as of shown, while that is behind

	building bool // its query is working through history
	resuming bool // and does so only to fill its windows
	paused   bool

	began   int64            // when the tape was started
	trimmed map[string]int64 // by folded name, how far retention had then cut each of its streams' histories

	failures int   // in a row
	failedAt int64 // the last of them

	isOld   bool // its query was started by an earlier process
	stale   bool // its row in the table of views is out of date
	stirred bool // it has results in the batch that is being delivered
}

type frozenRows struct {
	columns []column.Field
	rows    *column.Batch
}

func (v *view) isRewriting() bool { return v.tape.ID != v.shown.ID }

func (v *view) dropsResults() bool { return v.State == views.Failed || v.resuming }

func (v *view) withholds() bool { return v.paused || v.isRewriting() }

// A viewSet is all of a machine's views.
type viewSet struct {
	archive   *views.Archive   // or nil
	byName    map[string]*view // by folded name
	serial    uint64           // of the latest tape or change of state
	discarded []views.Tape     // to be erased after the next checkpoint

	tabled bool     // whether the engine has the table of views, which it gets with its first reader
	stale  []string // the names whose rows there are out of date

	byID    []knownQuery // by the engine's number for a query
	encoder *output.Encoder
	value   []byte
	stirred []*view
	passed  engine.Results
}

// A knownQuery saves looking a name up for each result.
type knownQuery struct {
	query *engine.Query
	view  *view // nil if it is none
}

func newViewSet() viewSet {
	return viewSet{byName: map[string]*view{}, encoder: output.NewEncoder()}
}

func (vs *viewSet) named(name string) *view { return vs.byName[strings.ToLower(name)] }

func (vs *viewSet) inOrder() []*view {
	all := make([]*view, 0, len(vs.byName))
	for _, name := range slices.Sorted(maps.Keys(vs.byName)) {
		all = append(all, vs.byName[name])
	}
	return all
}

func (vs *viewSet) of(q *engine.Query) *view {
	if missing := int(q.ID) + 1 - len(vs.byID); missing > 0 {
		vs.byID = append(vs.byID, make([]knownQuery, missing)...)
	}
	known := &vs.byID[q.ID]
	if known.query != q {
		*known = knownQuery{q, vs.named(q.Name)}
	}
	return known.view
}

// isStored reports whether q is a view whose results go on tapes, so that a rewrite replaces them whole.
func (m *Machine) isStored(q *catalog.Query) bool { return q.View != nil && m.views.archive != nil }

// storeResults puts the views' results on their tapes, and returns the results that are to be delivered now.
func (m *Machine) storeResults(results *engine.Results) *engine.Results {
	vs := &m.views
	if len(vs.byName) == 0 {
		return results
	}
	first := slices.IndexFunc(results.List, func(r engine.Result) bool { return vs.of(results.Query(r.Query)) != nil })
	if first < 0 {
		return results
	}
	passed := append(vs.passed.List[:0], results.List[:first]...)
	if vs.archive != nil {
		vs.encoder.Reset(results)
	}
	for i := first; i < len(results.List); i++ {
		r := results.List[i]
		if v := vs.of(results.Query(r.Query)); v == nil || m.storeResult(v, results, i) {
			passed = append(passed, r)
		}
	}
	for _, v := range vs.stirred {
		v.stirred = false
		m.showView(v)
	}
	vs.stirred, vs.passed = vs.stirred[:0], *results
	vs.passed.List = passed
	return &vs.passed
}

// storeResult takes the ith result of the encoder's batch, and reports whether it is to be delivered now.
func (m *Machine) storeResult(v *view, results *engine.Results, i int) bool {
	vs, instant := &m.views, results.List[i].Instant
	switch {
	case v.dropsResults():
		return false
	case vs.archive == nil, v.query.View.Topic && !v.withholds():
		v.tape.Pass(instant, m.now)
	default:
		text, _ := vs.encoder.Tail(i)
		if v.query.Outcome != nil && v.query.IsStream {
			vs.value = views.AppendCells(append(vs.value[:0], text...), v.query.Outcome.Layout, results.Rows, int(results.List[i].Row))
			text = vs.value
		}
		vs.archive.Append(&v.tape, instant, m.now, text)
	}
	if !v.stirred {
		v.stirred, vs.stirred = true, append(vs.stirred, v)
	}
	return !v.withholds()
}

// showView brings what the readers of a view see up to date.
func (m *Machine) showView(v *view) {
	vs, settings := &m.views, v.query.View
	if !v.withholds() {
		v.shown.Tape = v.tape
		vs.outdate(v)
	}
	v.shown.Name, v.shown.Final = v.query.Name, v.State == views.Completed
	v.shown.SetRetain(settings.Retain, m.now)
	if vs.archive == nil {
		return
	}
	if vs.archive.Commit(); !settings.Topic {
		vs.archive.Show(v.shown)
	}
}

// mostReleased bounds the withheld results that are delivered at once. The service keeps no more than this anyway.
const mostReleased = 1_000_000

// release shows and delivers all that a view has withheld. It must not be paused, or in the middle of a rewrite.
func (m *Machine) release(v *view) {
	archive, before := m.views.archive, v.shown
	if v.frozen = nil; v.isRewriting() {
		v.shown = views.Shown{Base: before.Seq(), Tape: views.Tape{ID: v.tape.ID}}
	}
	from := v.shown.Count
	if from < v.tape.Count {
		v.shown.Held, v.shown.Released = from, m.now
	}
	if m.showView(v); archive == nil {
		return
	}
	if deliver := m.options.Release; deliver != nil && from < v.tape.Count {
		// A stored rewrite is nothing new, and would only push other queries' results out.
		if v.query.View.Topic || before.ID == v.tape.ID {
			if to := m.routeNamed(v.query.Name); to != nil {
				archive.Each(v.shown, from, func(seq uint64, text []byte) { m.enqueueReleased(to, v.query.Name, seq, text) })
				m.commitQueues()
			}
			from = max(from, v.tape.Count-min(v.tape.Count, mostReleased))
			archive.Each(v.shown, from, func(seq uint64, text []byte) { deliver(v.query.Name, seq, text) })
		}
		deliver(v.query.Name, v.shown.Seq(), nil) // whatever was left out, or in a replay has been erased since
		m.sinks.routes.forget()
	}
	if before.ID != v.tape.ID {
		m.discard(before.Tape)
	}
	if v.query.View.Topic {
		m.discard(v.tape)
	}
	archive.Commit()
}

// freeze keeps a relation's contents as they stand, before its results come to be withheld.
func (m *Machine) freeze(v *view) {
	running := m.queries[v.query]
	if running == nil || running.IsStream || v.withholds() || v.dropsResults() {
		return
	}
	v.frozen = &frozenRows{running.Columns, copyContents(m.engineOf(running.Name).Contents, running.Name, running.Columns)}
}

// setState moves a view into a state, and notes that in its history.
func (m *Machine) setState(v *view, state views.State, reason string) {
	vs := &m.views
	v.Change = views.Change{At: m.now, State: state, Reason: reason}
	if vs.outdate(v); vs.archive != nil {
		vs.serial++
		vs.archive.Note(v.query.Name, vs.serial, v.Change)
		vs.archive.Commit()
	}
}

// settle puts a view that has not failed into the state that its flags call for.
func (m *Machine) settle(v *view) {
	state := views.Idle
	switch {
	case v.paused:
		state = views.Paused
	case v.building:
		state = views.Processing
	case !v.query.View.Live && m.views.archive != nil:
		state = views.Completed
	}
	if state != v.State {
		m.setState(v, state, "")
	}
	if !v.paused && (!v.building || !v.isRewriting()) {
		m.release(v)
	}
}

// viewCaughtUp is told when a query has worked through its history.
func (m *Machine) viewCaughtUp(q *catalog.Query) {
	if v := m.views.named(q.Name); v != nil && v.building {
		v.building, v.resuming = false, false
		m.fillOutcome(q)
		m.settle(v)
	}
}

// failView keeps all that a view has given, unless that is part of a rewrite.
func (m *Machine) failView(v *view, reason string) {
	if v.paused, v.building, v.resuming = false, false, false; v.isRewriting() {
		m.abandonRewrite(v)
	}
	if m.now-v.failedAt > forgivenAfter {
		v.failures = 0
	}
	v.failures, v.failedAt = v.failures+1, m.now
	m.setState(v, views.Failed, reason)
	frozen, withheld := v.frozen, v.tape.Count > v.shown.Count
	if m.release(v); !withheld {
		v.frozen = frozen
	}
}

func (m *Machine) abandonRewrite(v *view) {
	if m.views.archive != nil {
		m.discard(v.tape)
	}
	v.tape = v.shown.Tape
}

// viewRetired is told of each query that stops.
func (m *Machine) viewRetired(r engine.Retirement) {
	if v := m.views.named(r.Query.Name); v != nil && r.Cause == engine.Failed && v.State != views.Failed {
		m.failView(v, r.Reason)
	}
}
