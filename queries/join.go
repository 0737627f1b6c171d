package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// A joined is a bound part of a FROM.
type joined struct {
	*logical.Join
	frame *frame
	terms []*plan.Expr // what its rows must still meet: the conditions of its inner joins
}

// An outerJoin is a LEFT, RIGHT or FULL join, with its text.
type outerJoin struct {
	*logical.Join
	syntax *cql.Join
}

// joinAll binds the conditions in the FROM, and sets the names that the rest of the query sees.
func (b *binder) joinAll() {
	s, outer := b.sel, b.sel.outerFrame()
	all := joined{frame: outer}
	if len(s.syntax.From) == 0 {
		all.frame = &frame{outer: outer}
	}
	for i, entry := range s.syntax.From {
		joins := len(s.outerJoins)
		next := b.join(entry, all.frame)
		if i > 0 {
			next = joined{cross(all.Join, next.Join, s.outerJoins[joins:]), all.frame.beside(next.frame), append(all.terms, next.terms...)}
		}
		all, next.frame.outer = next, outer
	}
	s.body.From, s.body.Where, b.frame = all.Join, all.terms, all.frame
	for _, j := range s.outerJoins {
		if j.reachesOut() {
			b.fail(j.syntax.Keyword, "this "+b.text(j.syntax.Keyword)+" depends on an item that is on neither of its sides",
				"join that item first, with JOIN or CROSS JOIN")
		}
	}
}

// cross joins what is before a comma with the entry after it. If one of the entry's outer joins reads what is before,
// that goes inside: a, b LEFT JOIN c ON a.x = c.x is (a CROSS JOIN b) LEFT JOIN c.
func cross(before, entry *logical.Join, outerJoins []outerJoin) *logical.Join {
	if !slices.ContainsFunc(outerJoins, outerJoin.reachesOut) || entry.Kind == logical.NoJoin || entry.Kind == logical.FullJoin {
		return &logical.Join{Kind: logical.CrossJoin, Left: before, Right: entry}
	}
	entry.Left = cross(before, entry.Left, outerJoins)
	return entry
}

func (j outerJoin) reachesOut() bool {
	beyond := func(terms []*plan.Expr, of *logical.Join) bool {
		return slices.ContainsFunc(terms, func(term *plan.Expr) bool { return term.Items()&^of.Items() != 0 })
	}
	return beyond(j.On, j.Join) || beyond(j.Left.Where, j.Left) || beyond(j.Right.Where, j.Right)
}

// join binds one entry of a FROM. Its conditions see its own items and, behind them, those before the comma.
func (b *binder) join(entry cql.From, earlier *frame) joined {
	j, isJoin := entry.(*cql.Join)
	if !isJoin {
		syntax, _ := entry.(*cql.Item)
		it := b.sel.itemOf(syntax)
		return joined{&logical.Join{Item: it.slot}, b.work.frameOf(it), b.preceding(it)}
	}
	left, right := b.join(j.Left, earlier), b.join(j.Right, earlier)
	both := left.frame.beside(right.frame)
	inner := binder{checker: b.checker, sel: b.sel, frame: &frame{items: both.items, fields: both.fields, outer: earlier}, clause: "ON"}
	var on []*plan.Expr
	switch {
	case j.On != nil:
		on = inner.condition(j.On, "ON").Conjuncts(nil)
	case j.Using != nil:
		on = b.using(j, left.frame, right.frame, both)
	case j.Kind == cql.OuterJoin:
		on = inner.takeWhere(j)
	}
	if j.Kind == cql.RightJoin {
		left, right = right, left
	}
	join := &logical.Join{Left: left.Join, Right: right.Join}
	var terms []*plan.Expr
	switch j.Kind {
	case cql.InnerJoin:
		join.Kind = logical.CrossJoin
		return joined{join, both, slices.Concat(left.terms, right.terms, on)}
	case cql.FullJoin:
		join.Kind, join.On, left.Where, right.Where = logical.FullJoin, on, left.terms, right.terms
	default:
		join.Kind, join.On, terms = logical.LeftJoin, append(right.terms, on...), left.terms
	}
	b.sel.outerJoins = append(b.sel.outerJoins, outerJoin{join, j})
	return joined{join, both, terms}
}

// takeWhere makes the WHERE the condition of StreamSQL's bare OUTER JOIN.
func (b *binder) takeWhere(j *cql.Join) []*plan.Expr {
	switch where := b.sel.syntax.Where; {
	case where == nil:
	case b.sel.tookWhere:
		b.fail(j.Keyword, "only one OUTER JOIN can take the WHERE as its condition", "write LEFT JOIN … ON")
	default:
		b.sel.tookWhere, b.clause = true, "WHERE"
		return b.condition(where, "WHERE").Conjuncts(nil)
	}
	return nil
}

// using returns the equalities of a USING. It leaves each shared column in both once, and first.
func (b *binder) using(j *cql.Join, left, right, both *frame) []*plan.Expr {
	var terms []*plan.Expr
	var shared, taken []field
	for _, name := range j.Using {
		x, inLeft := b.usingField(name, left, "left")
		y, inRight := b.usingField(name, right, "right")
		switch {
		case !inLeft || !inRight:
		case slices.Contains(taken, x):
			b.fail(name.Span, quote(name.Text)+" is in USING twice", "remove one")
		default:
			shared, taken = append(shared, b.sharedField(j.Kind, x, y)), append(taken, x)
			both.fields = slices.DeleteFunc(both.fields, func(f field) bool { return f == x || f == y })
			if s, t := x.column().Type, y.column().Type; !canCompare(s, t) {
				b.fail(name.Span, "cannot compare "+x.qualified()+", which is "+article(s)+", with "+y.qualified()+", which is "+article(t),
					"write the condition with ON, and convert one side")
			}
			terms = append(terms, plan.NewCall(plan.Equal, column.Bool, b.work.column(x), b.work.column(y)))
		}
	}
	both.fields = append(shared, both.fields...)
	return terms
}

// sharedField returns the one column that USING makes of two: that of a side which is never padded, or whichever is there.
func (b *binder) sharedField(kind cql.JoinKind, x, y field) field {
	switch kind {
	case cql.RightJoin:
		return y
	case cql.FullJoin:
		t := max(x.column().Type, y.column().Type) // Double, if they differ
		either := apply(plan.Coalesce, t, castTo(operand{Expr: b.work.column(x)}, t), castTo(operand{Expr: b.work.column(y)}, t))
		merged := *x.item
		merged.columns, merged.values = []column.Field{{Name: x.column().Name, Type: t}}, []*plan.Expr{either.Expr}
		return field{&merged, 0}
	}
	return x
}

func (b *binder) usingField(name cql.Name, side *frame, which string) (field, bool) {
	switch found := matches(nil, side.fields, []cql.Name{name}); {
	case len(found) == 1:
		return found[0], true
	case len(found) > 1:
		b.fail(name.Span, quote(name.Text)+" is ambiguous on the "+which+" of the join", "write the condition with ON")
	case !side.isDoubtful():
		hint := "write the condition with ON if the names differ"
		if !b.isMuted() {
			if meant := Suggest(name.Text, namesOf(side.fields)); meant != "" {
				hint = didYouMean(meant)
			}
		}
		b.fail(name.Span, "unknown column "+quote(name.Text)+" on the "+which+" of the join", hint)
	}
	return field{}, false
}
