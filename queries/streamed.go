package queries

import (
	"slices"

	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// streamed puts a stream operator around a query, which becomes a relation.
func (c *checker) streamed(operator cql.StreamOperator, keyword cql.Span, inner *query) *query {
	if operator == cql.RStream && inner.overTime {
		return inner
	}
	s, wanted := &logical.Streamed{Operator: plan.Rows, Query: &inner.Query}, allRows
	switch operator {
	case cql.IStream:
		s.Operator, wanted = plan.IStream, additions
	case cql.DStream:
		s.Operator, wanted = plan.DStream, removals
	}
	c.settle(inner, false, wanted)
	if operator == cql.RStream {
		var slides logical.ExprSet
		for _, w := range inner.uses.slides {
			slides.Add(w.Slide)
		}
		s.Slides, s.Triggers = slides.List, inner.uses.named
	} else {
		c.refuseInstants(inner.uses.instants)
	}
	if operator == cql.RStream && len(inner.uses.named) == 0 && c.errors == 0 {
		c.fail(keyword, "this RSTREAM reads no stream or table, so it would never be due", "add FROM and a stream or a table")
	}
	if inner.uses.correlated {
		c.fail(keyword, c.text(keyword)+" makes a stream, which cannot use the columns of an outer query",
			"move the condition that uses them out of it")
	}
	return &query{
		Query: logical.Query{Streamed: s, IsStream: true}, outputs: inner.passedOn(), flawed: inner.flawed,
		uses:     uses{named: inner.uses.named, slides: inner.uses.slides, arrival: inner.uses.arrival},
		periodic: len(inner.uses.slides) > 0,
	}
}

// periodWindow gives a bare stream the window that OVER TIME stands for.
func (b *binder) periodWindow(it *item, period *cql.Period) {
	length := b.span(period.Length, "TIME", periodLength)
	it.windowed, it.Window = true, plan.Window{Slide: length, Periodic: it.periodic}
	if it.inPeriod = true; !period.Trigger {
		it.Window.Range = length
	}
	b.measuresTime(it, period.Span)
}

// overTime finishes TimeBase's OVER TIME, which is RSTREAM less the periods in which no row passed WHERE.
//
// A tumbling window is empty in those, so only the one row of an aggregate with no keys has to go. A TRIGGER's window
// keeps its rows, so the query gains a condition: EXISTS (the same FROM and WHERE, over tumbling windows).
func (b *binder) overTime() *query {
	s, period := b.sel, b.sel.syntax.Period
	switch {
	case s.doubtful:
	case !slices.ContainsFunc(s.items, func(it *item) bool { return it.inPeriod }):
		b.fail(period.Span, b.text(period.Span)+" needs a stream with no window", "remove the window, or write RSTREAM with a SLIDE window")
	case period.Every:
	case !period.Trigger:
		s.body.SkipEmpty = true
	default:
		recent := &logical.Select{Items: slices.Clone(s.body.Items), From: s.body.From, Where: slices.Clip(s.body.Where)}
		for _, it := range s.items {
			if w := &recent.Items[it.slot].Window; it.inPeriod {
				w.Range = w.Slide
			}
		}
		passed := b.planner.NewSubquery(&logical.Subquery{Kind: logical.Exists, Select: recent, Timed: s.timedRows})
		if s.body.Grouped {
			s.body.Having = append(s.body.Having, passed)
		} else {
			s.body.Where = append(recent.Where, passed)
		}
	}
	q := b.streamed(cql.RStream, period.Span, &s.query)
	q.overTime = true
	return q
}
