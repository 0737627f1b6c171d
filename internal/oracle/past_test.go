package oracle

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/store"
)

var pastCount = flag.Int("past", 60, "the number of scenarios whose first queries start in the past")

// A scenario's first queries are registered at its start in one machine, and at a random point in another, which takes
// steps of random sizes, hands queries over, and restarts. From that point on, tables, instances and queries change too.
func TestQueriesThatStartInThePast(t *testing.T) {
	t.Parallel()
	size := scale{rows: 150, queries: 5, churn: 12, keys: 3, window: 5, minWindow: 1, items: someItems, instances: 6, run: 5, rich: 70}
	var total pastTally
	for _, seed := range seeds(*pastCount) {
		p := newPast(seed, size)
		if err := p.check(&total); err != nil {
			t.Errorf("to repeat this: go test ./internal/oracle -run InThePast -seed %d\n%s at step %d: %v\n%s", seed, p.mode, p.point, err, p.shown(err))
		}
	}
	t.Logf("%+v", total)
	if *onlySeed == 0 && (total.compared == 0 || total.lagged == 0 || total.handedOver == 0 || total.restarts == 0) {
		t.Error("the scenarios left something untried")
	}
}

type pastTally struct {
	compared   int // results
	lagged     int // commands that came while a query lagged
	handedOver int // queries
	restarts   int
}

// How the first queries come to be registered.
const (
	fromEarliest = "earliest"
	fromWarm     = "warm"
	edited       = "edited" // they are there from the start, and are replaced by the same with a comment
)

type past struct {
	*scenario // less the steps that register its first queries
	first     []*query
	instances map[*query]put
	mode      string
	point     int             // the step before which they are registered
	open      map[string]bool // the queries for which the two machines need not agree
}

func newPast(seed uint64, size scale) *past {
	sc, random := randomScenario(seed, size, false), rand.New(rand.NewPCG(seed, 5))
	p := &past{scenario: sc, instances: map[*query]put{}, mode: []string{fromEarliest, fromWarm, edited}[seed%3], open: map[string]bool{}}
	isFirst, point := true, random.IntN(len(sc.steps))
	var steps []step
	for n, s := range sc.steps {
		row, isRow := s.(push)
		_, defines := s.(define)
		_, puts := s.(put)
		isFirst = isFirst && (defines || puts || isRow && row.source.isTable)
		switch {
		case isRow && row.source.isTable && row.source.isTimed && (row.deletes || !isNewKey(steps, row)):
			// A copy of a table lacks the rows that were replaced at a time that its reader has yet to reach.
		case isFirst, n >= point, about(s) == nil && (!isRow || !row.source.isTable):
			steps = append(steps, s)
		}
		if isFirst || n < point {
			p.point = len(steps)
		}
	}
	early := len(sc.with(steps[:p.point]).steps)
	p.scenario, p.point = sc.with(steps), 0
	all := p.steps
	p.steps = nil
	for n, s := range all {
		switch s := s.(type) {
		case define:
			if n < early {
				p.first = append(p.first, s.query)
				continue
			}
		case put:
			if n < early {
				others := only(p.instances[s.query].instances, func(old instance) bool {
					return !slices.ContainsFunc(s.instances, func(in instance) bool { return in.id == old.id })
				})
				p.instances[s.query] = put{s.query, append(others, s.instances...)}
				continue
			}
		}
		if p.steps = append(p.steps, s); n < early {
			p.point = len(p.steps)
		}
	}
	p.prelude()
	p.leaveOpen()
	return p
}

func isNewKey(steps []step, row push) bool {
	return !slices.ContainsFunc(steps, func(s step) bool {
		old, isRow := s.(push)
		return isRow && old.source == row.source && len(row.source.key) > 0 &&
			!slices.ContainsFunc(row.source.key, func(c int) bool { return old.row[c] != row.row[c] })
	})
}

// prelude gives the first stream on arrival time a row at once, as its history begins only with its first row.
func (p *past) prelude() {
	if s := p.firstUntimed(); s != nil {
		p.steps = slices.Insert(p.steps, p.tableSteps(), step(push{source: s, row: row{start, int64(1), int64(1), 1.0, "a", true}}))
		p.point++
	}
}

func (p *past) firstUntimed() *source {
	return cmp.Or(append(only(p.sources[:streamCount], func(s *source) bool { return !s.isTimed }), nil)...)
}

// tableSteps returns the number of steps that fill the tables before anything else happens.
func (p *past) tableSteps() (n int) {
	for ; n < p.point; n++ {
		if s, isRow := p.steps[n].(push); !isRow || !s.source.isTable {
			break
		}
	}
	return n
}

