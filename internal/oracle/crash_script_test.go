package oracle

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/outbox"
)

// An action is one request. It returns its answer.
type action struct {
	text        string
	do          func(*node) string
	source, key string            // if it brings rows
	stamps      bool              // its rows use up arrival time, even if they are refused
	ticks       bool              // time passes even on a full disk, so it is never tried on one
	check       func(*node) error // of what must hold after it, or nil
}

const refused = "refused: "

func answer(got any, err error) string {
	if err != nil {
		return refused + err.Error()
	}
	return fmt.Sprintf("%+v", got)
}

// A script is a scenario as requests to a service, with more of them: the model need not know what they should give.
// Some are refused, which must then go the same way with crashes as without.
type script struct {
	*scenario
	*generator
	actions []action
	sent    map[string]uint64 // rows, by stream

	isFile   bool              // whether queries come by reloads of a rule file, or else one by one
	declared []string          // the file's other documents
	entries  map[string]string // the file's queries, by name
	kinds    map[string]string // query or view, by name
	live     []*query
}

// echoOf names the query that gives each row of a stream.
func echoOf(stream string) string { return "echo_" + stream }

func newScript(sc *scenario, random *rand.Rand) *script {
	s := &script{scenario: sc, generator: &generator{Rand: random}, sent: map[string]uint64{}, entries: map[string]string{}}
	s.isFile, s.kinds = s.oneIn(4), map[string]string{}
	for _, source := range sc.sources {
		text := source.String()
		if !source.isTable {
			text = strings.TrimSuffix(text, "}}") + pick(s.generator, "", "", ", retain: 8s") + "}}"
			text += fmt.Sprintf("\nqueries: [{name: %s, sql: SELECT k FROM %s, to: few}]", echoOf(source.name), source.name)
		}
		s.declared = append(s.declared, text)
	}
	for _, w := range sc.stored {
		w.isStatement = false
		s.declared = append(s.declared, w.file().text)
	}
	s.declared = append(s.declared, `queries: [{name: states, sql: 'SELECT name, state FROM "views#"'}]`)
	s.declared = append(s.declared, `sinks: {all: {webhook: {url: "http://localhost/all"}}, few: {webhook: {url: "http://localhost/few"}, queue_size: 1KiB}}`) // only deliver empties them
	s.reload("\n" + strings.Join(s.declared, "\n"))
	for n := 0; n < len(sc.steps); n++ {
		if _, ok := sc.steps[n].(push); ok {
			n = s.push(n)
		} else {
			s.command(sc.steps[n])
		}
		for s.oneIn(2) {
			bytes := pick(s.generator, 100, 1000, machine.StepBytes, machine.StepBytes)
			s.add(fmt.Sprint("step ", bytes), func(m *machine.Machine) (any, error) { return m.Step(bytes) })
		}
		if len(s.live) > 0 && s.oneIn(8) {
			s.interject(pick(s.generator, s.live...))
		}
		if s.oneIn(6) {
			s.restartViews()
		}
		if s.oneIn(4) {
			s.deliver(s.IntN(2), 1+s.IntN(6), s.IntN(2))
		}
		if s.oneIn(60) {
			s.changeColumns(s.IntN(streamCount))
		}
	}
	return s
}

func (s *script) add(text string, do func(*machine.Machine) (any, error)) {
	s.actions = append(s.actions, action{text: text, do: func(n *node) string { return answer(do(n.machine)) }})
}

func (s *script) edit(text string, e catalog.Edit) {
	s.add(text, func(m *machine.Machine) (any, error) {
		summary, err := m.Edit(e)
		summary.Warnings = nil
		return summary, err
	})
}

func (s *script) statement(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	s.edit(text, catalog.Edit{Verb: catalog.Script, Text: []byte(text)})
}

func (s *script) reload(change string) {
	documents := slices.Clone(s.declared)
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		documents = append(documents, s.entries[name])
	}
	s.edit("reload with "+change, catalog.ReloadText("rules.yaml", strings.Join(documents, "\n---\n")))
}

// define creates or replaces a query or a view under a name.
func (s *script) define(name string, q *query) {
	renamed := *q
	renamed.name = name
	from := pick(s.generator, "", "", "", "warm", "earliest", time.Unix(0, int64(start+5*second)).UTC().Format(time.RFC3339))
	entry := strings.TrimSuffix(renamed.rule(), "}") + clause(from != "", ", from: %s", from) + "}"
	kind, list := "query", "queries"
	if len(q.params) == 0 && s.kinds[name] != kind && (s.kinds[name] != "" || s.oneIn(2)) {
		kind, list = "view", "views"
		entry = fmt.Sprintf("{name: %s, sql: %q%s, live: %t, auto_restart: %t}",
			name, q, pick(s.generator, "", "", "", ", retain: 6s", ", output: topic"), !s.oneIn(4), s.oneIn(4))
	}
	entry = strings.TrimSuffix(entry, "}") + pick(s.generator, "", ", to: all", ", to: [all, few]") + "}"
	if s.kinds[name] = kind; s.isFile {
		s.entries[name] = list + ": [" + entry + "]"
		s.reload(entry)
	} else {
		s.edit("put "+kind+" "+entry, catalog.Edit{Verb: catalog.Put, Kind: kind, Force: s.oneIn(2), Name: name, Text: []byte(entry)})
	}
}

