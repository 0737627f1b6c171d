package queries

import (
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// prepareSoundly is Prepare, with a check of all that holds whatever the text.
func prepareSoundly(t *testing.T, sql string) (*Prepared, []Problem) {
	t.Helper()
	sqls, options := ruleOf(sql)
	prepared, problems := PrepareWith("q", sqls, options, world, Limits{})
	if failed := slices.ContainsFunc(problems, func(p Problem) bool { return !p.Warning }); failed != (prepared == nil) {
		t.Fatalf("%s\ngives %v with the problems %v", sql, prepared, problems)
	}
	for i, p := range problems {
		if p.Offset < 0 || p.End < p.Offset || p.Option == "" && p.End > len(sqls[p.Text]) || p.Message == "" || strings.ContainsAny(p.Message, "\r\n") ||
			p.Hint == "" && len(problems) <= mostErrors || i > 0 && len(sqls) == 1 && p.Offset < problems[i-1].Offset {
			t.Fatalf("%s\nhas the malformed problem %+v", sql, p)
		}
	}
	if prepared == nil {
		return nil, problems
	}
	for ints := range 1 << min(len(prepared.Params), 4) {
		types := make([]column.Type, len(prepared.Params))
		for i, p := range prepared.Params {
			if types[i] = p.Type; p.Number && ints>>(i%4)&1 == 1 {
				types[i] = column.Int
			}
		}
		query := prepared.Plan(types)
		if query == nil || !slices.Equal(column.TypesOf(query.Params), types) ||
			!slices.Equal(column.TypesOf(query.Columns), query.Root.Columns) || query.Root.Operator > plan.DStream {
			t.Fatalf("%s\nhas an unsound plan for %v", sql, types)
		}
		if n := unsoundNode(query, query.Root, map[*plan.Node]bool{}); n != nil {
			t.Fatalf("%s\nhas, for %v, the unsound node %+v", sql, types, n)
		}
	}
	return prepared, problems
}

func exprIsSound(query *plan.Query, block *plan.Block, e *plan.Expr) bool {
	var args []column.Type
	for _, arg := range e.Args {
		if args = append(args, arg.Type); !exprIsSound(query, block, arg) {
			return false
		}
	}
	if e.Type.Elem() == column.Unknown {
		return false
	}
	switch e.Op {
	case plan.Const:
		return e.Type == e.Value.Type
	case plan.Column:
		if e.Item >= len(block.Items) {
			return false
		}
		types := block.Items[e.Item].Source.Types()
		return e.Index < len(types) && e.Type == types[e.Index]
	case plan.Position:
		return e.Type == column.Int && e.Item < len(block.Items)
	case plan.Param:
		return e.Type == query.Params[e.Index].Type
	case plan.Now:
		return e.Type == column.Timestamp && block.Driven
	}
	return callIsSound(e, args)
}

// fixedSignatures restates the comments on plan.Op, with a letter for each type and the result last.
var fixedSignatures = map[plan.Op]string{
	plan.Not: "bb", plan.IsTrue: "bb", plan.Like: "ssb sssb", plan.ILike: "ssb sssb", plan.RegexpLike: "ssb",
	plan.StartsWith: "ssb", plan.EndsWith: "ssb", plan.Contains: "ssb", plan.InCIDR: "ssb",
	plan.Add: "iii ddd tvt vvv", plan.Subtract: "iii ddd tvt vvv ttv", plan.Multiply: "iii ddd viv vdv",
	plan.Divide: "iii ddd viv vdv", plan.Modulo: "iii ddd", plan.Negate: "ii dd vv", plan.Abs: "ii dd vv",
	plan.Round: "ii dd iii did", plan.Floor: "ii dd", plan.Ceil: "ii dd",
	plan.Sqrt: "dd", plan.Pow: "ddd", plan.Ln: "dd", plan.Exp: "dd", plan.DistanceKm: "ddddd",
	plan.Lower: "ss", plan.Upper: "ss", plan.Length: "si", plan.Trim: "ss sss", plan.Substr: "sis siis",
	plan.Replace: "ssss", plan.SplitPart: "ssis", plan.RegexpExtract: "sss", plan.DateTrunc: "stt stst",
	plan.Extract: "sti std stsi stsd svi svd", plan.JSONValue: "jss sss", plan.ExactInt: "di",
}

func callIsSound(e *plan.Expr, args []column.Type) bool {
	all := func(t column.Type) bool {
		return !slices.ContainsFunc(args, func(arg column.Type) bool { return arg != t })
	}
	alike := !slices.ContainsFunc(args, func(arg column.Type) bool { return !canCompare(args[0], arg) })
	switch op := e.Op; {
	case op == plan.And, op == plan.Or:
		return e.Type == column.Bool && all(column.Bool)
	case op == plan.Join, op == plan.Concat:
		return e.Type == column.String && all(column.String)
	case op.IsComparison(), op == plan.Same, op == plan.In:
		return e.Type == column.Bool && alike
	case op == plan.IsNull:
		return e.Type == column.Bool
	case op == plan.Any:
		return e.Type == column.Bool && args[1].IsArray() && canCompare(args[0], args[1].Elem()) && plan.Op(e.Index).IsComparison()
	case op == plan.Coalesce, op == plan.Least, op == plan.Greatest:
		return all(e.Type)
	case op == plan.NullIf:
		return e.Type == args[0] && alike
	case op == plan.Case:
		return slices.Equal(args, append(slices.Repeat([]column.Type{column.Bool, e.Type}, len(args)/2), e.Type))
	case op == plan.Cast:
		return plan.CanCast(args[0], e.Type)
	case op == plan.Element:
		return slices.Equal(args, []column.Type{column.ArrayOf(e.Type), column.Int}) && !e.Type.IsArray()
	case op == plan.Cardinality:
		return e.Type == column.Int && args[0].IsArray()
	}
	var letters []byte
	for _, t := range append(args, e.Type) {
		letters = append(letters, "?idbtvsj["[min(t, 8)])
	}
	return slices.Contains(strings.Fields(fixedSignatures[e.Op]), string(letters))
}
