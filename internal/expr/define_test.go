package expr

import (
	"math/big"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

var null = column.Value{Null: true}

// define gives the value of logic, comparison, choice and integer arithmetic in the most obvious way.
func define(op plan.Op, args []column.Value) (_ column.Value, ok bool) {
	known := slices.DeleteFunc(slices.Clone(args), func(v column.Value) bool { return v.Null })
	switch {
	case op == plan.And || op == plan.Or:
		if decisive := column.BoolValue(op == plan.Or); slices.Contains(args, decisive) {
			return decisive, true
		} else if len(known) < len(args) {
			return null, true
		}
		return column.BoolValue(op == plan.And), true
	case op == plan.In:
		var terms []column.Value
		for _, arg := range args[1:] {
			terms = append(terms, defineComparison(plan.Equal, args[0], arg))
		}
		return define(plan.Or, terms)
	case op.IsComparison():
		return defineComparison(op, args[0], args[1]), true
	case op == plan.Same:
		return column.BoolValue(len(known) == 0 || defineComparison(plan.Equal, args[0], args[1]).Bool()), true
	case op == plan.Case:
		for len(args) > 1 && !args[0].Bool() {
			args = args[2:]
		}
		return args[min(1, len(args)-1)], true
	case op == plan.Coalesce:
		return append(known, null)[0], true
	case op == plan.Least && len(known) > 0:
		return slices.MinFunc(known, order), true
	case op == plan.Greatest && len(known) > 0:
		return slices.MaxFunc(known, order), true
	case op >= plan.Add && op <= plan.Modulo && len(known) == 2 && args[1].Type != column.Double:
		return defineArithmetic(op, big.NewInt(args[0].Int()), big.NewInt(args[1].Int())), true
	}
	return null, false
}

func defineComparison(op plan.Op, a, b column.Value) column.Value {
	if a.Null || b.Null {
		return null
	}
	o := order(a, b)
	return column.BoolValue([]bool{o == 0, o != 0, o < 0, o <= 0, o > 0, o >= 0}[op-plan.Equal])
}

func order(a, b column.Value) int {
	if a.Type.HasBytes() {
		v := column.Vector{Type: a.Type}
		v.AppendValue(a)
		v.AppendValue(b)
		return column.Compare(&v, 0, &v, 1)
	}
	exact := func(v column.Value) *big.Float {
		if v.Type == column.Double {
			return big.NewFloat(v.Double())
		}
		return new(big.Float).SetInt64(v.Int())
	}
	return exact(a).Cmp(exact(b))
}

func defineArithmetic(op plan.Op, a, b *big.Int) column.Value {
	if op >= plan.Divide && b.Sign() == 0 {
		return null
	}
	if n := []func(x, y *big.Int) *big.Int{a.Add, a.Sub, a.Mul, a.Quo, a.Rem}[op-plan.Add](a, b); n.IsInt64() {
		return column.IntValue(n.Int64())
	}
	return null
}