func (p *past) leaveOpen() {
	named := func(q *query) (inputs []*query) {
		for _, s := range only(q.scans, (*scan).isNamed) {
			if !slices.Contains(inputs, s.query) {
				inputs = append(inputs, s.query)
			}
		}
		return inputs
	}
	readsOpen := func(q *query) bool {
		return slices.ContainsFunc(named(q), func(input *query) bool { return p.open[input.name] })
	}
	for _, q := range p.first {
		streams := q.streams()
		hasHistory := slices.ContainsFunc(p.steps[:p.point], func(s step) bool { row, isRow := s.(push); return isRow && slices.Contains(streams, row.source) })
		startsLater := !slices.Contains(streams, p.firstUntimed()) && !slices.ContainsFunc(streams, func(s *source) bool { return s.isTimed })
		p.open[q.name] = !hasHistory || startsLater || q.isOnce && p.mode != fromEarliest || readsOpen(q)
	}
	for _, s := range p.steps {
		// One that cannot join the cohort of what it reads starts warm.
		if d, defines := s.(define); defines {
			q, inputs := d.query, len(named(d.query))
			stored := slices.ContainsFunc(q.feeds(), func(s *scan) bool { return s.window != nil && s.window.isStored })
			p.open[q.name] = p.open[q.name] || readsOpen(q) || inputs > 1 || inputs == 1 && stored
		}
	}
}

// rules returns the rule file, with or without the first queries.
func (p *past) rules(queries bool, comment, from string) string {
	sections := map[string][]string{}
	add := func(text string) {
		name, entry, _ := strings.Cut(text, ": {")
		sections[name] = append(sections[name], strings.TrimSuffix(entry, "}"))
	}
	for _, s := range p.sources {
		add(s.String())
	}
	for _, w := range p.stored {
		inYAML := *w
		inYAML.isStatement = false
		add(inYAML.file().text)
	}
	var text string
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		text += fmt.Sprintf("%s: {%s}\n", name, commas(sections[name]))
	}
	for i, q := range p.first {
		if queries {
			rule := strings.Replace(strings.TrimSuffix(q.rule(), "}"), `sql: "`, `sql: "`+comment, 1)
			text += clause(i == 0, "queries:\n") + "  - " + rule + clause(from != "", ", from: %s", from) + p.params(q) + "}\n"
		}
	}
	return text
}

func (p *past) params(q *query) string {
	if len(p.instances[q].instances) == 0 {
		return ""
	}
	names, cells := instanceRows(p.instances[q])
	var rows []string
	for i := range cells.Len {
		var fields []string
		for c, v := range cells.Row(i) {
			fields = append(fields, names[c]+": "+cmp.Or(clause(!v.Null, "%q", v.Text), "null"))
		}
		rows = append(rows, "{"+commas(fields)+"}")
	}
	return ", params: [" + commas(rows) + "]"
}

// shown returns the scenario, if it was run alone, and otherwise the rule of the query that an error names.
func (p *past) shown(err error) string {
	if *onlySeed != 0 {
		return p.rules(true, "", "") + commas(p.steps)
	}
	name := queryOf(strings.Fields(err.Error())[0])
	for _, q := range only(p.first, func(q *query) bool { return q.name == strings.TrimSuffix(name, ",") }) {
		return q.rule()
	}
	return ""
}

func (p *past) check(total *pastTally) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	want, got := p.newRun(false), p.newRun(true)
	got.tally = total
	if err := cmp.Or(want.run(), got.run()); err != nil {
		return err
	}
	for key := range want.readings {
		if _, step, _ := strings.Cut(key, ","); got.unread[step] {
			delete(want.readings, key)
		}
	}
	for _, r := range []*pastRun{want, got} {
		if p.mode == fromWarm {
			r.results.foldUpTo(want.clocks)
		}
		maps.Copy(r.results, r.readings)
		maps.DeleteFunc(r.results, func(key string, _ []result) bool { return p.open[queryOf(strings.Split(key, ",")[0])] })
	}
	for _, results := range want.results {
		total.compared += len(results)
	}
	if wrong := got.results.differences(want.results); wrong != nil {
		return wrong
	}
	return nil
}

// early marks the key of the results that came before the point, or that were replayed.
const early = ", early,"

// foldUpTo nets each relation's changes up to the first instant after its clock at the point, which is all that a query
// that starts warm gives of them. It drops the streams' early results.
func (o outcome) foldUpTo(clocks map[string]instant) {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		bare := strings.TrimSuffix(key, early)
		clock, isRelation := clocks[queryOf(bare)]
		if !isRelation {
			if key != bare {
				delete(o, key)
			}
			continue
		}
		var rows [2][]row
		var rest []result
		for _, r := range slices.Concat(o[bare+early], o[bare]) {
			if r.at <= clock+1 {
				rows[rank(r.removed)] = append(rows[rank(r.removed)], r.row)
			} else {
				rest = append(rest, r)
			}
		}
		delete(o, bare+early)
		o[bare] = append(appendResults(appendResults(nil, clock+1, true, minus(rows[1], rows[0])), clock+1, false, minus(rows[0], rows[1])), rest...)
	}
}

// A pastRun is one of the two machines.
type pastRun struct {
	*past
	driver
	isLate bool // it is the one that registers the first queries at the point
	fs     vfs.FS
	store  *store.Store
	whims  *rand.Rand
	tally  *pastTally

	results, saved outcome
	reached        bool               // the point
	clocks         map[string]instant // of the first queries that are relations, at the point
	unread         map[string]bool    // the steps at which the query to be read lagged
}

