package oracle

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	spell "github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/why"
)

var whyScale = scale{rows: 50, queries: 6, churn: 10, keys: 3, window: 6, minWindow: 1, items: someItems, instances: 3, run: 8, rich: 80}

// A hearing gives a scenario to a machine one step at a time, so that questions can come between.
type hearing struct {
	*driver
	t       *testing.T
	done    int                 // steps
	results map[string][]string // by [whyKey], as an answer writes them
	witness *why.Witness
}

func whyKey(query, id string, at int64) string {
	return resultKey(query, id) + " at " + string(spell.AppendTimestamp(nil, at))
}

func newHearing(t *testing.T, sc *scenario, witness *why.Witness) *hearing {
	single := *sc
	single.cut = 1
	h := &hearing{t: t, results: map[string][]string{}, witness: witness, driver: &driver{
		scenario: &single, random: rand.New(rand.NewPCG(sc.seed, 3)), now: start, reached: dawn, readings: outcome{},
	}}
	options := machine.Options{
		Policy: sc.policy, Batch: sc.batch, Seed: sc.seed, Replay: sc.isReplay, Deliver: h.deliver,
		Now: func() time.Time { return time.Unix(0, int64(h.now)) },
	}
	if witness != nil {
		options.Retire = witness.Retire
	}
	var err error
	h.machine, err = machine.New(nil, options)
	h.must(err)
	h.must(h.define("", h.declarations()...))
	return h
}

func (h *hearing) must(err error) {
	if h.t.Helper(); err != nil {
		h.t.Fatal(err)
	}
}

func (h *hearing) deliver(results *engine.Results) {
	for _, r := range results.List {
		q, text := results.Query(r.Query), []byte{"+-"[rank(r.Removed)]}
		for c, field := range q.Columns {
			text = spell.AppendQuoted(append(text, "{,"[min(c, 1)]), []byte(field.Name))
			text = spell.AppendJSON(append(text, ':'), &results.Rows.Columns[c], int(r.Row))
		}
		key := whyKey(q.Name, string(q.InstanceID(r.Instance)), r.Instant)
		h.results[key] = append(h.results[key], string(text)+"}")
	}
	if h.witness != nil {
		h.witness.Deliver(results)
	}
}

// upTo takes the steps before step n.
func (h *hearing) upTo(n int) *hearing {
	for ; h.done < n; h.done++ {
		if _, ok := h.steps[h.done].(push); ok {
			h.push(h.done)
		} else {
			h.must(h.command(h.done))
		}
	}
	return h
}

// closing lets every clock pass an instant with no further row, and returns all the results. It goes further,
// as a clock that has had no row starts where it is advanced to, and may have results there.
func (h *hearing) closing(at instant) map[string][]string {
	for _, s := range h.sources[:streamCount] {
		if s.isTimed {
			_, err := h.machine.Advance(h.machine.Source(s.name), int64(at+second))
			h.must(err)
		}
	}
	h.now = max(h.now, at) + 2*second
	h.machine.Tick()
	return h.results
}

// subjects returns a question for each query and instance that the steps so far have left.
func (h *hearing) subjects() (questions []why.Question) {
	for _, q := range h.machine.Queries() {
		if !q.IsTemplate() {
			questions = append(questions, why.Question{Query: q.Name})
			continue
		}
		instances, _, err := h.machine.Instances(h.t.Context(), q.Name, 0, 2, machine.Pick{})
		h.must(err)
		for _, in := range instances {
			questions = append(questions, why.Question{Query: q.Name, ID: in.ID})
		}
	}
	return questions
}

// ask puts a row to everything that reads its stream.
func (h *hearing) ask(p push, budget int) (answers []*why.Answer) {
	for _, q := range h.subjects() {
		source := h.machine.Source(p.source.name)
		if q.Stream = source.Stream; !slices.Contains(h.machine.Query(q.Query).Sources, source.Plan()) {
			continue
		}
		rows := column.NewBatch(source.Plan().Types()...)
		for c, v := range p.row {
			rows.Columns[c].AppendValue(toColumn(v))
		}
		q.Row, q.Budget = rows.Row(0), budget
		a, err := why.Row(h.machine, q)
		h.must(err)
		answers = append(answers, a)
	}
	return answers
}

// without returns a bag, less another.
func without(bag, other []string) []string {
	bag = slices.Clone(bag)
	for _, text := range other {
		if i := slices.Index(bag, text); i >= 0 {
			bag = slices.Delete(bag, i, i+1)
		}
	}
	return bag
}

// A tally counts answers by their verdicts, so that a test cannot pass on answers that say nothing.
type tally map[why.Verdict]int

// Further counts in a tally.
const (
	noCause   = "no cause"
	outOfWork = "out of work" // unknown, and not for first or last, which these queries use far more than real ones
)

