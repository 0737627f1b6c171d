package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// An overview lists only the largest of each kind, so its length does not grow with the queries.
const (
	familiesListed = 8
	modulesListed  = 6
	sourcesListed  = 12
	windowsListed  = 4
)

// Overview explains what all the queries share.
func Overview(m *machine.Machine) (p *Plan) {
	m.InspectAll(func(e *engine.Engine) {
		o := &overview{graph: e.Graph()}
		p = o.explain(e)
	})
	return p
}

type overview struct {
	graph     *compile.Graph
	scopes    []*scope // of the families
	nodes     []*compile.Node
	questions []question
}

func (o *overview) explain(e *engine.Engine) *Plan {
	for _, step := range o.graph.Steps() {
		if f := step.Family; f != nil {
			o.scopes = append(o.scopes, newScope(f, func(item int) (string, []string) {
				n := f.Items[item].Source.Node
				columns := make([]string, n.Width()) // each query has its own names for them
				for i := range columns {
					columns[i] = fmt.Sprint("column", i+1)
				}
				return "(" + operatorName(n.Plan()) + ")", columns
			}))
		} else {
			o.nodes = append(o.nodes, step.Node)
		}
	}
	queries, templates, instances := 0, 0, 0
	for q := range e.Queries {
		if queries++; q.Template {
			templates, instances = templates+1, instances+q.Instances()
		}
	}
	head := newEntry("query", counted(queries, "query"))
	if templates > 0 {
		head.note("among them " + counted(templates, "template") + " with " + counted(instances, "instance"))
	}
	unindexed := newEntry("warning", "unindexed")
	p := &Plan{Outline: slices.Concat([]*Entry{head}, o.families(), o.operators(), []*Entry{o.state()})}
	o.questions = append(o.questions, question{entry: unindexed, lead: "every row is tested against ", mark: o.markUnindexed})
	answer(e, o.questions, nil)
	if p.Unindexed = unindexed.Shared.Queries > 0; p.Unindexed {
		unindexed.note("explain one to see what would help")
		p.Outline = append(p.Outline, unindexed)
	}
	return p
}

// families lists those over declared sources that have the most members. The others only finish what operators give.
func (o *overview) families() (entries []*Entry) {
	scopes := slices.DeleteFunc(slices.Clone(o.scopes), func(s *scope) bool {
		return s.family.Index.Members() == 0 || !slices.ContainsFunc(s.family.Items, func(item compile.Item) bool { return item.Source.Node == nil })
	})
	slices.SortStableFunc(scopes, func(a, b *scope) int { return b.family.Index.Members() - a.family.Index.Members() })
	for _, s := range scopes[:min(len(scopes), familiesListed)] {
		label, detail := s.from()
		entry := newEntry("block", label, detail)
		o.questions = append(o.questions, question{entry: entry, lead: "for ", mark: func(m *compile.Marks, bit uint64) { m.Family(s.family, bit) }})
		modules(entry, s)
		entries = append(entries, entry)
	}
	if more := len(scopes) - familiesListed; more > 0 {
		entries = append(entries, newEntry("more", "… and "+counted(more, "smaller FROM")))
	}
	return entries
}

// A module is an anchor or a filter, as an overview names it.
type module struct{ kind, label string }

// modules lists a family's anchors and filters that have the most slots, and its probes.
func modules(entry *Entry, s *scope) {
	slots := map[module]int{}
	var tests []predindex.Test
	var anchors []predindex.Anchor
	for part := range s.family.Index.Parts {
		tests, anchors = part.Tests(tests[:0]), part.Anchors(anchors[:0])
		name := func(t int) string { return s.sql(tests[t].Subject) }
		used := map[module]bool{}
		for _, a := range anchors {
			if how := anchorOf(a, func(t int) predindex.Form { return tests[t].Form }, name); how != "" {
				used[module{"anchor", "anchor: " + how}] = true
			}
			for t, test := range tests {
				if test.Form == predindex.Residual {
					used[module{"residual", "residual " + name(t)}] = true
				} else if !slices.Contains(a.Keys, t) {
					used[module{"filter", "filter " + name(t)}] = true
				}
			}
		}
		for m := range used {
			slots[m] += len(part.Slots())
		}
	}
	all := slices.SortedFunc(maps.Keys(slots), func(a, b module) int { return cmp.Or(slots[b]-slots[a], cmp.Compare(a.label, b.label)) })
	for _, m := range all[:min(len(all), modulesListed)] {
		entry.add(m.kind, m.label, counted(slots[m], "slot"))
	}
	if more := len(all) - modulesListed; more > 0 {
		entry.add("more", "… and "+counted(more, "smaller module"))
	}
	for item := range s.items {
		if _, isProbed := s.family.Probe(item); isProbed {
			how, _ := s.probe(item)
			entry.add("probe", "probe "+s.item(item), how)
		}
	}
}

