package oracle

import (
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
	row   row
	rest  *tuple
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

func (e field) eval(_ *moment, t *tuple) value {
	for ; t != nil; t = t.rest {
		if t.alias == e.alias {
			return t.row[e.column]
		}
	}
	return nil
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

func (e call) eval(m *moment, t *tuple) value {
	args := make([]value, len(e.args))
	for i, arg := range e.args {
		args[i] = arg.eval(m, t)
	}
	return e.apply(args)
}

// A shorthand is written one way, and defined by a longer expression.
type shorthand struct {
	expr
	text string
}

func (e shorthand) String() string { return e.text }

// holds reports whether a condition is true. No condition at all is.
func holds(condition expr, m *moment, t *tuple) bool {
	return condition == nil || condition.eval(m, t) == true
}
