package peers

import (
	"errors"
	"fmt"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"

	"github.com/eddyq/eddyq/bench"
)

// Expr evaluates one expression at a time, so it tries every query on every row. Each query is compiled once, with
// its types known, and all run on one VM with one map for an environment. Under joins, the join by hand gives it each pair.
//
// Parsing is counted, with the parser that checks nothing.
var Expr = bench.Contender{Name: "expr", Visits: 5_000_000, Load: loadExpr}

func loadExpr(t *bench.Trial, _ string) (bench.Counter, error) {
	var conditions []string
	each := bench.EachTick
	switch queries := t.Queries.(type) {
	case bench.Alerts:
		for _, a := range queries {
			conditions = append(conditions, fmt.Sprintf(`sym == "%s" && price > %s`, a.Symbol, a.Level))
		}
	case bench.Ranges:
		conditions = boxConditions(queries)
	case bench.Joins:
		conditions, each = boxConditions(queries), bench.EachPair
	default:
		return nil, errors.ErrUnsupported
	}

	env := map[string]any{"sym": "", "price": 0.0, "vol": 0}
	typed := expr.Env(env) // without AsBool, which would add a cast to each program
	programs := make([]*vm.Program, len(conditions))
	for i, condition := range conditions {
		var err error
		if programs[i], err = expr.Compile(condition, typed); err != nil {
			return nil, err
		}
	}

	var machine vm.VM
	var failure error
	counter := each(t, func(tick *bench.Tick) (count int) {
		env["sym"], env["price"], env["vol"] = tick.Sym, tick.Price, tick.Vol
		for _, program := range programs {
			if holds, err := machine.Run(program, env); err != nil {
				failure = err
			} else if holds.(bool) {
				count++
			}
		}
		return count
	})
	return func() (int, error) {
		count, err := counter()
		return count, errors.Join(err, failure)
	}, nil
}

func boxConditions(boxes []bench.Box) (conditions []string) {
	for _, b := range boxes {
		conditions = append(conditions, fmt.Sprintf("price >= %s && price <= %s && vol >= %d && vol <= %d", b.LowPrice, b.HighPrice, b.LowVol, b.HighVol))
	}
	return conditions
}
