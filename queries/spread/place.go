package spread

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// project returns the branch of what a block selects from one case of its tuples.
func (a *analysis) project(t *tuple, b *plan.Block, where []*plan.Expr) branch {
	eq := equalitiesOf(t.terms, where)
	for _, term := range where {
		eq.assume(simplify(term, t.known))
	}
	eq.collapse(slices.Concat(t.terms, where, b.Select))
	columns := make(map[*class]*plan.Expr, len(b.Select))
	valueOf := func(_ int, e *plan.Expr) *plan.Expr {
		if fixed := eq.fixed(e); fixed != nil {
			return fixed
		}
		return columns[eq.of(e)]
	}
	place := a.place(t, eq)
	selected := branch{values: make([]*plan.Expr, len(b.Select)), from: place.from, clean: place.clean}
	for c, e := range b.Select {
		if e = simplify(e, t.known); columns[eq.of(e)] == nil {
			columns[eq.of(e)] = columnAt(c)
		}
		selected.values[c] = valueOf(c, e)
	}
	for _, s := range slices.Concat(place.sites, byPosition(place.sites, b, eq)) {
		if s, ok := s.restate(valueOf); ok {
			selected.sites = addSite(selected.sites, s)
		}
	}
	return selected
}

// place returns the one place of all the rows in a tuple, and refuses the join if they may have several.
// A tuple is a stray only if all of them are.
func (a *analysis) place(t *tuple, eq equalities) (all member) {
	agree := func(s, other site) bool { return s.isLike(other) && slices.EqualFunc(s.parts, other.parts, eq.equal) }
	isAlong := func(m member) bool {
		return all.from == nil || slices.ContainsFunc(m.sites, func(s site) bool {
			return slices.ContainsFunc(all.sites, func(other site) bool { return agree(s, other) })
		})
	}
	for rest := slices.Clone(t.members); len(rest) > 0; {
		i := slices.IndexFunc(rest, isAlong)
		if i < 0 {
			a.refuse(unjoined(all.from, rest[0].from))
			return all
		}
		if all.sites, all.clean = append(all.sites, rest[i].sites...), all.clean || rest[i].clean; all.from == nil {
			all.from = rest[i].from
		}
		rest = slices.Delete(rest, i, i+1)
	}
	for _, lack := range t.absent {
		switch {
		case all.from == nil && len(lack.sites) == 0:
			a.refuse(unmatched(lack.from))
		case all.from == nil:
			all = member{sites: []site{lack.sites[0].any()}, from: lack.from}
		case !slices.ContainsFunc(lack.sites, func(p possibleSite) bool { return p.isAmong(all.sites, eq) }):
			a.refuse(unjoined(all.from, lack.from))
		}
	}
	return all
}

// any returns one of the sites that p allows.
func (p possibleSite) any() site {
	s := site{scheme: p.scheme}
	for _, equals := range p.parts {
		s.parts = append(s.parts, equals[max(slices.IndexFunc(equals, (*plan.Expr).IsFixed), 0)])
	}
	return s
}

func (p possibleSite) isAmong(sites []site, eq equalities) bool {
	return slices.ContainsFunc(sites, func(s site) bool {
		return s.scheme == p.scheme && slices.EqualFunc(p.parts, s.parts, func(equals []*plan.Expr, part *plan.Expr) bool {
			return slices.ContainsFunc(equals, func(e *plan.Expr) bool { return eq.equal(e, part) })
		})
	})
}

// byPosition returns the sites that follow from hashes of what one item's row holds, since its Position tells that.
// The planner groups by the Position of a driving row, which may be of a broadcast stream.
func byPosition(sites []site, b *plan.Block, eq equalities) (more []site) {
	for _, e := range b.Select {
		if e.Op != plan.Position {
			continue
		}
		isOwn := func(other *plan.Expr) bool { return other.Items() == e.Items() && !other.Has(plan.Now) }
		for _, s := range sites {
			own, ok := s.restate(func(_ int, part *plan.Expr) *plan.Expr {
				if fixed := eq.fixed(part); fixed != nil {
					return fixed
				}
				return eq.find(part, isOwn)
			})
			if !ok || s.scheme != (scheme{}) || len(s.parts) == 0 {
				continue
			}
			var hashed []byte
			for _, part := range own.parts {
				hashed = part.MoveTo(0).AppendKey(hashed)
			}
			more = append(more, site{scheme{b.Items[e.Item].Source, string(hashed)}, []*plan.Expr{e}})
		}
	}
	return more
}