func (p *past) newRun(isLate bool) *pastRun {
	return &pastRun{
		past: p, isLate: isLate, fs: vfs.NewMem(), whims: rand.New(rand.NewPCG(p.seed, 6)),
		driver:  driver{scenario: p.scenario, random: rand.New(rand.NewPCG(p.seed, 3)), now: start, readings: outcome{}},
		results: outcome{}, clocks: map[string]instant{}, unread: map[string]bool{},
	}
}

func (r *pastRun) deliver(results *engine.Results) {
	for _, one := range results.List {
		key := keyOf(results, one) + clause(results.Replayed || !r.reached && r.mode != edited, early)
		r.results[key] = append(r.results[key], result{at: instant(one.Instant), removed: one.Removed, row: rowOf(results.Rows, int(one.Row))})
	}
}

// start opens the store. The results since its checkpoint are delivered again.
func (r *pastRun) start() (err error) {
	if r.store, err = store.Open(store.Options{FS: r.fs, Path: "data", CacheBytes: 1 << 10}); err != nil {
		return err
	}
	r.results = outcome{}
	r.machine, err = machine.Open(r.store, machine.Options{
		Policy: r.past.policy, Batch: r.past.batch, Seed: r.past.seed, Deliver: r.deliver, Now: func() time.Time { return time.Unix(0, int64(r.now)) },
		Results: func(c *snap.Coder) {
			if c.Reading() {
				r.results = maps.Clone(r.saved)
			} else {
				r.saved = maps.Clone(r.results)
			}
		},
	})
	return err
}

func (r *pastRun) reload(queries bool, comment, from string) error {
	_, err := r.machine.Edit(catalog.ReloadText("rules.yaml", r.rules(queries, comment, from)))
	return err
}

func (r *pastRun) run() error {
	err := r.start()
	if err != nil {
		return err
	}
	defer func() { _ = r.store.Close() }()
	all, tables := r.past.steps, r.tableSteps()
	if err = cmp.Or(r.reload(false, "", ""), r.take(all[:tables], 0)); err == nil && (!r.isLate || r.mode == edited) {
		err = r.reload(true, "", "")
	}
	if err = cmp.Or(err, r.take(all[:r.point], tables), r.register(), r.take(all, r.point), r.catchUp()); err == nil {
		r.machine.Tick()
	}
	return err
}

func (r *pastRun) register() error {
	r.machine.Tick()
	if r.reached = true; r.isLate {
		return r.reload(true, clause(r.mode == edited, "/* edited */ "), clause(r.mode != edited, "%s", r.mode))
	}
	for _, q := range only(r.past.first, func(q *query) bool { return !q.isStream() }) {
		d, _ := r.machine.Describe(q.name)
		r.clocks[q.name] = instant(d.Query.Clock)
		for _, in := range r.instances[q].instances {
			// One that expires takes back none of its rows, which a warm one never gave.
			if state, _, _ := r.machine.Instance(q.name, in.id); state.Retired != 0 && r.mode == fromWarm {
				delete(r.results, resultKey(q.name, in.id)+early)
			}
		}
	}
	return nil
}

func (r *pastRun) catchUp() error {
	for more := true; more; {
		var err error
		if more, err = r.machine.Step(machine.StepBytes); err != nil {
			return err
		}
	}
	return nil
}

// take gives the machine some steps, from one on.
func (r *pastRun) take(steps []step, from int) (err error) {
	r.driver.scenario = &scenario{settings: r.past.settings, steps: steps}
	for n := from; n < len(steps) && err == nil; n++ {
		switch s := steps[n].(type) {
		case push:
			n = r.push(n)
		case define:
			_, err = r.machine.Edit(catalog.Edit{Verb: catalog.Put, Kind: "query", Name: s.query.name, Text: []byte(s.query.rule())})
		case drop:
			err = cmp.Or(r.machine.CatchUp(context.Background(), s.query.name), r.command(n))
		case read:
			if d, _ := r.machine.Describe(s.query.name); d.Query.Lags {
				r.unread[strings.TrimPrefix(readingKey("", n), ",")] = true
			} else {
				err = r.command(n)
			}
		default:
			err = r.command(n)
		}
		if err == nil && r.isLate && r.reached {
			err = r.interfere()
		}
	}
	return err
}

// interfere does what must change no result.
func (r *pastRun) interfere() (err error) {
	before := r.machine.Stats()
	if before.Lagging > 0 {
		r.tally.lagged++
	}
	if r.whims.IntN(1+int(r.past.seed%7)) == 0 {
		if _, err = r.machine.Step(1 << r.whims.IntN(13)); before.Lagging == 0 {
			r.tally.handedOver += before.Apart - r.machine.Stats().Apart
		}
	}
	switch r.whims.IntN(60) {
	case 0, 1:
		return cmp.Or(err, r.machine.Checkpoint())
	case 2:
		r.tally.restarts++
		return cmp.Or(err, r.store.Close(), r.start())
	}
	return err
}
