package explain

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/queries/plan"
)

// An operator is what a step does with the rows of its blocks. Explaining it also names the step's columns.
type operator struct {
	*explainer
	step   *step
	entry  *Entry
	use    *compile.Built
	scopes []*scope // by block

	spec     *plan.Node
	selected []string // by the first block
}

func (o *operator) explain() {
	o.spec, o.selected = o.use.Node.Plan(), o.selects(0)
	width := len(o.step.columns)
	switch o.spec.Operator {
	case plan.Group:
		o.group()
	case plan.Top:
		copy(o.step.columns, o.selected[len(o.selected)-width:])
		o.top()
	case plan.Previous:
		o.previous()
	case plan.Preceding:
		calls := o.aggregates()
		last := o.selects(len(o.scopes) - 1)
		copy(o.step.columns, append(last[len(last)-width+len(calls):], calls...))
		label := "aggregate " + strings.Join(calls, ", ") + o.by()
		o.shares(o.entry.add("operator", label, "over the rows before each driving row"))
		o.keeps(label, "an entry for each key in the window", "key")
	case plan.Ticks:
		o.entry.add("operator", "tick", "at each instant that has a row")
	case plan.Boundaries:
		o.entry.add("operator", "tick", "at each boundary of a SLIDE, while there are rows")
	default:
		copy(o.step.columns, o.selected)
		o.output()
	}
}

// selects names what a block selects. Nesting could double a name at each step, so they are kept short.
func (o *operator) selects(block int) (names []string) {
	for _, e := range o.use.Blocks[block].Select {
		names = append(names, clip(o.scopes[block].write(e, false), 60))
	}
	return names
}

func (o *operator) by() string {
	if o.spec.Keys == 0 {
		return ""
	}
	return " by " + strings.Join(o.selected[:o.spec.Keys], ", ")
}

var functions = [...]string{
	plan.Count: "count", plan.Sum: "sum", plan.Avg: "avg", plan.Min: "min", plan.Max: "max", plan.First: "first", plan.Last: "last",
	plan.Median: "median", plan.Percentile: "percentile", plan.Variance: "variance", plan.Stddev: "stddev",
}

func (o *operator) aggregates() (calls []string) {
	for _, a := range o.spec.Aggregates {
		arg := "*"
		if a.Arg != plan.NoArgument {
			arg = o.argument(a.Arg)
		}
		if a.Distinct {
			arg = "DISTINCT " + arg
		}
		if a.Function == plan.Percentile {
			arg += ", " + o.selected[a.Extra]
		}
		calls = append(calls, functions[a.Function]+"("+arg+")")
	}
	return calls
}

// argument names what an aggregate takes. Where there are several blocks, as in a set operation, those that do not count give NULL.
func (o *operator) argument(column int) string {
	for i, b := range o.use.Blocks {
		switch e := b.Select[column]; {
		case e.Op != plan.Const:
			return o.selects(i)[column]
		case !e.Value.Null && len(o.use.Blocks) > 1:
			return "* in " + o.scopes[i].items[0]
		}
	}
	return o.selected[column]
}

func (o *operator) group() {
	calls := o.aggregates()
	copy(o.step.columns, slices.Concat(o.selected[:o.spec.Keys], calls))
	label := "aggregate " + strings.Join(calls, ", ") + o.by()
	if len(calls) == 0 {
		label = "group" + o.by()
	}
	entry := o.entry.add("operator", label)
	switch o.shares(entry); {
	case o.spec.PerRow:
		entry.note("for each driving row")
		return
	case o.use.Track != nil:
		s := o.scopes[0]
		entry.note("over " + s.windowed(0, *o.use.Track))
		o.keeps(s.windowed(0, *o.use.Track)+" in "+o.step.name, s.bound(0, *o.use.Track)+", only the columns that are aggregated", "row")
		o.keeps(label, o.groupState(true), "")
		return
	}
	o.keeps(label, o.groupState(o.use.Node.TakesBack()), "group")
}

