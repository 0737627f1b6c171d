package logical

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
)

// A question is a subquery of any kind, restated as some measures of its rows and an answer made from those.
//
//	EXISTS (q)     count(*) > 0
//	(q)            CASE WHEN count(*) = 1 THEN min(v) END
//	x < ANY (q)    true if x < max(v), else NULL if a NULL took part, else false
//	x IN (q)       the same, with count(*) FILTER (WHERE v = x) > 0
//
// The variables in it are unique, so they can stand beside the expressions of the outer query.
type question struct {
	args  []*plan.Expr // all that it reads of the outer query
	outer closure

	rows     *Select
	columns  []*plan.Expr // a variable for each of its outputs
	measures []measure
	sought   *plan.Expr // for IN, its x; the first measure then says whether the first column has it
	answer   *plan.Expr
}

// restate returns the question that a subquery asks. If only its truth matters, NULL may stand for false.
func (p *Planner) restate(e *plan.Expr, onlyTruth bool) *question {
	sub := p.subqueries[e.Index]
	rows := *sub.Select
	q := &question{args: e.Args, outer: closure{captures: e.Args[:len(sub.Captures)]}, rows: &rows}
	if sub.Timed {
		q.outer.now = e.Args[len(sub.Captures)]
	}
	var x *plan.Expr
	if sub.Kind == Some {
		x = e.Args[len(e.Args)-1]
	}
	switch {
	case rows.Grouped && len(rows.Keys) == 0:
		p.restateAggregate(q, sub, x)
	case sub.Kind == Exists:
		q.answer = plan.Conjoin(append(rows.limitTerms(), p.measureExistence(q, countAll)))
		rows.Outputs, rows.Distinct, rows.Order, rows.Limit = nil, false, nil, nil
	case sub.Kind == Scalar:
		q.columns = each(rows.Outputs, p.variableLike)
		least := NewAggregate(plan.Min, false, e.Type, q.columns[0])
		q.answer = p.measure(q, choose(test(plan.Equal, countAll, one), least, nullLike(e)))
	default:
		rows.Distinct = rows.Distinct && rows.Limit != nil
		q.columns = each(rows.Outputs, p.variableLike)
		p.restateSome(q, sub.Op, x, onlyTruth)
	}
	return q
}

// limitTerms returns the condition, if one is needed, that the LIMIT lets any row through.
func (s *Select) limitTerms() []*plan.Expr {
	if s.Limit == nil || s.Limit.Op == plan.Const && s.Limit.Value.Int() > 0 {
		return nil
	}
	return []*plan.Expr{test(plan.Greater, s.Limit, zero)}
}

func (p *Planner) restateSome(q *question, op plan.Op, x *plan.Expr, onlyTruth bool) {
	v := q.columns[0]
	against := func(f plan.Function) *plan.Expr { return test(op, x, p.measure(q, NewAggregate(f, false, v.Type, v))) }
	switch op {
	case plan.Equal:
		q.sought, q.answer = x, p.measureExistence(q, countIf(test(plan.Equal, v, x)))
	case plan.NotEqual:
		q.answer = test(plan.Or, against(plan.Min), against(plan.Max))
	case plan.Less, plan.LessEqual:
		q.answer = against(plan.Max)
	default:
		q.answer = against(plan.Min)
	}
	if !onlyTruth {
		hasNull := p.measure(q, test(plan.Greater, countIf(test(plan.IsNull, v)), zero))
		unknown := test(plan.Or, hasNull, test(plan.And, p.measureExistence(q, countAll), test(plan.IsNull, x)))
		q.answer = plan.NewCall(plan.Case, column.Bool, q.answer, yes, unknown, null(column.Bool), no)
	}
}

// restateAggregate takes a subquery with aggregates and no GROUP BY, which has one row at most.
// Its own aggregates are the measures, and its HAVING and select list move out to the answer.
func (p *Planner) restateAggregate(q *question, sub *Subquery, x *plan.Expr) {
	var arguments ExprSet
	var measured flow
	outside := func(e *plan.Expr) *plan.Expr {
		return e.Rewrite(func(part *plan.Expr) *plan.Expr {
			if !IsAggregate(part) {
				return q.outer.replace(part)
			}
			if !measured.has(part) {
				call := *part
				call.Args = plus(part.Args)
				for i, arg := range part.Args {
					if i == 0 || !IsFixed(arg) {
						if arguments.Add(arg) == len(q.columns) {
							q.columns = append(q.columns, p.variableLike(arg))
						}
						call.Args[i] = q.columns[arguments.Index(arg)]
					}
				}
				measured.bind(part, p.measure(q, &call))
			}
			return measured.eval(part)
		})
	}
	s := q.rows
	hasRow := plan.Conjoin(append(each(s.Having, outside), s.limitTerms()...))
	switch sub.Kind {
	case Exists:
		q.answer = choose(hasRow, yes, no)
	case Scalar:
		q.answer = choose(hasRow, outside(s.Outputs[0]), nullLike(s.Outputs[0]))
	case Some:
		q.answer = choose(hasRow, test(sub.Op, x, outside(s.Outputs[0])), no)
	}
	q.rows = &Select{Items: s.Items, From: s.From, Where: s.Where, Outputs: arguments.List}
}

// measure adds a measure to a question, and returns its name.
func (p *Planner) measure(q *question, value *plan.Expr) *plan.Expr {
	empty := value.Rewrite(func(part *plan.Expr) *plan.Expr {
		switch {
		case !IsAggregate(part):
			return nil
		case functionOf(part) == plan.Count:
			return zero
		}
		return nullLike(part)
	})
	name := p.variableLike(value)
	q.measures = append(q.measures, measure{name: name, value: value, empty: expr.Fold(empty)})
	return name
}

func (p *Planner) measureExistence(q *question, count *plan.Expr) *plan.Expr {
	name := p.measure(q, test(plan.Greater, count, zero))
	q.measures[len(q.measures)-1].exists = true
	return name
}
