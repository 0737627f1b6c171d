package explain

import (
	"slices"

	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
)

// isUnindexed reports whether a conjunction has a condition, and no anchor could use any of it.
// A floor does not count, as every new row passes it. With no condition at all, no row is visited in vain.
func (s *scope) isUnindexed(tests []predindex.Test) (found bool) {
	for _, t := range tests {
		if t.Pads == 0 && t.Form != predindex.Guard && !s.isPosition(t.Subject) {
			if found = true; t.Form.CanAnchor() {
				return false
			}
		}
	}
	return found
}

// adviseOn warns of an unindexed conjunction, with what would help for each of its terms.
func (x *explainer) adviseOn(s *scope, terms []predindex.Term) {
	tests := make([]predindex.Test, len(terms))
	for i, t := range terms {
		tests[i] = t.Test
	}
	if !s.isUnindexed(tests) {
		return
	}
	x.plan.Unindexed = true
	w := x.warn("unindexed", "every row of "+s.items[0]+" is tested against it; one more term with =, <, >, IN or a prefix would anchor it")
	for _, t := range terms {
		if t.Pads == 0 && t.Form != predindex.Guard && !s.isPosition(t.Subject) {
			w.add("advice", s.term(t), obstacle(t))
		}
	}
}

// obstacle says why no anchor can use a term.
func obstacle(t predindex.Term) string {
	e := t.Whole
	switch {
	case t.Form == predindex.Exclusion:
		return "it only rules values out; list those that are wanted with IN"
	case t.Form == predindex.Unsieved:
		return "the pattern requires no literal text; add one that every match has, as with contains"
	case e.Op == plan.Or:
		return "an OR is indexed if every arm can be, in at most 16 alternatives; use IN, or a query for each arm"
	case !e.Op.IsComparison():
		return "compare a column or an expression with a constant instead"
	case !e.Args[0].IsFixed() && !e.Args[1].IsFixed():
		return "both sides read the row; put a constant alone on one side, as in a - b > 0"
	case t.Subject.Shape(new([]*plan.Expr)).Has(plan.Param):
		return "an expression is indexed only if it has no parameter, and only 256 of them are; move the constants to the other side"
	}
	return "values of this type have no index"
}

// adviseOnProbe warns of a probe that reads a whole window, unless that is one row.
func (x *explainer) adviseOnProbe(s *scope, item int) {
	source, w := s.family.Items[item].Source, s.family.Items[item].Window()
	if n := source.Node; n != nil && n.Plan().Keys == 0 && n.Plan().Operator == plan.Group || w.Rows == 1 && len(w.Key) == 0 || w.Range == 1 {
		return
	}
	if first := s.family.Items[0].Source.Node; first != nil && len(first.Plan().Columns) == 0 { // RSTREAM, which wants every row
		return
	}
	x.warn("no join key", "each tuple meets every row of "+s.item(item)+"; an equality or a range between it and another item would be a key")
}

func (x *explainer) warn(label, detail string) *Entry {
	w := newEntry("warning", label, detail)
	if i := slices.IndexFunc(x.warnings, func(old *Entry) bool { return old.Detail == w.Detail }); i >= 0 {
		return x.warnings[i]
	}
	x.warnings = append(x.warnings, w)
	return w
}
