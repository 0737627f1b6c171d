package logical

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A link is the conditions between outer rows and the inner rows that they aggregate, sorted by what they read.
type link struct {
	inner, outer []*plan.Expr // the sides of the equalities
	groups       []*plan.Expr // further keys of the inner rows, each value of which gives the outer row a result
	before       *plan.Expr   // an opBefore, or nil
	local        []*plan.Expr // conditions on the inner rows alone
	guard        []*plan.Expr // those that do not read the inner rows
	rest         []*plan.Expr
}

func split(terms []*plan.Expr, readsInner, readsOuter func(*plan.Expr) bool) (l link) {
	spans := func(inner, outer *plan.Expr) bool { return !readsOuter(inner) && !readsInner(outer) }
	for _, term := range terms {
		switch {
		case !readsInner(term):
			l.guard = append(l.guard, term)
		case !readsOuter(term):
			l.local = append(l.local, term)
		case term.Op == opBefore && l.before == nil:
			l.before = term
		case term.Op == plan.Equal && spans(term.Args[0], term.Args[1]):
			l.inner, l.outer = append(l.inner, term.Args[0]), append(l.outer, term.Args[1])
		case term.Op == plan.Equal && spans(term.Args[1], term.Args[0]):
			l.inner, l.outer = append(l.inner, term.Args[1]), append(l.outer, term.Args[0])
		default:
			l.rest = append(l.rest, term)
		}
	}
	return l
}

// probe gives each row of f the measures of the inner rows that it is linked to, from one Group for all of them.
// A row that finds no group is lost if one is demanded, and otherwise gets the measures' empty values.
// The inner rows have passed the link's local conditions, and are not used up.
func (p *Planner) probe(f, rows *flow, l link, measures []measure, demanded bool, later []*plan.Expr) *flow {
	uses := plus(l.outer, l.guard...)
	if l.before != nil {
		uses = append(uses, l.before)
	}
	if f = p.resolveAll(f, uses, plus(later, uses...)); l.before != nil {
		return p.precede(f.single(plus(later, uses...)), rows, l, measures, demanded, later)
	}
	if len(f.items) == plan.MaxBlockItems {
		f = f.cut(plus(later, uses...))
	}
	// A relation cannot have an Outer item, so it does better with a group that is always there.
	always := !f.driven && !demanded && len(uses) == 0

	var kept []measure
	keep := func(value *plan.Expr) *plan.Expr {
		kept = append(kept, measure{name: p.variableLike(value), value: value})
		return kept[len(kept)-1].name
	}
	on := plus(l.guard)
	for i, key := range l.inner {
		on = append(on, test(plan.Equal, keep(key), l.outer[i]))
	}
	found := make([]*plan.Expr, len(measures))
	for i, m := range measures {
		if found[i] = yes; !m.exists || always {
			found[i] = keep(m.value)
		}
	}
	groups := groupsOf(rows, plus(l.inner, l.groups...), kept, always, !f.driven)
	if demanded || always {
		f.join(groups).where(on...)
	} else {
		// A relation pads a constant too. It has no use for a Position, which is new at each change of the group.
		marker := p.name(groups, one)
		if f.driven {
			groups.bind(marker, NewPosition(0))
		}
		for i, m := range measures {
			found[i] = m.orEmpty(found[i], marker)
		}
		f = p.outerJoin(f, groups, on, false, plus(later, found...))
	}
	for i, value := range each(found, f.eval) {
		f.bind(measures[i].name, value)
	}
	return f
}

// groupsOf returns the groups of some rows, with the measures alone. If they are to be netted, a change
// that shows in no measure, as from one count above 0 to another, goes no further.
func groupsOf(rows *flow, keys []*plan.Expr, measures []measure, always, netted bool) *flow {
	names := make([]*plan.Expr, len(measures))
	for i, m := range measures {
		names[i] = m.name
	}
	var groups *flow
	if !anyHas(valuesOf(measures), opAggregate) && rows.isKeyedBy(keys) {
		groups = rows.clone()
		for _, m := range measures {
			groups.bind(m.name, rows.eval(m.value))
		}
	} else if groups = summarize(rows, nil, keys, measures); always {
		groups.always()
	}
	groups.forgetAllBut(names)
	if netted && slices.ContainsFunc(groups.values, func(e *plan.Expr) bool { return e.Op != plan.Column }) {
		return groups.cut(names)
	}
	return groups
}

// isKeyedBy reports whether f is a table with at most one row for any values of some columns. Probing the
// table itself keeps a filter plain.
func (f *flow) isKeyedBy(keys []*plan.Expr) bool {
	table, isTable := f.items[0].Source.(*plan.Table)
	if !isTable || len(f.items) > 1 || len(table.Key) == 0 {
		return false
	}
	keys = each(keys, f.eval)
	return coversKey(keys, table.Key) && !slices.ContainsFunc(keys, func(e *plan.Expr) bool { return e.Op != plan.Column })
}

// coversKey reports whether each column of a key is among some expressions, which read only the key's item.
func coversKey(list []*plan.Expr, key []int) bool {
	return !slices.ContainsFunc(key, func(index int) bool {
		return !slices.ContainsFunc(list, func(e *plan.Expr) bool { return e.Op == plan.Column && e.Index == index })
	})
}

// orEmpty returns the measure for any outer row, given what the row found, and a marker. Both are NULL if it found no group.
func (m measure) orEmpty(found, marker *plan.Expr) *plan.Expr {
	switch {
	case m.exists:
		return notNull(marker)
	case isNull(m.empty):
		return found
	case IsAggregate(m.value) && functionOf(m.value) == plan.Count:
		return plan.NewCall(plan.Coalesce, column.Int, found, m.empty)
	}
	return choose(notNull(marker), found, m.empty)
}
