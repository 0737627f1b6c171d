package queries

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// groupBy binds a GROUP BY, which may be nil. A name there is a column if there is one, and else an output.
func (b *binder) groupBy(clause *cql.Clause) {
	if clause == nil {
		return
	}
	s, inner := b.sel, *b
	s.body.Grouped, inner.clause = true, "GROUP BY"
	for _, e := range clause.List {
		ref, isRef := e.(*cql.Ref)
		key, isOutput := b.outputFor(e, "GROUP BY", !isRef || len(b.frame.find(nil, ref.Parts)) == 0)
		if !isOutput {
			key = orString(inner.bind(e))
		} else if key.valid() && logical.HasAggregate(key.Expr) {
			key = b.fail(e.Place(), "GROUP BY cannot use the output "+b.text(e.Place())+", which has an aggregate", "group by the other outputs")
		}
		if key = b.comparable(key, "GROUP BY"); key.valid() {
			s.body.Keys = append(s.body.Keys, key.Expr)
		} else {
			s.unknownKeys = true
		}
	}
}

// outputFor returns the output that e stands for, if it is a number or, with byName, an output's name.
func (b *binder) outputFor(e cql.Expr, user string, byName bool) (x operand, isOutput bool) {
	s, i := b.sel, -1
	switch e := e.(type) {
	case *cql.Literal:
		if e.Kind != cql.Number {
			break
		}
		n, err := strconv.Atoi(e.Text)
		if i = n - 1; err != nil || n < 1 || n > len(s.outputs) {
			if b.errors == 0 { // or else the output may only be missing
				b.fail(e.Span, fmt.Sprintf("%s %s names no output; the select list has %d", user, b.text(e.Span), len(s.outputs)),
					"count the outputs from 1, or write the name of one")
			}
			return operand{}, true
		}
	case *cql.Ref:
		if byName && len(e.Parts) == 1 {
			i = slices.IndexFunc(s.outputs, func(o output) bool { return e.Parts[0].Matches(o.name) })
		}
	}
	if i < 0 {
		return operand{}, false
	}
	s.setOutput(i, orString(s.outputs[i].operand))
	if !b.repeat(e.Place(), s.outputs[i].size) {
		return operand{}, true
	}
	return operand{s.outputs[i].Expr, e.Place()}, true
}

// A mention is a place where a select list, a HAVING or an ORDER BY reads a column outside any aggregate.
type mention struct {
	owner *selection
	value *plan.Expr
	at    cql.Span
}

// checkGrouping refuses what may differ between the rows of a group. The driving row's columns cannot.
func (c *checker) checkGrouping(s *selection) {
	if !s.body.Grouped || s.unknownKeys {
		return
	}
	var keys logical.ExprSet
	for _, key := range s.body.Keys {
		keys.Add(key)
	}
	var allowed uint16
	if s.body.Driven {
		allowed = 1 << s.body.Driver
	}
	var loose func(e *plan.Expr) *plan.Expr
	loose = func(e *plan.Expr) (found *plan.Expr) {
		if logical.IsAggregate(e) || keys.Index(e) >= 0 {
			return nil
		}
		if len(e.Args) == 0 && e.Items()&^allowed != 0 {
			return e
		}
		for i := 0; i < len(e.Args) && found == nil; i++ {
			found = loose(e.Args[i])
		}
		return found
	}
	check := func(x operand) {
		if !x.valid() || c.isMuted() {
			return
		}
		if part := loose(x.Expr); part != nil {
			c.ungrouped(s, x, part)
		}
	}
	for _, o := range s.outputs {
		check(operand{o.Expr, o.written})
	}
	for _, x := range s.summed {
		check(x)
	}
}

func (c *checker) ungrouped(s *selection, x operand, part *plan.Expr) {
	for _, m := range c.work.mentions {
		if m.owner == s && m.at.Offset >= x.at.Offset && m.at.End <= x.at.End && m.value.Equals(part) {
			x.at = m.at
			break
		}
	}
	name := c.text(x.at)
	if part.Op == plan.Column && name[len(name)-1] == '*' {
		name = spell(s.items[part.Item].columns[part.Index].Name)
	}
	c.fail(x.at, name+" may differ within a group", "add it to GROUP BY, or put it in an aggregate such as last("+name+")")
}