func (o *operator) groupState(rowsLeave bool) string {
	what := "an entry for each group ever seen"
	if o.spec.Keys == 0 {
		what = "one entry"
	} else if rowsLeave {
		what = "an entry for each group that has rows"
	}
	has := func(test func(plan.Aggregate) bool) bool { return slices.ContainsFunc(o.spec.Aggregates, test) }
	switch {
	case has(func(a plan.Aggregate) bool { return a.Function == plan.Median || a.Function == plan.Percentile }):
		what += ", with every value"
	case has(func(a plan.Aggregate) bool { return a.Distinct }):
		what += ", with each distinct value"
	case rowsLeave && has(func(a plan.Aggregate) bool { return a.Function >= plan.Min && a.Function <= plan.Last }):
		what += ", with the values that may yet be the answer"
	}
	return what
}

func (o *operator) top() {
	order := slices.Clone(o.selected[o.spec.Keys+1:][:len(o.spec.Order)])
	for i, s := range o.spec.Order {
		if s.Descending {
			order[i] += " DESC"
		}
	}
	label := "top " + o.selected[o.spec.Keys] + o.by()
	entry := o.entry.add("operator", label)
	if o.shares(entry); len(order) > 0 {
		entry.note("in order of " + strings.Join(order, ", "))
	}
	if !o.spec.PerRow {
		o.keeps(label, "every row that may yet be among the first", "")
	}
}

func (o *operator) previous() {
	within, call := o.selected[o.spec.Keys], "previous("+o.selected[o.spec.Keys+1]+")"
	copy(o.step.columns, append(slices.Clone(o.selected[o.spec.Keys+2:]), call))
	what := "a value for each key ever seen"
	if within != "NULL" {
		what = "a value for each key seen in the last " + within
	}
	o.shares(o.entry.add("operator", call+o.by()))
	o.keeps(call+o.by(), what, "key")
}

var outputs = [...]string{
	plan.Rows: "a stream", plan.Changes: "a relation, netted in each instant",
	plan.IStream: "a stream of the rows that enter", plan.DStream: "a stream of the rows that leave",
}

// output explains the operators that pass on what is selected, and the last stages of a query.
func (o *operator) output() {
	selected := o.use.Blocks[0].Select
	o.entry.add("operator", "select "+o.scopes[0].list(selected[:len(o.step.columns)]), outputs[o.spec.Operator])
	by := func(hold *plan.Hold) (text string) {
		before := " by "
		for _, c := range hold.By {
			text, before = text+before+o.query.Columns[c].Name, ", "
		}
		return text
	}
	if hold := o.spec.Alert; hold != nil {
		o.entry.add("operator", "alert"+by(hold), "fires after "+o.selected[len(selected)-1])
		o.keeps("alert"+by(hold), "the relation's rows, for each key that is pending or firing", "key")
	}
	if hold := o.spec.Throttle; hold != nil {
		o.entry.add("operator", "throttle"+by(hold), "passes a result every "+o.selected[len(selected)-1])
		o.keeps("throttle"+by(hold), "each key that passed in the last "+o.selected[len(selected)-1], "key")
	}
	if o.spec.Once {
		o.entry.add("operator", "once", "retires after the first result")
	}
}

// shares asks who else the operator runs for.
func (o *operator) shares(entry *Entry) {
	o.ask(question{entry: entry, mark: func(m *compile.Marks, bit uint64) { m.Node(o.use.Node, bit) }})
}

// keeps adds to the state. The operator's count is told in a unit, if there is one.
func (o *operator) keeps(label, what, unit string) {
	entry, n := o.state.add("kept", label, what), o.use.Node
	if o.Live && o.params == nil && unit != "" {
		entry.holds(n.Count(o.use.Owner), unit)
	}
	if n.Output != nil {
		o.ask(question{entry: entry, mark: func(m *compile.Marks, bit uint64) { m.Lane(n, o.use.Owner, bit) }})
	}
}
