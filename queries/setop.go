package queries

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

var setOperators = map[cql.SetOperator]logical.SetOperator{
	cql.Union: logical.Union, cql.Except: logical.Except, cql.Intersect: logical.Intersect,
}

// setOperation binds UNION, EXCEPT or INTERSECT. The columns take their names from the first arm.
func (c *checker) setOperation(syntax *cql.SetOperation, in setting) *query {
	set, user := &logical.Set{Operator: setOperators[syntax.Operator]}, string(syntax.Operator)
	switch {
	case !syntax.Keyword.Written():
		set.Operator, user = logical.UnionAll, "INTO"
	case syntax.All && syntax.Operator == cql.Union:
		set.Operator, user = logical.UnionAll, "UNION ALL"
	case syntax.All:
		c.fail(syntax.Keyword, user+" ALL is not part of the language", "remove ALL for distinct rows, or write [NOT] EXISTS to keep duplicates")
	}
	q := &query{Query: logical.Query{Set: set}}
	for _, entry := range syntax.Arms {
		arm := c.query(entry, in)
		q.arms, set.Arms = append(q.arms, arm), append(set.Arms, &arm.Query)
		if first := q.arms[0]; !arm.flawed && !first.flawed && len(arm.outputs) != len(first.outputs) {
			c.fail(arm.span, fmt.Sprintf("%s needs as many columns in each query, but the first has %d and this has %d",
				user, len(first.outputs), len(arm.outputs)), "add or remove columns; NULL fits any type")
			arm.flawed = true
		}
		if user == "INTO" && !arm.mayBeStream() {
			c.fail(arm.span, "this query gives a relation, so it cannot be merged with the others INTO "+quote(c.name),
				"write ISTREAM around its select list, or give it a name of its own")
		}
		q.flawed = q.flawed || arm.flawed
	}
	if q.flawed {
		return q
	}
	for i, first := range q.arms[0].outputs {
		t := c.unifyColumn(q.arms, i, user)
		set.Types, q.outputs = append(set.Types, t), append(q.outputs, output{operand: operand{plan.NewColumn(0, i, t), first.at}, name: first.name})
	}
	if set.Operator != logical.UnionAll {
		c.needComparable(q.outputs, user)
	}
	return q
}

// unifyColumn returns the common type of one column of some arms, and gives it to those that had none.
func (c *checker) unifyColumn(arms []*query, i int, user string) column.Type {
	xs := make([]operand, len(arms))
	for k, arm := range arms {
		xs[k] = arm.outputs[i].operand
	}
	t, ok := c.unify(xs, c.unlike(user))
	if !ok || t == column.Unknown {
		return column.String
	}
	for k, arm := range arms {
		arm.setOutput(i, xs[k])
	}
	return t
}

// needComparable refuses json among columns whose equal values must be found.
func (c *checker) needComparable(outputs []output, user string) {
	for _, o := range outputs {
		c.comparable(o.operand, user)
	}
}

func (c *checker) comparable(x operand, user string) operand {
	if x.valid() && !canCompare(x.Type, x.Type) {
		return c.fail(x.at, user+" cannot compare "+c.text(x.at)+", which is "+article(x.Type), "use what json_value takes out of it, or cast it to string")
	}
	return x
}