func (s *script) command(next step) {
	switch c := next.(type) {
	case tick:
		s.actions = append(s.actions, action{text: c.String(), ticks: true, do: func(n *node) string {
			n.now = instant(c)
			return answer(n.machine.Tick(), nil)
		}})
	case define:
		s.live = append(s.live, c.query)
		s.define(c.query.name, c.query)
	case drop:
		s.live = only(s.live, func(q *query) bool { return q != c.query })
		if delete(s.entries, c.query.name); s.isFile {
			s.reload(c.String())
		} else {
			s.edit(c.String(), catalog.Edit{Verb: catalog.Delete, Kind: s.kinds[c.query.name], Name: c.query.name})
		}
		delete(s.kinds, c.query.name)
	case advance:
		s.add(c.String(), func(m *machine.Machine) (any, error) { return m.Advance(m.Source(c.source.name), int64(c.to)) })
	case put:
		s.add(c.String(), func(m *machine.Machine) (any, error) {
			names, rows := instanceRows(c)
			return nil, m.AddInstances(c.query.name, names, rows)
		})
	case remove:
		s.add(c.String(), func(m *machine.Machine) (any, error) { return m.DeleteInstance(c.query.name, c.id) })
	case read:
		s.add(c.String(), func(m *machine.Machine) (any, error) {
			d := &driver{machine: m, readings: outcome{}}
			return d.readings, d.read(c.query, 0)
		})
	}
}

// deliver takes at most so many results from a sink's queue, and refuses some.
func (s *script) deliver(sink, most, refusals int) {
	s.add(fmt.Sprint("deliver ", most, " to sink ", sink), func(m *machine.Machine) (any, error) {
		queue := m.Sinks()[sink].Queue
		items, err := queue.Read(most, 1<<20)
		if len(items) == 0 {
			return nil, err
		}
		return describeItems(items), m.Settle(queue, items[len(items)-1].After, make([]outbox.Refusal, refusals))
	})
}

func describeItems(items []outbox.Item) (lines []string) {
	for _, item := range items {
		lines = append(lines, fmt.Sprint(item.At, " ", strings.TrimSpace(string(item.Line))))
	}
	return lines
}

// interject does to a query, or around it, what scenarios do not.
func (s *script) interject(q *query) {
	switch {
	case len(q.params) == 0 && !slices.ContainsFunc(q.scans, (*scan).isNamed) && s.oneIn(4):
		s.completeView(q)
	case s.kinds[q.name] == "view" && !s.oneIn(4):
		s.statement("ALTER VIEW %s %s", q.name, pick(s.generator, "PAUSE", "PAUSE", "RESUME", "RESUME", "REBUILD", "REBUILD FORCE"))
	case s.oneIn(5):
		s.statement("TRUNCATE %s", s.scenario.sources[s.IntN(streamCount)].name)
	default:
		// Its readers, and a query that would read itself, would make a file invalid for good.
		if other := pick(s.generator, s.live...); !s.isFile || !q.isReadable && !slices.ContainsFunc(other.scans, (*scan).isNamed) {
			s.define(q.name, other)
		}
	}
}

// push sends the row of step n, with some of its source's that follow at once. It returns the last step that it took.
func (s *script) push(n int) int {
	to, steps := s.steps[n].(push).source, s.steps[n:min(n+1+s.IntN(s.cut), len(s.steps))]
	if other := slices.IndexFunc(steps, func(next step) bool { p, ok := next.(push); return !ok || p.source != to }); other >= 0 {
		steps = steps[:other]
	}
	if !to.isTable {
		s.sent[to.name] += uint64(len(steps))
	}
	key := fmt.Sprint(n)
	s.actions = append(s.actions, action{text: commas(steps), source: to.name, key: key, stamps: !to.isTable && !to.isTimed, do: func(n *node) string {
		in := machine.Input{Source: n.machine.Source(to.name), Key: machine.Key{Name: key}}
		in.Marks = []machine.Mark{{Partition: fmt.Sprint(len(steps)), Epoch: key, Next: int64(len(steps))}}
		in.Rows = column.NewBatch(in.Source.Plan().Types()...)
		for _, next := range steps {
			added := len(in.Rows.Columns) - len(next.(push).row) // see changeColumns
			for c := range added {
				in.Rows.Columns[c].AppendWord(uint64(in.Rows.Len))
			}
			for c, v := range next.(push).row {
				in.Rows.Columns[added+c].AppendValue(toColumn(v))
			}
			in.Rows.Len, in.Deletes = in.Rows.Len+1, append(in.Deletes, next.(push).deletes)
		}
		if !slices.Contains(in.Deletes, true) {
			in.Deletes = nil
		}
		return answer(n.machine.Offer(in, machine.BadRows{}))
	}})
	return n + len(steps) - 1
}
