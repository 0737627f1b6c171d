package logical

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// rstream plans RSTREAM as a lookup: at each instant when it is due, one tick is run against the whole relation.
//
// A relation changes only when its items do, so it cannot depend on now(). What uses now() moves up to the
// lookup, where the instant is the tick's. In
//
//	SELECT RSTREAM(sym, now() - ts) FROM trades [ROWS 9] WHERE size > 5 AND ts < now() - 1m
//
// the relation is SELECT sym, ts … WHERE size > 5, and the lookup does the rest.
func (p *Planner) rstream(s *Streamed) *plan.Node {
	blocks := p.relation(s.Query, &scope{})
	if s.Query.Correlated && buriesNow(blocks) {
		return p.rstreamAfresh(s)
	}
	lookup := &plan.Block{Driven: true}
	if len(blocks) == 1 {
		lookup, blocks[0] = lift(blocks[0])
	} else {
		lookup.Select = each(columnsOf(blocks[0].Types()), func(e *plan.Expr) *plan.Expr { return e.MoveTo(1) })
	}
	relation := plan.Item{Source: newNode(plan.Changes, blocks...)}
	if b := blocks[0]; len(blocks) == 1 && len(b.Items) == 1 && b.Where == nil && isOperator(b.Items[0].Source) {
		// The operator keeps these very rows, so they need no second home.
		relation = b.Items[0]
		inline := func(e *plan.Expr) *plan.Expr {
			return e.Rewrite(func(part *plan.Expr) *plan.Expr {
				if part.Op != plan.Column {
					return nil
				}
				return b.Select[part.Index].MoveTo(1)
			})
		}
		lookup.Select, lookup.Where = each(lookup.Select, inline), plan.Conjoin(each(lookup.Where.Conjuncts(nil), inline))
	}
	lookup.Items = []plan.Item{{Source: s.ticks(relation)}, relation}
	return newNode(plan.Rows, lookup)
}

func isOperator(source plan.Source) bool {
	n, isNode := source.(*plan.Node)
	return isNode && !n.IsStream()
}

// lift divides a block into a lookup, whose items are not set, and the relation that is to be its second.
func lift(b *plan.Block) (lookup, relation *plan.Block) {
	var passed ExprSet
	passUp := func(e *plan.Expr) *plan.Expr {
		if !e.Has(plan.Now) {
			return passed.carry(e).MoveTo(1)
		}
		return e.Rewrite(func(part *plan.Expr) *plan.Expr {
			if !readsItem(part) {
				return nil
			}
			return passed.column(part).MoveTo(1)
		})
	}
	lookup = &plan.Block{Driven: true, Select: each(b.Select, passUp)}
	var timed, untimed []*plan.Expr
	for _, term := range b.Where.Conjuncts(nil) {
		if term.Has(plan.Now) {
			timed = append(timed, passUp(term))
		} else {
			untimed = append(untimed, term)
		}
	}
	lookup.Where = plan.Conjoin(timed)
	return lookup, &plan.Block{Items: b.Items, Where: plan.Conjoin(untimed), Select: passed.List}
}

// buriesNow reports whether a relation uses now() where lift cannot reach it.
func buriesNow(blocks []*plan.Block) (buried bool) {
	newNode(plan.Changes, blocks...).Walk(func(b *plan.Block) {
		if !b.Driven && (len(blocks) > 1 || b != blocks[0]) {
			buried = buried || anyHas(b.Where.Conjuncts(plus(b.Select)), plan.Now)
		}
	})
	return buried
}

// rstreamAfresh plans an RSTREAM with now() under an operator, as in
//
//	SELECT RSTREAM(count(*)) FROM trades [ROWS 9] WHERE ts < now() - 1m
//
// The relation is a subquery whose outer row is the tick, so it is worked out for each tick, and lasts as long.
func (p *Planner) rstreamAfresh(s *Streamed) *plan.Node {
	ticks := s.ticks(p.witness(s.Query))
	f := flowOver(ticks, true)
	f.bind(now, now)
	f = f.cutTo(plan.Rows, []*plan.Expr{now}, carryInstant)
	f.driven, f.items[0].Window = false, nowWindow
	sc, _ := p.newScope(f, []*plan.Expr{now}, closure{now: now})
	blocks := p.relation(s.Query, sc)
	for _, b := range blocks {
		b.Select = b.Select[len(sc.hidden):]
	}
	relation := newNode(plan.Changes, blocks...)
	return newNode(plan.Rows, &plan.Block{
		Driven: true, Items: []plan.Item{{Source: ticks}, {Source: relation}},
		Select: each(columnsOf(relation.Columns), func(e *plan.Expr) *plan.Expr { return e.MoveTo(1) }),
	})
}

// witness returns a relation that has rows whenever q has: one of its SLIDE windows, or else one that always does.
func (p *Planner) witness(q *Query) plan.Item {
	if s := q.Select; s != nil && s.From != nil && (!s.Grouped || len(s.Keys) > 0 || s.SkipEmpty) {
		for _, slot := range s.From.required() {
			if it := s.Items[slot]; it.Source != nil && it.Window.Slide != nil {
				return plan.Item{Source: it.Source, Window: it.Window, Of: it.Of}
			}
		}
	}
	return plan.Item{Source: p.unit()}
}

// required returns the items that are on no optional side.
func (j *Join) required() []int {
	switch j.Kind {
	case NoJoin:
		return []int{j.Item}
	case CrossJoin:
		return slices.Concat(j.Left.required(), j.Right.required())
	case LeftJoin:
		return j.Left.required()
	}
	return nil
}