func (o *overview) markUnindexed(m *compile.Marks, bit uint64) {
	var tests []predindex.Test
	for _, s := range o.scopes {
		for part := range s.family.Index.Parts {
			if tests = part.Tests(tests[:0]); s.isUnindexed(tests) {
				for _, slot := range part.Slots() {
					m.Member(s.family, slot.Member, bit)
				}
			}
		}
	}
}

func operatorName(p *plan.Node) string {
	switch {
	case p.Alert != nil:
		return "alert"
	case p.Throttle != nil:
		return "throttle"
	}
	return [...]string{
		plan.Rows: "select", plan.Changes: "select", plan.IStream: "select", plan.DStream: "select", plan.Ticks: "tick", plan.Boundaries: "tick",
		plan.Group: "aggregate", plan.Top: "top", plan.Previous: "previous", plan.Preceding: "aggregate",
	}[p.Operator]
}

// operators counts, by kind, those that keep state.
func (o *overview) operators() []*Entry {
	entry := newEntry("step", "operators")
	for _, name := range []string{"aggregate", "top", "previous", "alert", "throttle"} {
		nodes := slices.DeleteFunc(slices.Clone(o.nodes), func(n *compile.Node) bool { return operatorName(n.Plan()) != name })
		if len(nodes) == 0 {
			continue
		}
		detail, lanes := counted(len(nodes), "operator"), 0
		for _, n := range nodes {
			lanes += n.Lanes()
		}
		if lanes > 0 {
			detail += " with " + counted(lanes, "lane")
		}
		o.questions = append(o.questions, question{entry: entry.add("operator", name, detail), lead: "for ", mark: func(m *compile.Marks, bit uint64) {
			for _, n := range nodes {
				m.Node(n, bit)
			}
		}})
	}
	if len(entry.Children) == 0 {
		return nil
	}
	return []*Entry{entry}
}

// state lists the windows on each source, the unbounded and the long ones first.
func (o *overview) state() *Entry {
	type held struct {
		label, what string
		length      uint64
	}
	bySource := map[*compile.Source]map[string]held{}
	note := func(s *scope, item int, w window.Spec) {
		source := s.family.Items[item].Source
		if bySource[source] == nil {
			bySource[source] = map[string]held{}
		}
		h := held{s.stored(item, w), s.bound(item, w), uint64(max(w.Range, w.Rows))}
		bySource[source][h.label] = h
	}
	scopeOf := map[*compile.Family]*scope{}
	for _, s := range o.scopes {
		scopeOf[s.family] = s
		for i, item := range s.family.Items {
			if w := item.Window(); holdsRows(s.family, i) && w.Range != 0 && w.Rows != 0 {
				note(s, i, w)
			}
		}
	}
	for _, n := range o.nodes {
		for w := range n.Tracks {
			if w.Range != 0 && w.Rows != 0 {
				note(scopeOf[n.Families()[0]], 0, w)
			}
		}
	}
	state := newEntry("state", "state")
	sources := slices.DeleteFunc(slices.Clone(o.graph.Sources), func(s *compile.Source) bool { return bySource[s] == nil })
	for _, source := range sources[:min(len(sources), sourcesListed)] {
		all := slices.SortedFunc(maps.Values(bySource[source]), func(a, b held) int {
			return cmp.Or(cmp.Compare(b.length, a.length), cmp.Compare(a.label, b.label))
		})
		for _, h := range all[:min(len(all), windowsListed)] {
			state.add("kept", h.label, h.what)
		}
		if more := len(all) - windowsListed; more > 0 {
			state.add("more", "… and "+counted(more, "more window")+" on "+source.Name)
		}
	}
	if more := len(sources) - sourcesListed; more > 0 {
		state.add("more", "… and "+counted(more, "more source"))
	}
	if len(sources) == 0 {
		state.note("no window holds rows")
	}
	return state
}
