package why

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A tale is some steps, and the cause that ended the way there, as a clause; or no cause, if it goes on.
type tale struct {
	steps []Step
	cause string
}

// add appends another tale. The first cause stands.
func (l *tale) add(more tale) {
	l.steps, l.cause = append(l.steps, more.steps...), cmp.Or(l.cause, more.cause)
}

func ending(step Step, cause string) tale { return tale{[]Step{step}, cause} }

// best returns the tuple that passes the most of some terms, and the latest of those.
func (t *teller) best(ts tuples, terms []*plan.Expr) tuples {
	scores := t.scores(ts, terms)
	best := 0
	for i, score := range scores {
		if score >= scores[best] {
			best = i
		}
	}
	return ts.pick(int32(best))
}

func (t *teller) scores(ts tuples, terms []*plan.Expr) []int {
	scores := make([]int, ts.Len)
	for _, term := range terms {
		if ts.Len < 2 || !t.spend(2*costOfTest*ts.Len) {
			break
		}
		truth := column.Vector{Type: column.Bool}
		t.eval(&truth, term, ts)
		for i, word := range truth.Words {
			if word != 0 && !truth.IsNull(i) {
				scores[i]++
			}
		}
	}
	return scores
}

// conditions tells the value of each of some terms for one tuple. Of very many it leaves out those that hold.
func (t *teller) conditions(terms []*plan.Expr, one tuples) (told tale) {
	for _, term := range terms {
		l := t.condition(term, one)
		if len(told.steps) < mostTerms && (len(terms) <= mostTerms || l.cause != "") {
			told.add(l)
		}
	}
	return told
}

func (t *teller) condition(term *plan.Expr, one tuples) tale {
	outcome := outcomeOf(t.value(term, one))
	if !hasMark(term) && term.Items() != 0 {
		return t.planned(term, one, outcome)
	}
	step := Step{Stage: t.clause(term), Text: t.text(term, one.block), Outcome: outcome, Detail: t.values(term, one)}
	if term.Op == plan.Or && term.Args[0].Mark != 0 && len(term.Args) <= mostValues {
		for _, arm := range term.Args {
			step.Steps = append(step.Steps, Step{Stage: "OR", Text: t.text(arm, one.block), Outcome: outcomeOf(t.value(arm, one))})
		}
	}
	switch outcome {
	case Fail:
		cause := step.Stage + " " + step.Text + " is false"
		if step.Detail != "" {
			cause += " (" + step.Detail + ")"
		}
		return ending(step, cause)
	case Null:
		cause := step.Stage + " " + step.Text + " is NULL"
		if nulls := t.nulls(term, one, nil); len(nulls) > 0 && nulls[0] != step.Text {
			cause += ", since " + list(nulls, " and ") + [...]string{" is NULL", " are NULL"}[min(len(nulls)-1, 1)]
			if strings.HasPrefix(strings.ToLower(nulls[0]), "previous") {
				cause += " (there is no such earlier row, or it had a NULL)"
			}
		}
		return ending(step, cause)
	}
	return ending(step, "")
}

// planned tells of a term that the planner has added, where it fails.
func (t *teller) planned(term *plan.Expr, one tuples, outcome Outcome) tale {
	if outcome == Pass {
		return tale{}
	}
	stage, cause := "condition", t.text(term, one.block)+" does not hold"
	if it := countedItem(term, one.block); it != nil {
		switch p := it.inner; {
		case p.Operator == plan.Preceding:
			stage, cause = "join", t.label(p.blocks[0].items[0])+" has no earlier row that matches"
			if key := t.precedingKey(p); key != "" {
				cause += " " + key
			}
		case p.isForOuterRows():
			stage, cause = "join", "the row has a partner, so it is not padded with NULLs"
		case term.Op == plan.Equal:
			stage, cause = "EXCEPT", "the row is on the right of the EXCEPT too"
		default:
			stage, cause = "INTERSECT", "the row is on only one side of the INTERSECT"
		}
	}
	return ending(Step{Stage: stage, Outcome: Fail, Detail: cause}, cause)
}