// judge compares an answer with the results that there really were.
func (n tally) judge(t *testing.T, sc *scenario, a *why.Answer, want []string) {
	if n[a.Verdict]++; a.Verdict == why.Unknown {
		n[outOfWork] += rank(!strings.Contains(a.Summary, "first and last"))
		return
	}
	var got []string
	for _, r := range a.Results {
		got = append(got, r.Op+string(r.Row))
	}
	const mostShown = 20
	fault := ""
	switch {
	case len(got) != min(len(want), mostShown) || len(without(got, want)) > 0:
		fault = fmt.Sprintf("the engine gives %v", want)
	case a.Verdict == why.GivesResult && len(want) == 0, a.Verdict == why.NoResult && len(want) > 0:
		fault = "the verdict is " + string(a.Verdict)
	case strings.Contains(a.String(), "do not account"):
		fault = "the steps lead to other results"
	case len(want) == 0 && !strings.Contains(a.Summary, "because"):
		n[noCause]++
		if *onlySeed != 0 {
			t.Logf("no cause is given: %s%s", a, definitionOf(sc, a.Query))
		}
	}
	if fault != "" {
		t.Errorf("with -seed %d, at %s, %s, but the answer is\n%s%s", sc.seed, a.At, fault, a, definitionOf(sc, a.Query))
	}
}

func definitionOf(sc *scenario, name string) (text string) {
	for _, s := range sc.steps {
		if d, ok := s.(define); ok && d.query.name == name {
			text += d.String() + "\n"
		}
	}
	return text
}

func (n tally) check(t *testing.T) {
	t.Log(n)
	all := n[why.GivesResult] + n[why.NoResult] + n[why.Waiting] + n[why.Unknown]
	if *onlySeed != 0 || testing.Short() {
		return
	}
	if n[why.GivesResult] <= all/25 || n[why.NoResult] <= all/25 || n[why.Unknown] > all/10 || n[outOfWork] > 0 || n[noCause] > all/50 {
		t.Errorf("the answers say too little: %v", n)
	}
}

func TestWhyForetellsWhatARowDoes(t *testing.T) {
	t.Parallel()
	n, hurried := tally{}, tally{}
	for _, seed := range seeds(*seedCount / 8) {
		sc := randomScenario(seed, whyScale, false)
		asked, random := newHearing(t, sc, nil), rand.New(rand.NewPCG(seed, 9))
		for i, s := range sc.steps {
			p, ok := s.(push)
			if !ok || p.source.isTable || random.IntN(10) > 0 {
				continue
			}
			answers := asked.upTo(i).ask(p, 0)
			if len(answers) == 0 {
				continue
			}
			when, err := time.Parse(time.RFC3339Nano, answers[0].At)
			asked.must(err)
			at := instant(when.UnixNano())
			with, usual := newHearing(t, sc, nil).upTo(i+1).closing(at), newHearing(t, sc, nil).upTo(i).closing(at)
			for _, a := range answers {
				key := whyKey(a.Query, a.ID, int64(at))
				n.judge(t, sc, a, without(with[key], usual[key]))
			}
			// An answer that runs out of work may say less, but nothing false.
			for _, a := range asked.ask(p, 1+random.IntN(100<<random.IntN(10))) {
				key := whyKey(a.Query, a.ID, int64(at))
				hurried.judge(t, sc, a, without(with[key], usual[key]))
			}
		}
		if left := newHearing(t, sc, nil).upTo(len(sc.steps)); !maps.EqualFunc(asked.upTo(len(sc.steps)).results, left.results, slices.Equal) {
			t.Errorf("with -seed %d, the questions have changed the results", seed)
		}
	}
	if n.check(t); *onlySeed == 0 && hurried[outOfWork] == 0 {
		t.Errorf("no answer has run out of work: %v", hurried)
	}
}

// replay plays the remaining steps, and returns all the results.
func (h *hearing) replay(first instant) map[string][]string {
	h.upTo(len(h.steps)).first = first
	h.promise(len(h.steps))
	h.machine.Finish()
	return h.results
}

func TestWhyAccountsForAnInstantOfAReplay(t *testing.T) {
	t.Parallel()
	n, list := tally{}, seeds(*seedCount/8)
	if *onlySeed == 0 {
		list = append(list, 188) // has a block whose condition can never hold
	}
	for _, seed := range list {
		sc, random := randomScenario(seed, whyScale, true), rand.New(rand.NewPCG(seed, 9))
		first, _ := newHistory(sc).extent(true)
		defined, instants := 0, []int64{}
		for i, s := range sc.steps {
			if p, ok := s.(push); ok && !p.source.isTable && p.source.isTimed {
				instants = append(instants, int64(p.row[colTS].(instant)))
			} else if about(s) != nil {
				defined = i + 1
			}
		}
		if len(instants) == 0 {
			continue
		}
		whole := newHearing(t, sc, nil).upTo(defined)
		subjects := whole.subjects()
		whole.machine.StopAt(slices.Max(instants))
		results := whole.replay(first)
		for _, q := range subjects {
			w := &why.Witness{Query: q.Query, ID: q.ID, At: instants[random.IntN(len(instants))]}
			h := newHearing(t, sc, w).upTo(defined)
			err := w.Watch(h.machine)
			if errors.Is(err, why.ErrNoEventTime) {
				continue
			}
			h.must(err)
			h.machine.StopAt(w.At)
			h.replay(first)
			a, err := w.Answer()
			h.must(err)
			n.judge(t, sc, a, results[whyKey(q.Query, q.ID, w.At)])
		}
	}
	n.check(t)
}
