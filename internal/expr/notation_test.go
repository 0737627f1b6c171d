package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/plan"
)

// Tests write expressions as calls, with no conversions but those written:
//
//	add(1, 2)   1.0   true   'it''s'   timestamp'2026-01-01'   int[]'[1, null]'   null   null:int
//
// A colon and a word after a name give a cast its type, cast:int(…), and any its comparison, any:less(…).

// opNames are in the order of the Ops from And on.
var opNames = strings.Fields(`
	and or not is_null is_true equal not_equal less less_equal greater greater_equal same in
	like ilike regexp_like starts_with ends_with contains in_cidr any
	case coalesce nullif least greatest cast exact_int
	add subtract multiply divide modulo negate abs round floor ceil sqrt pow ln exp distance_km
	lower upper length trim substr replace join concat split_part regexp_extract
	date_trunc extract json_value element cardinality`)

func opNamed(name string) plan.Op {
	i := slices.Index(opNames, name)
	if i < 0 {
		panic("no operation named " + name)
	}
	return plan.And + plan.Op(i)
}

func typeNamed(name string) column.Type {
	if elem, ok := strings.CutSuffix(name, "[]"); ok {
		return column.ArrayOf(typeNamed(elem))
	}
	for t := column.Int; t <= column.JSON; t++ {
		if t.String() == name {
			return t
		}
	}
	return column.Unknown
}

func parse(text string) *plan.Expr {
	e, rest := cutExpr(text)
	if rest != "" {
		panic("text after the expression: " + text)
	}
	return e
}

func cutExpr(text string) (_ *plan.Expr, rest string) {
	text = strings.TrimSpace(text)
	end := strings.IndexAny(text+",", "(),'")
	name, detail, _ := strings.Cut(text[:end], ":")
	switch rest = text[end:]; {
	case strings.HasPrefix(rest, "("):
		var args []*plan.Expr
		for rest[0] != ')' {
			var arg *plan.Expr
			arg, rest = cutExpr(rest[1:])
			args = append(args, arg)
		}
		return newCall(opNamed(name), detail, args), rest[1:]
	case strings.HasPrefix(rest, "'"):
		var parts []string
		for strings.HasPrefix(rest, "'") {
			var part string
			part, rest, _ = strings.Cut(rest[1:], "'")
			parts = append(parts, part)
		}
		if name == "" {
			name = "string"
		}
		return newConst(typeNamed(name), strings.Join(parts, "'")), rest
	case name == "null":
		return plan.NewConst(column.Null(typeNamed(detail))), rest
	case name == "true" || name == "false":
		return newConst(column.Bool, name), rest
	case strings.ContainsAny(name, ".e"):
		return newConst(column.Double, name), rest
	}
	return newConst(column.Int, name), rest
}

func newConst(t column.Type, text string) *plan.Expr {
	v, err := literal.Parse(t, []byte(text))
	if err != nil {
		panic(fmt.Sprintf("%s %q: %v", t, text, err))
	}
	return plan.NewConst(v)
}

// newCall gives a call the type that the checker would.
func newCall(op plan.Op, detail string, args []*plan.Expr) *plan.Expr {
	e := plan.NewCall(op, args[0].Type, args...)
	switch {
	case op == plan.Any:
		e.Type, e.Index = column.Bool, int(opNamed(detail))
	case op < plan.Any:
		e.Type = column.Bool
	case op == plan.Cast:
		e.Type = typeNamed(detail)
	case op == plan.Case || op == plan.DateTrunc:
		e.Type = args[1].Type
	case op == plan.ExactInt || op == plan.Length || op == plan.Cardinality:
		e.Type = column.Int
	case op == plan.Subtract && args[1].Type == column.Timestamp:
		e.Type = column.Interval
	case op == plan.Extract:
		e.Type = plan.ExtractType(args[0].Value.Text)
	case op == plan.JSONValue:
		e.Type = column.String
	case op == plan.Element:
		e.Type = e.Type.Elem()
	}
	return e
}

func show(e *plan.Expr) string {
	switch e.Op {
	case plan.Const:
		return showValue(e.Value)
	case plan.Column, plan.Param, plan.Now:
		return fmt.Sprintf("$%d.%d.%d:%s", e.Op, e.Item, e.Index, e.Type)
	}
	var args []string
	for _, arg := range e.Args {
		args = append(args, show(arg))
	}
	return opNames[e.Op-plan.And] + "(" + strings.Join(args, ", ") + ")"
}

func showValue(x column.Value) string {
	if x.Null {
		return "null:" + x.Type.String()
	}
	v := column.Vector{Type: x.Type}
	v.AppendValue(x)
	return fmt.Sprintf("%s'%.100s'", x.Type, literal.AppendText(nil, &v, 0))
}

// run evaluates e, and returns its values after checking the invariants of a vector.
func run(t testing.TB, e *plan.Expr, in *Input, s *Scratch) []column.Value {
	t.Helper()
	defer s.Release(s.Mark())
	v := Compile(e).Eval(in, s)
	if v.Type != e.Type || v.Len() != in.Len || len(v.Nulls) != 0 && len(v.Nulls) != in.Len {
		t.Fatalf("%s: got %d words and %d nulls of %s, for %d rows", show(e), v.Len(), len(v.Nulls), v.Type, in.Len)
	}
	values := make([]column.Value, in.Len)
	for i, word := range v.Words {
		proper, isFinite := finite(asDouble(word))
		if v.IsNull(i) && word != 0 || v.Type == column.Bool && word > 1 ||
			v.Type == column.Double && (!isFinite || word != proper) {
			t.Fatalf("%s: row %d has the word %#x", show(e), i, word)
		}
		values[i] = v.Value(i)
	}
	return values
}

// valueOf evaluates an expression of constants.
func valueOf(t testing.TB, e *plan.Expr) column.Value {
	t.Helper()
	return run(t, e, &Input{Len: 1}, new(Scratch))[0]
}
