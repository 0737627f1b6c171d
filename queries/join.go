package queries

import (
	"slices"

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
		it, leaf := b.sel.itemOf(syntax), b.work.joins.take()
		leaf.Item = it.slot
		return joined{leaf, b.work.frameOf(it), b.preceding(it)}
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
