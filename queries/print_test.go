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

var (
	operatorNames = strings.Fields("Rows Changes IStream DStream Ticks Boundaries Group Top Previous Preceding")
	functionNames = strings.Fields("count sum avg min max first last median percentile variance stddev")
)

// A printer writes a plan as the scripts have it. Column 2 of item 0 is $0.name, or $0.2 if it has no name.
// An operator's settings follow its name in braces, where #2 is a column that its blocks select.
// A node that several items read is written out once, and marked @1 at each.
type printer struct {
	strings.Builder
	query   *plan.Query
	readers map[*plan.Node]int
	marks   map[*plan.Node]int
}

func printPlan(query *plan.Query) string {
	p := &printer{query: query, readers: map[*plan.Node]int{}, marks: map[*plan.Node]int{}}
	query.Root.Walk(func(b *plan.Block) {
		for _, item := range b.Items {
			if n, ok := item.Source.(*plan.Node); ok {
				p.readers[n]++
			}
		}
	})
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
	for k, block := range n.Inputs {
		expr := func(e *plan.Expr) string { return p.expr(block, e) }
		head := operatorNames[n.Operator]
		if k == 0 {
			head += p.settings(n)
		}
		p.line(depth, "%s(%s)", head, joinEach(block.Select, expr))
		for i, item := range block.Items {
			inner, isNode := item.Source.(*plan.Node)
			isNew := isNode && p.marks[inner] == 0
			if isNew && p.readers[inner] > 1 {
				p.marks[inner] = len(p.marks) + 1
			}
			if p.item(depth+1, block, i); isNew && inner.Name == "" {
				p.node(depth+2, inner)
			}
		}
		if block.Where != nil {
			p.line(depth+1, "where %s", expr(block.Where))
		}
		if block.Cause != nil {
			p.line(depth+1, "cause %s", expr(block.Cause))
		}
		if block.Origin != nil {
			p.line(depth+1, "origin %s", expr(block.Origin))
		}
	}
}

func (p *printer) settings(n *plan.Node) string {
	var words []string
	add := func(has bool, format string, args ...any) {
		if has {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	add(n.PerRow, "per row")
	add(n.Always, "always")
	add(n.Keys > 0, "keys %d", n.Keys)
	for _, a := range n.Aggregates {
		text := strings.Replace(fmt.Sprintf("#%d", a.Arg), "#-1", "*", 1)
		if a.Distinct {
			text = "distinct " + text
		}
		if a.Function == plan.First || a.Function == plan.Last || a.Function == plan.Percentile {
			text += fmt.Sprintf(" #%d", a.Extra)
		}
		add(true, "%s %s", functionNames[a.Function], text)
	}
	for _, sort := range n.Order {
		add(true, "%s%s", map[bool]string{false: "asc", true: "desc"}[sort.Descending], map[bool]string{true: " nulls first"}[sort.NullsFirst])
	}
	for _, slide := range n.Slides {
		add(true, "%s", p.expr(nil, slide))
	}
	if n.Alert != nil {
		add(true, "alert by %v", n.Alert.By)
	}
	if n.Throttle != nil {
		add(true, "throttle by %v", n.Throttle.By)
	}
	if add(n.Once, "once"); words == nil {
		return ""
	}
	return "{" + strings.Join(words, ", ") + "}"
}

func (p *printer) item(depth int, block *plan.Block, i int) {
	item, w := block.Items[i], block.Items[i].Window
	name, columns := declared(item.Source)
	words := []string{"$" + strconv.Itoa(i), name}
	if n, ok := item.Source.(*plan.Node); ok {
		if words = append(words, n.Name); p.marks[n] > 0 && n.Name == "" {
			words = append(words, "@"+strconv.Itoa(p.marks[n]))
		}
	}
	columnName := func(index int) string {
		if columns == nil {
			return strconv.Itoa(index)
		}
		return columns[index].Name
	}
	limit := func(word string, e *plan.Expr) {
		if e != nil {
			words = append(words, word, p.expr(block, e))
		}
	}
	if block.Driven && i == 0 {
		words = append(words, "drives")
	}
	if item.Of != nil {
		words = append(words, "of", item.Of.Name)
	}
	if len(w.Partition) > 0 {
		words = append(words, "by", joinEach(w.Partition, columnName))
	}
	limit("rows", w.Rows)
	limit("range", w.Range)
	limit("slide", w.Slide)
	limit("delay", w.Delay)
	if limit("reach", w.Reach); w.Reach != nil {
		words = append(words, "on", columnName(w.Field))
	}
	if w.Periodic {
		words = append(words, "periodic")
	}
	if item.Outer {
		words = append(words, "outer")
	}
	limit("on", item.On)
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
	case plan.Position:
		return fmt.Sprintf("Position($%d)", e.Item)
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
func printProblem(sqls []string, p Problem) string {
	kind := "error"
	if p.Warning {
		kind = "warning"
	}
	if p.Option != "" {
		return fmt.Sprintf("%s in %s %d: %s\n  %s\n", kind, p.Option, p.Text, p.Message, p.Hint)
	}
	if p.Text > 0 {
		kind += fmt.Sprint(" in text ", p.Text)
	}
	sql := sqls[p.Text]
	return fmt.Sprintf("%s at %d «%s»: %s\n  %s\n", kind, p.Offset, sql[p.Offset:p.End], p.Message, p.Hint)
}
