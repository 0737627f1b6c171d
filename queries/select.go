package queries

import (
	"slices"

	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// A selection is what the checker knows about one SELECT.
type selection struct {
	query
	setting
	body   logical.Select
	syntax *cql.Select

	items      []*item // as written
	driver     *item   // the bare stream, if there is exactly one
	doubtful   bool    // an error hides whether there is
	outerJoins []outerJoin
	tookWhere  bool      // a bare OUTER JOIN has made the WHERE its condition
	rowWords   []rowWord // what has a meaning only row by row
	summed     []operand // the HAVING and the ORDER BY, which like the outputs come after any grouping

	unknownKeys    bool // an error hides some of the GROUP BY
	keepsValues    bool // an aggregate needs every value
	hasSubquery    bool // in an expression
	subqueryInRows bool // in ON or WHERE
	timedRows      bool // those use now()

	room struct { // for the first item, which is most often the only one
		items   [1]*item
		planned [1]logical.Item
	}
}

// A rowWord is a part of a query that speaks of the driving row.
type rowWord struct {
	at   cql.Span
	hint string
}

func (c *checker) newSelection(syntax *cql.Select, in setting) *binder {
	s, b := c.work.selections.take(), c.work.binders.take()
	s.setting, s.syntax, s.sel, s.Select = in, syntax, s, &s.body
	s.items, s.body.Items = s.room.items[:0], s.room.planned[:0]
	b.checker, b.sel = c, s
	return b
}

// selectQuery binds a SELECT, and the ORDER BY and LIMIT in top, which may be nil.
func (c *checker) selectQuery(syntax *cql.Select, top *cql.Top, in setting) *query {
	b := c.newSelection(syntax, in)
	s := b.sel
	if !b.findItems() {
		s.doubtful, s.flawed = true, true
		return &s.query
	}
	b.joinAll()
	if syntax.Where != nil && !s.tookWhere {
		b.clause = "WHERE"
		s.body.Where = conjuncts(s.body.Where, b.condition(syntax.Where, "WHERE"))
	}
	b.clause, s.subqueryInRows, s.timedRows = "", s.hasSubquery, len(s.uses.instants) > 0
	s.setOutputs(b.outputs(syntax.Outputs))
	b.groupBy(syntax.GroupBy)
	if syntax.Having != nil {
		having := b.condition(syntax.Having.List[0], "HAVING")
		s.body.Grouped, s.body.Having, s.summed = true, having.Conjuncts(nil), append(s.summed, having)
	}
	if s.body.Distinct = syntax.Distinct.Written(); s.body.Distinct {
		c.needComparable(s.outputs, "DISTINCT")
	}
	b.top(top)
	// What follows from an earlier error is invalid with no error of its own.
	s.flawed = s.doubtful || b.frame.isDoubtful() || slices.Contains(s.body.Outputs, nil)
	if syntax.Period != nil {
		return b.overTime()
	}
	return &s.query
}

// conjuncts appends the terms of a condition. Those of a chain are flat already, and need no copy if they are the first.
func conjuncts(terms []*plan.Expr, x operand) []*plan.Expr {
	if terms == nil && x.valid() && x.Op == plan.And {
		return slices.Clip(x.Args)
	}
	return x.Conjuncts(terms)
}

// selectAll returns SELECT * FROM (inner), with the ORDER BY and LIMIT in top, which may be nil.
func (c *checker) selectAll(inner *query, top *cql.Top, in setting) *query {
	b := c.newSelection(&cql.Select{Span: inner.span}, in)
	if inner.Streamed == nil {
		wanted := summary
		if top != nil {
			wanted = allRows
		}
		c.settle(inner, false, wanted)
	}
	it := &item{syntax: &cql.Item{Span: inner.span}}
	b.readQuery(it, inner)
	b.sel.add(it)
	b.sel.findDriver()
	b.sel.body.From, b.frame = &logical.Join{}, b.work.frameOf(it)
	b.frame.outer = in.outerFrame()
	outputs := inner.passedOn()
	for i := range outputs {
		outputs[i].item = nil
	}
	b.sel.setOutputs(outputs)
	b.top(top)
	b.sel.span, b.sel.flawed = inner.span, inner.flawed
	return &b.sel.query
}

func (s *selection) setOutputs(outputs []output) {
	s.outputs, s.body.Outputs = outputs, make([]*plan.Expr, len(outputs))
	for i, o := range outputs {
		s.body.Outputs[i] = o.Expr
	}
}

// mayBeDriven reports whether s has one bare stream, and no clause that would sum up all of that stream's rows.
func (s *selection) mayBeDriven() bool {
	sumsUp := s.body.Grouped || s.body.Distinct || s.body.Limit != nil
	isMoreThanTable := func(it *item) bool {
		_, isTable := it.Source.(*plan.Table)
		return it != s.driver && !isTable
	}
	return s.doubtful || s.driver != nil && !s.uses.bare && !s.uses.correlated && (!sumsUp || slices.ContainsFunc(s.items, isMoreThanTable))
}

func (c *checker) settleSelect(q *query, wanted demand) {
	s := q.sel
	switch {
	case s.doubtful:
		s.uses.instants = nil
		return
	case q.IsStream:
		s.body.Driven, s.body.Driver, q.periodic = true, s.driver.slot, s.driver.periodic
		c.checkDriver(s)
		c.giveRowInstants(s)
	default:
		s.uses.bare = s.uses.bare || slices.ContainsFunc(s.items, (*item).isBare)
		q.periodic = len(s.uses.slides) > 0
		for _, word := range s.rowWords {
			c.fail(word.at, c.text(word.at)+" works only in a row-by-row query", word.hint)
		}
	}
	c.checkGrouping(s)
	c.warnOfGrowth(s, wanted)
}

// checkDriver refuses a driving stream on a side of a join that may be padded.
func (c *checker) checkDriver(s *selection) {
	for _, j := range s.outerJoins {
		if j.Right.Items()>>s.driver.slot&1 == 1 || j.Kind == logical.FullJoin && j.Items()>>s.driver.slot&1 == 1 {
			name, hint := s.driver.name, "give it a window, or write LEFT JOIN with "+spell(s.driver.name)+" on the left"
			if j.syntax.Kind != cql.RightJoin && j.Kind == logical.LeftJoin {
				hint = "put " + spell(name) + " on the left, or write JOIN"
			}
			c.fail(s.driver.syntax.Span, quote(name)+" has no window, so it drives the query and cannot be the optional side of a "+
				c.text(j.syntax.Keyword), hint)
			return
		}
	}
}
