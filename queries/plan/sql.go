package plan

import (
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
)

// How tightly an operator binds.
const (
	bindsOr = iota
	bindsAnd
	bindsNot
	bindsComparison
	bindsJoin
	bindsSum
	bindsProduct
	bindsSign
	bindsAtom
)

var infixes = map[Op]struct {
	text  string
	binds int
}{
	Or: {"OR", bindsOr}, And: {"AND", bindsAnd}, Join: {"||", bindsJoin}, Add: {"+", bindsSum}, Subtract: {"-", bindsSum},
	Multiply: {"*", bindsProduct}, Divide: {"/", bindsProduct}, Modulo: {"%", bindsProduct},
	Equal: {"=", bindsComparison}, NotEqual: {"<>", bindsComparison}, Same: {"IS NOT DISTINCT FROM", bindsComparison},
	Less: {"<", bindsComparison}, LessEqual: {"<=", bindsComparison},
	Greater: {">", bindsComparison}, GreaterEqual: {">=", bindsComparison},
}

var functionNames = map[Op]string{
	Now: "now", RegexpLike: "regexp_like", StartsWith: "starts_with", EndsWith: "ends_with", Contains: "contains", InCIDR: "in_cidr",
	Coalesce: "coalesce", NullIf: "nullif", Least: "least", Greatest: "greatest", Abs: "abs", Round: "round", Floor: "floor",
	Ceil: "ceil", Sqrt: "sqrt", Pow: "pow", Ln: "ln", Exp: "exp", DistanceKm: "distance_km", Lower: "lower", Upper: "upper",
	Length: "length", Trim: "trim", Substr: "substr", Replace: "replace", Concat: "concat", SplitPart: "split_part",
	RegexpExtract: "regexp_extract", DateTrunc: "date_trunc", JSONValue: "json_value", Cardinality: "cardinality",
	PartitionOf: "partition_of",
}

// listed is how many members of an IN list are written out.
const listed = 8

// SQL writes e for people to read. It leaves out the conversions that the checker adds between numbers, and the end of
// a long IN list. name gives the text of each Column, Position and Param.
func (e *Expr) SQL(name func(leaf *Expr) string) string { return printer(name).within(e, bindsOr) }

type printer func(leaf *Expr) string

// within writes e, in parentheses if it binds less tightly than its place asks.
func (p printer) within(e *Expr, place int) string {
	text, binds := p.write(e)
	if binds < place {
		return "(" + text + ")"
	}
	return text
}

func (p printer) list(args []*Expr, separator string, place int) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = p.within(arg, place)
	}
	return strings.Join(texts, separator)
}

func (p printer) write(e *Expr) (text string, binds int) {
	if op, ok := infixes[e.Op]; ok {
		first := op.binds
		if first == bindsComparison {
			first++
		}
		between := " " + op.text + " "
		return p.within(e.Args[0], first) + between + p.list(e.Args[1:], between, op.binds+1), op.binds
	}
	if text, ok := p.predicate(e, ""); ok {
		return text, bindsComparison
	}
	switch e.Op {
	case Const:
		if text = ValueSQL(e.Value); text[0] == '-' {
			return text, bindsSign
		}
		return text, bindsAtom
	case Column, Position, Param:
		return p(e), bindsAtom
	case Not:
		if text, ok := p.predicate(e.Args[0], "NOT "); ok {
			return text, bindsComparison
		}
		return "NOT " + p.within(e.Args[0], bindsNot), bindsNot
	case Negate:
		return "-" + p.within(e.Args[0], bindsAtom), bindsSign
	case Any:
		return p.within(e.Args[0], bindsJoin) + " " + infixes[Op(e.Index)].text + " ANY(" + p.within(e.Args[1], bindsOr) + ")", bindsComparison
	case Cast, ExactInt:
		if e.Op == ExactInt || e.Type == column.Double && e.Args[0].Type == column.Int {
			return p.write(e.Args[0])
		}
		return "CAST(" + p.within(e.Args[0], bindsOr) + " AS " + e.Type.String() + ")", bindsAtom
	case Case:
		return p.choice(e.Args), bindsAtom
	case Extract:
		return "extract(" + e.Args[0].Value.Text + " FROM " + p.list(e.Args[1:], " AT TIME ZONE ", bindsJoin) + ")", bindsAtom
	case Element:
		return p.within(e.Args[0], bindsAtom) + "[" + p.within(e.Args[1], bindsOr) + "]", bindsAtom
	default:
		return functionNames[e.Op] + "(" + p.list(e.Args, ", ", bindsOr) + ")", bindsAtom
	}
}

// predicate writes those that have a place for NOT inside them.
func (p printer) predicate(e *Expr, not string) (text string, ok bool) {
	switch e.Op {
	case IsNull:
		text = "IS " + not + "NULL"
	case IsTrue:
		text = "IS " + not + "TRUE"
	case Like:
		text = not + "LIKE " + p.list(e.Args[1:], " ESCAPE ", bindsJoin)
	case ILike:
		text = not + "ILIKE " + p.list(e.Args[1:], " ESCAPE ", bindsJoin)
	case In:
		members, end := e.Args[1:], ")"
		if len(members) > listed {
			members, end = members[:listed], ", …)"
		}
		text = not + "IN (" + p.list(members, ", ", bindsOr) + end
	default:
		return "", false
	}
	return p.within(e.Args[0], bindsJoin) + " " + text, true
}

func (p printer) choice(args []*Expr) string {
	var text strings.Builder
	for text.WriteString("CASE"); len(args) > 1; args = args[2:] {
		text.WriteString(" WHEN " + p.list(args[:2], " THEN ", bindsOr))
	}
	if otherwise := args[0]; otherwise.Op != Const || !otherwise.Value.Null {
		text.WriteString(" ELSE " + p.within(otherwise, bindsOr))
	}
	return text.String() + " END"
}

// ValueSQL writes a value as a query would have it.
func ValueSQL(v column.Value) string {
	switch {
	case v.Null:
		return "NULL"
	case v.Type == column.Interval:
		return literal.FormatDuration(v.Int())
	}
	one := column.NewBatch(v.Type)
	one.AppendValues(v)
	text := string(literal.AppendText(nil, &one.Columns[0], 0))
	if v.Type.HasBytes() || v.Type == column.Timestamp {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return text
}
