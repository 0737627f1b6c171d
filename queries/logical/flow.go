package logical

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// A flow is a block whose select list is still open. Steps use up the flows that they are given.
type flow struct {
	driven bool
	items  []plan.Item
	terms  []*plan.Expr
	cause  *plan.Expr // as a block's

	names  ExprSet      // logical expressions
	values []*plan.Expr // what each of them is in terms of the items
}

func flowOver(source plan.Source, driven bool) *flow {
	return &flow{driven: driven, items: []plan.Item{{Source: source}}}
}

// reopen returns the flow of a block, with a name for each thing that it selects.
func reopen(b *plan.Block, names []*plan.Expr) *flow {
	f := &flow{items: b.Items, terms: b.Where.Conjuncts(nil)}
	for i, name := range names {
		f.bind(name, b.Select[i])
	}
	return f
}

func (f *flow) clone() *flow {
	return &flow{f.driven, slices.Clone(f.items), slices.Clone(f.terms), f.cause, f.names.clone(), slices.Clone(f.values)}
}

func (f *flow) bind(name, value *plan.Expr) {
	if i := f.names.Add(name); i < len(f.values) {
		f.values[i] = value
	} else {
		f.values = append(f.values, value)
	}
}

// reserve gives a name a value for the time in which its true one is being planned, so that nothing
// is carried on its account.
func (f *flow) reserve(name *plan.Expr) { f.bind(name, nullLike(name)) }

func (f *flow) has(name *plan.Expr) bool { return f.names.Index(name) >= 0 }

// eval turns a logical expression into one over the items.
func (f *flow) eval(e *plan.Expr) *plan.Expr {
	return e.Rewrite(func(part *plan.Expr) *plan.Expr {
		if i := f.names.Index(part); i >= 0 {
			return f.values[i]
		}
		if part.Op == opBefore {
			return test(plan.Less, each(part.Args, f.eval)...)
		}
		return nil
	})
}

// covers reports whether f has all that it takes to evaluate e.
func (f *flow) covers(e *plan.Expr) bool {
	switch {
	case f.has(e):
		return true
	case readsItem(e), e.Op == plan.Now, e.Op >= opAggregate && e.Op != opBefore:
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return !f.covers(arg) })
}

// needs returns the names that evaluating some logical expressions would use.
func (f *flow) needs(later []*plan.Expr) []*plan.Expr { return outermost(later, f.has).List }

// forgetAllBut drops the other names, which may mean something else in the flow that f is about to join.
func (f *flow) forgetAllBut(names []*plan.Expr) {
	values := each(names, f.eval)
	f.names, f.values = ExprSet{}, nil
	for i, name := range names {
		f.bind(name, values[i])
	}
}

// where adds logical conditions that f covers.
func (f *flow) where(terms ...*plan.Expr) {
	for _, term := range terms {
		if term = f.eval(term); term.Op == plan.Not && term.Args[0].Op == plan.Not { // as NOT EXISTS comes to
			term = term.Args[0].Args[0].Marked(term.Mark)
		}
		if term != yes {
			f.terms = term.Conjuncts(f.terms)
		}
	}
}

// origin returns the Position of the row that drives the query as it was written.
func (f *flow) origin() *plan.Expr {
	if f.cause != nil {
		return f.cause
	}
	return NewPosition(0)
}

// block ends f with a select list, which is over its items.
func (f *flow) block(selected []*plan.Expr) *plan.Block {
	return &plan.Block{
		Driven: f.driven, Items: slices.Clone(f.items), Where: plan.Conjoin(slices.Clone(f.terms)), Select: selected, Cause: f.cause,
	}
}

// join adds the items of a relation. If both flows are divided by the outer rows of a subquery, they are joined on that.
func (f *flow) join(other *flow) *flow {
	by := len(f.items)
	shift := func(e *plan.Expr) *plan.Expr {
		return e.Rewrite(func(part *plan.Expr) *plan.Expr {
			if !readsItem(part) {
				return nil
			}
			return part.MoveTo(part.Item + by)
		})
	}
	f.items, f.terms = slices.Concat(f.items, other.items), plus(f.terms, each(other.terms, shift)...)
	for i, name := range other.names.List {
		switch value := shift(other.values[i]); {
		case !f.has(name):
			f.bind(name, value)
		case name.Op == opRow:
			f.terms = append(f.terms, test(plan.Equal, f.eval(name), value))
		}
	}
	return f
}

// cut ends f at a node that only passes its rows on, and returns the flow over that.
func (f *flow) cut(later []*plan.Expr) *flow {
	if f.driven {
		return f.cutTo(plan.Rows, later, (*ExprSet).carry)
	}
	return f.cutTo(plan.Changes, later, (*ExprSet).carry)
}

// cutTo is cut with a choice of the operator, and of what gets a column. Columns come in the order of later.
func (f *flow) cutTo(operator plan.Operator, later []*plan.Expr, carry func(*ExprSet, *plan.Expr) *plan.Expr) *flow {
	var columns ExprSet
	next := &flow{driven: f.driven}
	if f.driven && (f.cause != nil || len(f.items) > 1) {
		next.cause = columns.column(f.origin())
	}
	for _, name := range f.needs(later) {
		next.bind(name, carry(&columns, f.eval(name)))
	}
	next.items = []plan.Item{{Source: newNode(operator, f.block(columns.List))}}
	return next
}

// single returns f with one item, whose Position therefore tells its rows apart.
func (f *flow) single(later []*plan.Expr) *flow {
	if len(f.items) > 1 {
		return f.cut(later)
	}
	return f
}
