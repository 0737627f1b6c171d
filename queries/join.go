package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// joinAll binds the conditions in a FROM, and returns the names that the rest of the query sees.
func (b *binder) joinAll(entries []cql.From) *frame {
	all := b.join(entries[0], nil)
	for _, entry := range entries[1:] {
		all = all.beside(b.join(entry, all))
	}
	return all
}

// join binds one entry of a FROM. Its conditions see its own items and, behind them, those before the comma.
func (b *binder) join(entry cql.From, earlier *frame) *frame {
	j, isJoin := entry.(*cql.Join)
	if !isJoin {
		syntax, _ := entry.(*cql.Item)
		return b.work.frameOf(b.from.itemOf(syntax))
	}
	left, right := b.join(j.Left, earlier), b.join(j.Right, earlier)
	both := left.beside(right)
	var terms []*plan.Expr
	if j.On != nil {
		inner := *b
		inner.frame = &frame{items: both.items, fields: both.fields, outer: earlier}
		terms = inner.condition(j.On, "ON").Conjuncts(nil)
	} else if j.Using != nil {
		terms = b.using(j.Using, left, right, both)
	}
	switch j.Kind {
	case cql.InnerJoin:
		b.from.conditions = append(b.from.conditions, terms...)
	case cql.LeftJoin:
		b.leftJoin(j, right, plan.Conjoin(terms))
	default:
		b.unsupported(j.Keyword, outerJoins)
	}
	return both
}

func (b *binder) leftJoin(j *cql.Join, right *frame, on *plan.Expr) {
	it := right.items[0]
	switch {
	case len(right.items) > 1:
		b.unsupported(j.Keyword, nestedJoins)
	case b.from.doubtful:
	case !b.from.driven:
		b.unsupported(j.Keyword, relationJoins)
	case it.slot == 0:
		b.fail(it.syntax.Span, quote(it.name)+" has no window, so it drives the query and cannot be the optional side of a LEFT JOIN",
			"put "+spell(it.name)+" on the left, or write JOIN")
	default:
		it.outer, it.on = true, on
	}
}

// using returns the equalities of a USING. It leaves each shared column in both once, and first.
// That column is the left one: in an inner or left join the right one is equal to it, or NULL.
func (b *binder) using(names []cql.Name, left, right, both *frame) []*plan.Expr {
	var terms []*plan.Expr
	var shared []field
	for _, name := range names {
		x, inLeft := b.usingField(name, left, "left")
		y, inRight := b.usingField(name, right, "right")
		switch {
		case !inLeft || !inRight:
		case slices.Contains(shared, x):
			b.fail(name.Span, quote(name.Text)+" is in USING twice", "remove one")
		default:
			shared = append(shared, x)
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
