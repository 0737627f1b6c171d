package explain

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/plan"
)

// Options say what to explain of a query.
type Options struct {
	ID   string // an instance; empty for the first that is running
	Live bool   // whether to tell what is held now
}

// ErrNoInstance is wrapped by the error for an id that a query does not have.
var ErrNoInstance = errors.New("has no instance")

// Query explains a query, a view or a template. The error wraps [machine.ErrNoQuery] or [ErrNoInstance].
func Query(m *machine.Machine, name string, o Options) (p *Plan, err error) {
	missing := m.Inspect(name, func(e *engine.Engine, q *engine.Query) {
		x := &explainer{Options: o, engine: e, graph: e.Graph(), query: q, steps: map[*compile.Built]*step{}, kept: map[string]bool{}}
		p, err = x.explain()
	})
	return p, cmp.Or(missing, err)
}

// An explainer makes one plan.
type explainer struct {
	Options
	engine *engine.Engine
	graph  *compile.Graph
	query  *engine.Query
	params []column.Field // set if there is no instance to show

	plan      Plan
	steps     map[*compile.Built]*step
	state     *Entry
	kept      map[string]bool // the labels under state
	warnings  []*Entry
	questions []question
}

// A step is an operator that has been explained.
type step struct {
	name    string
	columns []string
}

func (x *explainer) explain() (*Plan, error) {
	q := x.query
	head := newEntry("query", q.Name)
	x.plan, x.state = Plan{Query: q.Name, Outline: []*Entry{head}}, newEntry("state", "state")
	root, err := x.pick(head)
	if root == nil {
		return &x.plan, err
	}
	x.describe(head, root.Node)
	x.step(root)
	if x.waiting(root.Node.Clock); len(x.state.Children) == 0 {
		x.state.note("none")
	}
	x.plan.Outline = append(append(x.plan.Outline, x.state), x.warnings...)
	answer(x.engine, x.questions, q)
	return &x.plan, nil
}

// pick returns the root of the instance to show, or nil if that has retired.
func (x *explainer) pick(head *Entry) (root *compile.Built, err error) {
	q, instance, found := x.query, uint32(0), !x.query.Template
	if x.ID != "" {
		if instance, found = q.Find(x.ID); !found {
			return nil, fmt.Errorf("the query %q %w with the id %q", q.Name, ErrNoInstance, x.ID)
		}
	} else if q.Template {
		for first := range q.Running() {
			instance, found = uint32(first), true
			break
		}
	}
	if !found {
		root, x.params = q.Compiled().Awaiting()
		head.add("instance", "no instance is running", "so nothing is filed yet, and no anchor has been chosen")
		return root, nil
	}
	if q.Template {
		x.plan.ID = string(q.InstanceID(instance))
		var values []string
		for name, value := range q.Params(instance) {
			values = append(values, name+" = "+plan.ValueSQL(value))
		}
		head.add("instance", "instance "+x.plan.ID, strings.Join(values, ", "))
	}
	if cause, reason := q.Retired(instance); cause != 0 {
		head.note("it has retired, so it uses no module and keeps no state")
		head.note(reason)
		return nil, nil
	}
	return x.graph.Built(q.Compiled(), int32(instance)), nil
}

func (x *explainer) describe(head *Entry, root *compile.Node) {
	what := "a relation"
	if p := root.Plan(); p.Alert != nil {
		what = "an alert"
	} else if p.IsStream() {
		what = "a stream"
	}
	if head.note(what); x.query.Template {
		head.note("a template with " + counted(x.query.Instances(), "instance"))
	}
	if root.Clock == nil {
		head.note("a plain filter, which takes rows as they arrive")
		return
	}
	var streams []string
	for _, s := range root.Clock.Streams {
		streams = append(streams, s.Name)
	}
	if len(streams) > 0 {
		head.note("on the clock of " + strings.Join(streams, " and "))
	}
}

// step explains a use of a node, after those that feed it.
func (x *explainer) step(u *compile.Built) *step {
	if s := x.steps[u]; s != nil {
		return s
	}
	scopes := make([]*scope, len(u.Blocks))
	for i, b := range u.Blocks {
		scopes[i] = newScope(b.Family, func(item int) (string, []string) {
			inner := x.step(b.Inputs[item])
			return inner.name, inner.columns
		})
		scopes[i].params = x.params
	}
	s := &step{name: "step" + strconv.Itoa(len(x.steps)+1), columns: make([]string, u.Node.Width())}
	entry := newEntry("step", s.name)
	if u.Node.Output == nil {
		entry.Label = "results"
	}
	x.steps[u], x.plan.Outline = s, append(x.plan.Outline, entry)
	for i := range u.Blocks {
		x.block(entry, &u.Blocks[i], scopes[i], u)
		x.windows(u, scopes[i])
	}
	if len(u.Blocks) == 0 {
		entry.note("it has failed")
		return s
	}
	o := operator{explainer: x, step: s, entry: entry, use: u, scopes: scopes}
	o.explain()
	return s
}

// ask finds out who else uses something, once the outline is whole. With no instance there is nothing of the query's to share.
func (x *explainer) ask(q question) {
	if q.lead = cmp.Or(q.lead, sharedWith); x.params == nil {
		x.questions = append(x.questions, q)
	}
}
