package oracle

import (
	"fmt"
	"slices"
)

// A subquery is a relation in an expression. Its format has a %v for x, if there is one, and for the relation.
type subquery struct {
	format string
	x      expr
	body   relation
	apply  func(x value, rows []row) value
}

func (e subquery) String() string {
	if e.x == nil {
		return fmt.Sprintf(e.format, e.body)
	}
	return fmt.Sprintf(e.format, e.x, e.body)
}

func (e subquery) eval(m *moment, t *tuple) value {
	inner := *m
	inner.outer = t.onto(m.outer)
	if e.x == nil {
		return e.apply(nil, e.body.rows(&inner))
	}
	return e.apply(e.x.eval(m, t), e.body.rows(&inner))
}

func exists(body relation) expr {
	return subquery{"EXISTS (%v)", nil, body, func(_ value, rows []row) value { return len(rows) > 0 }}
}

// scalar is NULL for several rows, since no expression fails.
func scalar(body relation) expr {
	return subquery{"(%v)", nil, body, func(_ value, rows []row) value {
		if len(rows) != 1 {
			return nil
		}
		return rows[0][0]
	}}
}

func among(x expr, body relation) expr {
	return subquery{"(%v IN (%v))", x, body, func(x value, rows []row) value {
		switch {
		case x != nil && slices.ContainsFunc(rows, func(r row) bool { return order(x, r[0]) == 0 }):
			return true
		case slices.ContainsFunc(rows, func(r row) bool { return x == nil || r[0] == nil }):
			return nil
		}
		return false
	}}
}

// previous is x in the row before an item's. Its expressions read that item alone.
type previous struct {
	item   *scan
	x      expr
	by     []expr
	within expr
}

func (e previous) String() string {
	return fmt.Sprintf("previous(%v%s%s)", e.x, clause(len(e.by) > 0, " BY %s", commas(e.by)), clause(e.within != nil, " WITHIN %v", e.within))
}

func (e previous) eval(m *moment, t *tuple) value {
	if t = t.find(e.item.alias); t == nil {
		return nil
	}
	events := m.stream(e.item)
	key, since := evalAll(e.by, m, t), events[t.position].at-m.duration(e.within, never)
	for _, earlier := range slices.Backward(events[:t.position]) {
		if earlier.at <= since {
			break
		}
		if other := (&tuple{alias: t.alias, event: earlier}); earlier.ordered > m.defined && slices.Equal(key, evalAll(e.by, m, other)) {
			return e.x.eval(m, other)
		}
	}
	return nil
}
