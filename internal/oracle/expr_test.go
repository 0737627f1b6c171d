package oracle

import (
	"cmp"
	"fmt"
	"strings"
)

// An expr is a scalar expression. String gives its SQL.
type expr interface {
	fmt.Stringer
	eval(m *moment, t *tuple) value
}

// A tuple binds FROM items to rows. The nil tuple binds none.
type tuple struct {
	alias string
	*event
	rest *tuple
}

func (t *tuple) onto(rest *tuple) *tuple {
	if t == nil {
		return rest
	}
	return &tuple{t.alias, t.event, t.rest.onto(rest)}
}

// find returns the part of a tuple that begins with an item, or nil.
func (t *tuple) find(alias string) *tuple {
	for t != nil && t.alias != alias {
		t = t.rest
	}
	return t
}

type literal struct{ value value }

func (e literal) eval(*moment, *tuple) value { return e.value }

func (e literal) String() string {
	if text, ok := e.value.(string); ok {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return show(e.value)
}

type param string

func (e param) eval(m *moment, _ *tuple) value { return m.params[e] }
func (e param) String() string                 { return ":" + string(e) }

// A field is a column of a FROM item. It is NULL where an outer join has left the item unbound.
type field struct {
	alias  string
	column int
}

func (e field) String() string { return e.alias + "." + columns[e.column].name }

func (e field) eval(m *moment, t *tuple) value {
	if t = cmp.Or(t.find(e.alias), m.outer.find(e.alias)); t == nil {
		return nil
	}
	return t.row[e.column]
}

type now struct{}

func (now) eval(m *moment, _ *tuple) value { return m.at }
func (now) String() string                 { return "now()" }

// A call is any operator or function. Its format has a %v for each argument.
type call struct {
	format string
	args   []expr
	apply  func(args []value) value
}

func (e call) String() string {
	args := make([]any, len(e.args))
	for i, arg := range e.args {
		args[i] = arg
	}
	return fmt.Sprintf(e.format, args...)
}

func (e call) eval(m *moment, t *tuple) value { return e.apply(evalAll(e.args, m, t)) }

func evalAll(list []expr, m *moment, t *tuple) row {
	values := make(row, len(list))
	for i, e := range list {
		values[i] = e.eval(m, t)
	}
	return values
}

// A shorthand is written one way, and defined by a longer expression.
type shorthand struct {
	expr
	text string
}

func (e shorthand) String() string { return e.text }

// clause returns a part of a text that may be absent.
func clause(isThere bool, format string, args ...any) string {
	if !isThere {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// holds reports whether a condition is true. No condition at all is.
func holds(condition expr, m *moment, t *tuple) bool {
	return condition == nil || condition.eval(m, t) == true
}
