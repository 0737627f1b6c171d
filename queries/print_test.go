package queries

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/plan"
)

var opNames = strings.Fields(`Const Column Param Now Position
	And Or Not IsNull IsTrue Equal NotEqual Less LessEqual Greater GreaterEqual Same In Like ILike RegexpLike
	StartsWith EndsWith Contains InCIDR Any Case Coalesce NullIf Least Greatest Cast ExactInt
	Add Subtract Multiply Divide Modulo Negate Abs Round Floor Ceil Sqrt Pow Ln Exp DistanceKm
	Lower Upper Length Trim Substr Replace Join Concat SplitPart RegexpExtract DateTrunc Extract JSONValue Element Cardinality`)

var operatorNames = []string{"Rows", "Changes", "IStream", "DStream", "Ticks"}

// A printer writes a plan as the scripts have it. Column 2 of item 0 is $0.name, or $0.2 if it has no name.
type printer struct {
	strings.Builder
	query *plan.Query
}

func printPlan(query *plan.Query) string {
	p := &printer{query: query}
	p.line(0, "gives %s", fieldList(query.Columns))
	if query.Plain {
		p.line(0, "plain")
	}
	p.node(0, query.Root)
	return p.String()
}

func fieldList(fields []column.Field) string {
	return joinEach(fields, func(f column.Field) string { return f.Name + " " + f.Type.String() })
}

func joinEach[T any](list []T, format func(T) string) string {
	texts := make([]string, len(list))
	for i, x := range list {
		texts[i] = format(x)
	}
	return strings.Join(texts, ", ")
}

func (p *printer) line(depth int, format string, args ...any) {
	fmt.Fprintf(&p.Builder, strings.Repeat("  ", depth)+format+"\n", args...)
}

func (p *printer) node(depth int, n *plan.Node) {
	for _, block := range n.Inputs {
		expr := func(e *plan.Expr) string { return p.expr(block, e) }
		p.line(depth, "%s(%s)", operatorNames[n.Operator], joinEach(block.Select, expr))
		for i, item := range block.Items {
			p.item(depth+1, block, i)
			if inner, ok := item.Source.(*plan.Node); ok {
				p.node(depth+2, inner)
			}
		}
		if block.Where != nil {
			p.line(depth+1, "where %s", expr(block.Where))
		}
	}
}

func (p *printer) item(depth int, block *plan.Block, i int) {
	item := block.Items[i]
	name, columns := declared(item.Source)
	words := []string{"$" + strconv.Itoa(i), name}
	if block.Driven && i == 0 {
		words = append(words, "drives")
	}
	if keys := item.Window.Partition; keys != nil {
		words = append(words, "by", joinEach(keys, func(key int) string { return columns[key].Name }))
	}
	if item.Window.Rows != nil {
		words = append(words, "rows", p.expr(block, item.Window.Rows))
	}
	if item.Window.Range != nil {
		words = append(words, "range", p.expr(block, item.Window.Range))
	}
	if item.Outer {
		words = append(words, "outer on", p.expr(block, item.On))
	}
	p.line(depth, "%s", strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " "))
}

func declared(source plan.Source) (string, []column.Field) {
	switch source := source.(type) {
	case *plan.Stream:
		return source.Name, source.Columns
	case *plan.Table:
		return source.Name, source.Columns
	}
	return "", nil
}

func (p *printer) expr(block *plan.Block, e *plan.Expr) string {
	name := opNames[e.Op]
	switch e.Op {
	case plan.Const:
		return printValue(e.Value)
	case plan.Param:
		return ":" + p.query.Params[e.Index].Name
	case plan.Column:
		if _, columns := declared(block.Items[e.Item].Source); columns != nil {
			return fmt.Sprintf("$%d.%s", e.Item, columns[e.Index].Name)
		}
		return fmt.Sprintf("$%d.%d", e.Item, e.Index)
	case plan.Cast:
		name = e.Type.String()
	case plan.Any:
		name += opNames[e.Index]
	}
	return name + "(" + joinEach(e.Args, func(arg *plan.Expr) string { return p.expr(block, arg) }) + ")"
}

func printValue(v column.Value) string {
	vector := column.Vector{Type: v.Type}
	vector.AppendValue(v)
	text := string(literal.AppendText(nil, &vector, 0))
	switch {
	case v.Null:
		return "null:" + v.Type.String()
	case v.Type == column.String:
		return "'" + text + "'"
	case v.Type == column.Interval:
		return literal.FormatDuration(v.Int())
	case v.Type == column.Double && !strings.ContainsAny(text, ".e"):
		return text + ".0"
	}
	return text
}

// printProblem shows a problem's span as the text that it covers.
func printProblem(sql string, p Problem) string {
	kind := "error"
	if p.Warning {
		kind = "warning"
	}
	return fmt.Sprintf("%s at %d «%s»: %s\n  %s\n", kind, p.Offset, sql[p.Offset:p.End], p.Message, p.Hint)
}
