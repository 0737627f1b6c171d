package spread

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
)

// equalities sort expressions into classes that hash alike in every row that meets some conditions.
type equalities map[string]*class

type class struct{ members []*plan.Expr }

func equalitiesOf(terms ...[]*plan.Expr) equalities {
	eq := equalities{}
	for _, term := range slices.Concat(terms...) {
		eq.assume(term)
	}
	return eq
}

// bare strips the conversions between ints and doubles that leave a hash alone.
func bare(e *plan.Expr) *plan.Expr {
	for e.Op == plan.ExactInt || e.Op == plan.Cast && e.Type == column.Double && e.Args[0].Type == column.Int {
		e = e.Args[0]
	}
	return e
}

func keyOf(e *plan.Expr) string { return string(e.AppendKey(nil)) }

func same(x, y *plan.Expr) *plan.Expr { return plan.NewCall(plan.Same, column.Bool, x, y) }

func nullLike(e *plan.Expr) *plan.Expr { return plan.NewConst(column.Null(e.Type)) }

func isNull(e *plan.Expr) bool { return e.Op == plan.Const && e.Value.Null }

func (eq equalities) of(e *plan.Expr) *class {
	e = bare(e)
	key := keyOf(e)
	if eq[key] == nil {
		eq[key] = &class{[]*plan.Expr{e}}
	}
	return eq[key]
}

func (eq equalities) equal(x, y *plan.Expr) bool { return eq.of(x) == eq.of(y) }

// find returns the first member of e's class that passes a test, or nil.
func (eq equalities) find(e *plan.Expr, test func(*plan.Expr) bool) *plan.Expr {
	members := eq.of(e).members
	if i := slices.IndexFunc(members, test); i >= 0 {
		return members[i]
	}
	return nil
}

// fixed returns the constant or the parameter that e equals, or nil.
func (eq equalities) fixed(e *plan.Expr) *plan.Expr { return eq.find(e, (*plan.Expr).IsFixed) }

func (eq equalities) equate(x, y *plan.Expr) {
	into, from := eq.of(x), eq.of(y)
	if into == from {
		return
	}
	if len(into.members) < len(from.members) {
		into, from = from, into
	}
	into.members = append(into.members, from.members...)
	for _, e := range from.members {
		eq[keyOf(e)] = into
	}
}

func (eq equalities) assume(term *plan.Expr) {
	truth := func(is bool) *plan.Expr { return plan.NewConst(column.BoolValue(is)) }
	switch {
	case term.Op == plan.Equal, term.Op == plan.Same, term.Op == plan.In && len(term.Args) == 2:
		eq.equate(term.Args[0], term.Args[1])
	case term.Op == plan.IsNull:
		eq.equate(term.Args[0], nullLike(term.Args[0]))
	case term.Op == plan.Column:
		eq.equate(term, truth(true))
	case term.Op == plan.Not && term.Args[0].Op == plan.Column:
		eq.equate(term.Args[0], truth(false))
	case term.Op == plan.Not && term.Args[0].Op == plan.NotEqual:
		eq.equate(term.Args[0].Args[0], term.Args[0].Args[1])
	case term.Op == plan.And, term.Op == plan.IsTrue:
		for _, arg := range term.Args {
			eq.assume(arg)
		}
	case term.Op == plan.Or:
		eq.assumeOneOf(term.Args)
	}
}

// assumeOneOf assumes what follows from each of some conditions.
func (eq equalities) assumeOneOf(terms []*plan.Expr) {
	var pairs [][2]*plan.Expr
	first := equalitiesOf(terms[:1])
	for _, term := range terms[0].Conjuncts(nil) {
		for _, x := range term.Args {
			for _, y := range first.of(x).members {
				pairs = append(pairs, [2]*plan.Expr{x, y})
			}
		}
	}
	for _, term := range terms[1:] {
		other := equalitiesOf([]*plan.Expr{term})
		pairs = slices.DeleteFunc(pairs, func(p [2]*plan.Expr) bool { return bare(p[0]).Equals(p[1]) || !other.equal(p[0], p[1]) })
		if len(pairs) == 0 {
			return
		}
	}
	for _, p := range pairs {
		eq.equate(p[0], p[1])
	}
}

// collapse equates each coalesce in some expressions with its arguments, if those are equal, as in a FULL JOIN's matches.
func (eq equalities) collapse(list []*plan.Expr) {
	for _, e := range list {
		eq.collapse(e.Args)
		if e.Op == plan.Coalesce && !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return !eq.equal(arg, e.Args[0]) }) {
			eq.equate(e, e.Args[0])
		}
	}
}

// simplify returns e as it is where some columns have known values, such as the NULLs of an outer join.
func simplify(e *plan.Expr, known func(column *plan.Expr) *plan.Expr) *plan.Expr {
	if len(e.Args) == 0 {
		if value := known(e); value != nil {
			return value
		}
		return e
	}
	simpler := e.Rewrite(func(part *plan.Expr) *plan.Expr {
		if part == e {
			return nil
		}
		return simplify(part, known)
	})
	if simpler == e {
		return e
	}
	switch op, args := simpler.Op, simpler.Args; {
	case (op.IsComparison() || op >= plan.Add && op <= plan.DistanceKm) && slices.ContainsFunc(args, isNull):
		return nullLike(e)
	case op == plan.Coalesce:
		if rest := slices.DeleteFunc(slices.Clone(args), isNull); len(rest) == 1 {
			return rest[0]
		}
	}
	return expr.Fold(simpler)
}

// isNever reports whether a condition is a constant that no row meets.
func isNever(term *plan.Expr) bool {
	return term.Op == plan.Const && (term.Value.Null || !term.Value.Bool())
}