// precedingKey writes the equalities by which a driving row seeks its PRECEDING rows.
func (t *teller) precedingKey(p *part) string {
	var equalities []string
	for k := range p.Keys {
		equalities = append(equalities, t.text(p.blocks[0].selected[k], p.blocks[0])+" = "+t.text(p.blocks[1].selected[k], p.blocks[1]))
	}
	return list(equalities, " AND ")
}

// countedItem returns the item whose count of rows a term with no text compares with 0, or nil.
func countedItem(term *plan.Expr, b *block) *item {
	if hasMark(term) || !term.Op.IsComparison() || term.Args[0].Op != plan.Column || term.Args[1].Op != plan.Const {
		return nil
	}
	if it := b.items[term.Args[0].Item]; it.inner != nil && len(it.inner.Aggregates) > 0 && term.Args[0].Index >= len(it.inner.Columns)-len(it.inner.Aggregates) {
		return it
	}
	return nil
}

// isForOuterRows reports whether p is a Group that the planner made, to count each row's partners in an outer join or a subquery.
func (p *part) isForOuterRows() bool {
	if p.Operator != plan.Group || len(p.Inputs) < 2 {
		return false
	}
	return slices.ContainsFunc(p.Inputs[1].Select[:p.Keys], func(e *plan.Expr) bool { return e.Op == plan.Position })
}

func hasMark(e *plan.Expr) bool { return e.Mark != 0 || slices.ContainsFunc(e.Args, hasMark) }

func outcomeOf(v column.Value) Outcome {
	switch {
	case v.Null:
		return Null
	case v.Bool():
		return Pass
	}
	return Fail
}

// clause returns the keyword that a term was written under.
func (t *teller) clause(term *plan.Expr) string {
	for i := len(term.Args) - 1; term.Mark == 0 && i >= 0; i-- {
		if hasMark(term.Args[i]) {
			return t.clause(term.Args[i])
		}
	}
	switch note := t.Notes.Of(term.Mark); {
	case note.Clause == "ON":
		return "ON"
	case note.Clause == "" && term.Mark != 0 && (!note.IsValue || term.Type == column.Bool):
		return "HAVING"
	}
	return "WHERE"
}

// values lists the columns, parameters, aggregates and subqueries in a term, and the sides of its comparisons.
func (t *teller) values(term *plan.Expr, one tuples) string {
	var texts, values []string
	var visit func(e *plan.Expr, isSide bool)
	visit = func(e *plan.Expr, isSide bool) {
		if len(values) > mostValues {
			return
		}
		isValue := t.Notes.Of(e.Mark).IsValue || e.Op == plan.Column
		if text := t.written(e); e != term && text != "" && (isValue || isSide && len(e.Args) > 0) && !slices.Contains(texts, text) {
			texts, values = append(texts, text), append(values, text+" = "+valueText(t.value(e, one)))
		}
		for i := 0; i < len(e.Args) && !isValue; i++ {
			visit(e.Args[i], e.Op.IsComparison() || isSide && e.Mark == 0)
		}
	}
	visit(term, false)
	return list(values, ", ")
}

// nulls appends the innermost parts that make an expression NULL.
func (t *teller) nulls(e *plan.Expr, one tuples, found []string) []string {
	explained := false
	for i := 0; i < len(e.Args) && !t.Notes.Of(e.Mark).IsValue && len(found) <= mostValues; i++ {
		arg := e.Args[i]
		if isLiteral := arg.Op == plan.Const && arg.Mark == 0; !isLiteral && hasMark(arg) && t.spend(costOfLookup) && t.value(arg, one).Null {
			found, explained = t.nulls(arg, one, found), true
		}
	}
	if text := t.text(e, one.block); !explained && !slices.Contains(found, text) {
		found = append(found, text)
	}
	return found
}
