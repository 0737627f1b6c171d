package logical

import (
	"math/bits"
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// selection plans a SELECT, clause by clause, and returns its last block.
//
// The scope's hidden columns and the keys, which are logical, divide the rows into parts. Each part is
// grouped, made distinct and limited by itself. The block selects them before the outputs.
func (p *Planner) selection(s *Select, sc *scope, keys []*plan.Expr) *plan.Block {
	if sc.rows == nil && keys == nil && s.isFilter() {
		it := s.Items[0]
		items := []plan.Item{{Source: it.Source, Window: it.Window, Of: it.Of, Mark: it.Mark}}
		return &plan.Block{Driven: s.Driven, Items: items, Where: plan.Conjoin(s.Where), Select: s.Outputs}
	}
	s = sc.enter(s)
	hidden := plus(sc.hidden, keys...)
	results := plus(hidden, s.Outputs...)
	last := plus(results, s.Order...)
	grouped := plus(last, s.Having...)

	f := p.perRow(s, grouped)
	if f == nil {
		if f = p.from(s, sc, plus(grouped, s.Keys...)); s.Grouped {
			f = p.group(f, s, sc, hidden, grouped)
		}
	}
	f = p.resolveAll(p.filter(f, s.Having, last), last, last)
	if s.Distinct {
		f = summarize(f, nil, results, nil).several()
	}
	if s.Limit != nil {
		f = top(f, s, hidden, results)
	}
	return f.block(each(results, f.eval))
}

// withOrigin plans a row-by-row SELECT, and sets the block's Origin if it needs one.
func (p *Planner) withOrigin(s *Select) *plan.Block {
	driver := s.Items[s.Driver].Source
	if driver == nil || s.isFilter() {
		return p.selection(s, &p.top, nil)
	}
	wider := *s
	wider.Outputs = plus(s.Outputs, NewPosition(s.Driver))
	b, width := p.selection(&wider, &p.top, nil), len(s.Outputs)
	if b.Items[0].Source != driver {
		b.Origin, b.OriginOf = b.Select[width], driver
	}
	b.Select = b.Select[:width:width]
	return b
}

// isFilter reports whether s is a block as it stands, as most queries are.
func (s *Select) isFilter() bool {
	isLogical := func(e *plan.Expr) bool {
		return contains(e, func(part *plan.Expr) bool { return part.Op >= opAggregate })
	}
	return len(s.Items) == 1 && s.Items[0].Query == nil && s.isFlat() &&
		!slices.ContainsFunc(s.Where, isLogical) && !slices.ContainsFunc(s.Outputs, isLogical)
}

// isFlat reports whether s gives one row for each that passes its WHERE.
func (s *Select) isFlat() bool { return !s.Grouped && !s.Distinct && s.Limit == nil }

// filter applies conditions. Planning a subquery may end the block, so the cheap conditions go before
// those with subqueries, and those that are better late go after.
func (p *Planner) filter(f *flow, terms, later []*plan.Expr) *flow {
	if !slices.ContainsFunc(terms, f.awaitsSubquery) {
		f.where(terms...)
		return f
	}
	var late []*plan.Expr
	terms = f.absorb(terms)
	for i, term := range terms {
		if f = p.resolve(f, term, term, slices.Concat(later, late, terms[i:])); isBetterLate(term) {
			late = append(late, term)
		} else {
			f.where(term)
		}
	}
	f.where(late...)
	return f
}

// absorb applies the conditions that should come before f is cut, and returns the others.
func (f *flow) absorb(terms []*plan.Expr) (rest []*plan.Expr) {
	for _, term := range terms {
		if f.covers(term) && !isBetterLate(term) {
			f.where(term)
		} else {
			rest = append(rest, term)
		}
	}
	return rest
}

// isBetterLate reports whether a condition belongs in the last block that can take it. A node with no parameter
// under it is shared by all the instances of a template, and one with no now() needs no instant.
// A condition that joins items is never late, since the node would hold their product.
func isBetterLate(term *plan.Expr) bool {
	return (term.Has(plan.Param) || term.Has(plan.Now)) && bits.OnesCount16(term.Items()) < 2
}

// top plans ORDER BY … LIMIT.
func top(f *flow, s *Select, hidden, results []*plan.Expr) *flow {
	var keys, carried ExprSet
	next := &flow{driven: f.driven}
	if f.driven {
		keys.Add(f.origin())
		next.cause = carried.column(f.origin())
	}
	for _, key := range hidden {
		keys.carry(f.eval(key))
	}
	for _, e := range results {
		next.bind(e, carried.carry(f.eval(e)))
	}
	n := &plan.Node{Operator: plan.Top, Columns: typesOf(carried.List), Keys: len(keys.List), PerRow: f.driven}
	selected := plus(keys.List, s.Limit)
	for i, e := range each(s.Order, f.eval) {
		if e.Items() != 0 {
			selected, n.Order = append(selected, e), append(n.Order, s.Sorts[i])
		}
	}
	n.Inputs = []*plan.Block{f.block(append(selected, carried.List...))}
	next.items = []plan.Item{{Source: n}}
	return next
}
