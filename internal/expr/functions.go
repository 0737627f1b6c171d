package expr

import (
	"bytes"
	"math"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A function is how an Op is computed.
type function struct {
	kernel     func(call) // nil for the Ops that [Scratch.eval] handles itself
	cost       float32    // nanoseconds per row, on short strings
	perArg     bool       // the cost is paid for each argument
	takesNulls bool       // a NULL argument need not give NULL, so the kernel sees to them
	borrows    bool       // the result points into an argument's arena, which must outlive it
}

var functions = [...]function{
	plan.Column: {cost: 0.5},
	plan.Param:  {cost: 1},
	plan.Now:    {cost: 1},

	plan.And:          {cost: 1, perArg: true},
	plan.Or:           {cost: 1, perArg: true},
	plan.Not:          {kernel: not, cost: 0.5},
	plan.IsNull:       {kernel: isNull, cost: 0.5, takesNulls: true},
	plan.IsTrue:       {kernel: isTrue, cost: 0.2, takesNulls: true},
	plan.Equal:        {kernel: comparison, cost: 1},
	plan.NotEqual:     {kernel: comparison, cost: 1},
	plan.Less:         {kernel: comparison, cost: 1},
	plan.LessEqual:    {kernel: comparison, cost: 1},
	plan.Greater:      {kernel: comparison, cost: 1},
	plan.GreaterEqual: {kernel: comparison, cost: 1},
	plan.Same:         {kernel: same, cost: 2, takesNulls: true},
	plan.In:           {cost: 1.5, perArg: true},
	plan.Like:         {kernel: like, cost: 25},
	plan.ILike:        {kernel: like, cost: 50},
	plan.RegexpLike:   {kernel: regexpLike, cost: 300},
	plan.StartsWith:   {kernel: textTest(bytes.HasPrefix), cost: 8},
	plan.EndsWith:     {kernel: textTest(bytes.HasSuffix), cost: 8},
	plan.Contains:     {kernel: textTest(bytes.Contains), cost: 15},
	plan.InCIDR:       {kernel: inCIDR, cost: 40},
	plan.Any:          {kernel: anyElement, cost: 30, takesNulls: true},

	plan.Case:     {cost: 2, perArg: true},
	plan.Coalesce: {cost: 2, perArg: true},
	plan.NullIf:   {kernel: nullIf, cost: 3, takesNulls: true, borrows: true},
	plan.Least:    {cost: 3, perArg: true},
	plan.Greatest: {cost: 3, perArg: true},
	plan.Cast:     {kernel: cast, cost: 2, borrows: true},
	plan.ExactInt: {kernel: unary(exactInt), cost: 3},

	plan.Add:        {kernel: arithmetic, cost: 1},
	plan.Subtract:   {kernel: arithmetic, cost: 1},
	plan.Multiply:   {kernel: arithmetic, cost: 1.5},
	plan.Divide:     {kernel: arithmetic, cost: 3},
	plan.Modulo:     {kernel: arithmetic, cost: 5},
	plan.Negate:     {kernel: numeric(negateInt, func(f float64) float64 { return -f }), cost: 3},
	plan.Abs:        {kernel: numeric(absInt, math.Abs), cost: 3},
	plan.Round:      {kernel: round, cost: 8},
	plan.Floor:      {kernel: numeric(unchanged, math.Floor), cost: 3},
	plan.Ceil:       {kernel: numeric(unchanged, math.Ceil), cost: 3},
	plan.Sqrt:       {kernel: ofDouble(math.Sqrt), cost: 4},
	plan.Pow:        {kernel: pow, cost: 40},
	plan.Ln:         {kernel: ofDouble(ln), cost: 15},
	plan.Exp:        {kernel: ofDouble(math.Exp), cost: 15},
	plan.DistanceKm: {kernel: distanceKm, cost: 80},

	plan.Lower:         {kernel: mapText(lowerCase.append), cost: 20},
	plan.Upper:         {kernel: mapText(upperCase.append), cost: 20},
	plan.Length:        {kernel: length, cost: 10},
	plan.Trim:          {kernel: trim, cost: 10, borrows: true},
	plan.Substr:        {kernel: substr, cost: 20, borrows: true},
	plan.Replace:       {kernel: replace, cost: 50},
	plan.Join:          {kernel: concat, cost: 8, perArg: true},
	plan.Concat:        {kernel: concat, cost: 8, perArg: true, takesNulls: true},
	plan.SplitPart:     {kernel: splitPart, cost: 30, borrows: true},
	plan.RegexpExtract: {kernel: regexpExtract, cost: 400},
	plan.DateTrunc:     {kernel: dateTrunc, cost: 20},
	plan.Extract:       {kernel: extract, cost: 20},
	plan.JSONValue:     {kernel: jsonValue, cost: 200},
	plan.Element:       {kernel: element, cost: 20},
	plan.Cardinality:   {kernel: cardinality, cost: 20},

	plan.PartitionOf: {kernel: partitionOf, cost: 10, perArg: true, takesNulls: true},
}

// ownCost returns the cost of n without that of its arguments.
func ownCost(n *node) float32 {
	const setLookup, textComparison, textConversion = 15, 5, 40
	f := &functions[n.op]
	cost, onText := f.cost, len(n.args) > 0 && n.args[0].typ.HasBytes()
	switch {
	case onText && (n.op.IsComparison() || n.op == plan.In):
		cost = textComparison
	case n.op == plan.Cast && (onText || n.typ == column.String):
		cost = textConversion
	}
	if f.perArg {
		cost *= float32(len(n.args))
	}
	if n.set != nil {
		cost += setLookup
	}
	return cost
}

func totalCost(nodes []node) (cost float32) {
	for i := range nodes {
		cost += nodes[i].cost
	}
	return cost
}
