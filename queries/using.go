package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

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
			terms = append(terms, plan.NewCall(plan.Equal, column.Bool, b.shared(x), b.shared(y)))
		}
	}
	both.fields = append(shared, both.fields...)
	return terms
}

// shared returns one side of an equality of USING.
func (b *binder) shared(f field) *plan.Expr {
	if b.notes == nil {
		return b.work.column(f)
	}
	return b.work.column(f).Marked(b.notes.Add(Note{Text: f.qualified(), Clause: "ON", IsValue: true}))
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
