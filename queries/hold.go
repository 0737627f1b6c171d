package queries

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// A boundHold is an alert or a throttle, checked.
type boundHold struct {
	by     []int
	period *plan.Expr
}

// holds checks the alert and the throttle of a query. At most one can suit it.
func (c *checker) holds(q *query) (held *boundHold) {
	if h := c.options.Alert; h != nil {
		held = &boundHold{c.holdKeys(h, q, "alert.by"), c.holdPeriod(h, "alert.for")}
		switch {
		case q.flawed:
		case q.IsStream:
			key := "key"
			if len(h.By) > 0 {
				key = strings.Join(h.By, ", ")
			}
			c.failOption("alert", 0, "this query gives a stream, whose rows never leave, so an alert could never resolve",
				"make it a relation with a window such as [PARTITION BY "+cql.Excerpt(key)+" ROWS 1], and no ISTREAM, DSTREAM or RSTREAM; or use throttle")
		case !h.HasBy:
			held.by = c.defaultKeys(q)
		}
	}
	if h := c.options.Throttle; h != nil {
		held = &boundHold{c.holdKeys(h, q, "throttle.by"), c.holdPeriod(h, "throttle.every")}
		switch {
		case !q.flawed && !q.IsStream:
			c.failOption("throttle", 0, "this query gives a relation, and a throttle works on a stream",
				"write ISTREAM around the select list to throttle its new rows, or use alert")
		case h.Period == "":
			c.failOption("throttle", 0, `a throttle needs "every"`, "write every: 10m")
		}
	}
	return held
}

// finish puts the options on the node that gives the results.
func (c *checker) finish(root *plan.Node, held *boundHold) {
	if root.Once = c.options.Once; held == nil {
		return
	}
	if hold := (&plan.Hold{By: held.by}); root.IsStream() {
		root.Throttle = hold
	} else {
		root.Alert = hold
	}
	for _, b := range root.Inputs {
		b.Select = append(slices.Clip(b.Select), held.period)
	}
}

func (c *checker) failOption(option string, entry int, message, hint string) {
	c.problems = append(c.problems, Problem{Message: message, Hint: hint, Option: option, Text: entry})
	c.errors++
}

func (c *checker) holdKeys(h *Hold, q *query, option string) (keys []int) {
	if q.flawed {
		return nil
	}
	var names []string
	for _, o := range q.outputs {
		names = append(names, o.name)
	}
	for entry, name := range h.By {
		if i := slices.IndexFunc(names, cql.Name{Text: name}.Matches); i >= 0 {
			keys = union(keys, []int{i})
		} else {
			c.failOption(option, entry, "the query has no output column "+quote(name), choose(name, names, "add it to the select list; the columns are"))
		}
	}
	return keys
}

// holdPeriod returns the Interval of `for` or `every`.
func (c *checker) holdPeriod(h *Hold, option string) *plan.Expr {
	_, word, _ := strings.Cut(option, ".")
	if i := c.paramIndex(h.Period); i >= 0 {
		x := c.adapt(c.param(&cql.Param{Index: i}), column.Interval)
		if x.Type != column.Interval {
			c.failOption(option, 0, quote(word)+" needs an interval, but the SQL makes "+cql.Excerpt(h.Period)+" "+article(x.Type), "use two parameters")
		}
		c.require(delayLength, x)
		return x.Expr
	}
	nanos, err := literal.ParseInterval([]byte(h.Period))
	if h.Period != "" && (err != nil || nanos < 0) {
		c.failOption(option, 0, quote(word)+" needs a length of time, not "+quote(h.Period), "write one such as 90s or 5m, or a :parameter")
	}
	return plan.NewConst(column.IntervalValue(nanos))
}

// defaultKeys returns the outputs that an alert is keyed by if it does not say: those of the GROUP BY, or of a PARTITION BY.
func (c *checker) defaultKeys(q *query) []int {
	const required = `this alert needs "by"`
	var keys []int
	selects := func(key *plan.Expr) bool {
		i := slices.IndexFunc(q.outputs, func(o output) bool { return o.Equals(key) })
		if i >= 0 {
			keys = union(keys, []int{i})
		}
		return i >= 0
	}
	s := q.sel
	if s != nil && s.body.Grouped {
		if slices.ContainsFunc(s.body.Keys, func(key *plan.Expr) bool { return key.Items() != 0 && !selects(key) }) {
			c.failOption("alert", 0, required+", since the query does not select all of its GROUP BY", "select those columns, or name others: by: [device]")
		}
		return keys
	}
	partitioned, whole := false, false
	for i := 0; s != nil && i < len(s.items); i++ {
		it, selected := s.items[i], 0
		for _, index := range it.partition {
			selected += int(column.BoolWord(selects(c.work.column(field{it, index}))))
		}
		partitioned, whole = partitioned || len(it.partition) > 0, whole || selected > 0 && selected == len(it.partition)
	}
	switch {
	case !partitioned:
		c.failOption("alert", 0, required+", since the query has no GROUP BY or PARTITION BY",
			"name the columns that tell one alert from another, as in by: [device]; by: [] makes one alert of all the rows")
	case !whole:
		c.failOption("alert", 0, required+", since the query does not select all of its PARTITION BY", "select those columns, or name others: by: [device]")
	}
	return keys
}
