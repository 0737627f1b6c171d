package peers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"

	"github.com/eddyq/eddyq/bench"
)

// Expr evaluates one expression at a time, so it tries every query on every row. Each query is compiled once, with
// its types known, and all run on one VM with one map for an environment. Under joins, the join by hand gives it each pair.
// Under crossing, Go keeps the previous prices and drops the programs that have fired.
//
// Parsing is counted, with the parser that checks nothing.
var Expr = bench.Contender{Name: "expr", Visits: 5_000_000, Load: loadExpr}

func loadExpr(t *bench.Trial, _ string) (bench.Counter, error) {
	l := new(loop)
	onTick := func(tick *bench.Tick) int {
		l.env["price"], l.env["vol"] = tick.Price, tick.Vol
		return l.count()
	}
	var conditions []string
	var counter bench.Counter
	switch queries := t.Queries.(type) {
	case bench.Alerts:
		for _, a := range queries {
			conditions = append(conditions, fmt.Sprintf(`sym == "%s" && price > %s`, a.Symbol, a.Level))
		}
		counter = bench.EachTick(t, func(tick *bench.Tick) int {
			l.env["sym"], l.env["price"] = tick.Sym, tick.Price
			return l.count()
		})
	case bench.Crossings:
		for _, a := range queries {
			conditions = append(conditions, fmt.Sprintf(`sym == "%s" && previous < %s && price >= %[2]s`, a.Symbol, a.Level))
		}
		counter = bench.EachMove(t, func(tick *bench.Tick, previous float64) int {
			l.env["sym"], l.env["price"], l.env["previous"] = tick.Sym, tick.Price, previous
			before := len(l.programs)
			l.programs = slices.DeleteFunc(l.programs, l.holds)
			return before - len(l.programs)
		})
	case bench.Ranges:
		conditions, counter = boxConditions(queries), bench.EachTick(t, onTick)
	case bench.Joins:
		conditions, counter = boxConditions(queries), bench.EachPair(t, onTick)
	case bench.Mixed:
		for _, terms := range queries {
			var tests []string // the most selective first
			for _, term := range terms {
				tests = append(tests, term.Format("c%d == %d", "c%d >= %d && c%[1]d <= %[3]d"))
			}
			conditions = append(conditions, strings.Join(tests, " && "))
		}
		counter = bench.EachWide(t, l.onWide(len(bench.Wide{})))
	case bench.Drift:
		for _, f := range queries {
			conditions = append(conditions, fmt.Sprintf("c0 > %d && c1 > %d && c2 > %d && c3 > %d", f[0], f[1], f[2], f[3]))
		}
		counter = bench.EachWide(t, l.onWide(len(bench.Floors{})))
	case bench.Detections:
		conditions, counter = queries.Exprs(), bench.EachLine(t, func(line *bench.Line) int {
			l.env["level"], l.env["path"], l.env["msg"], l.env["folded"] = int(line.Level), string(line.Path), string(line.Msg), string(line.Lower)
			l.env["v4"], l.env["v6"] = bench.Address(line.IP)
			return l.count()
		})
	default:
		return nil, errors.ErrUnsupported
	}
	if err := l.compile(conditions); err != nil {
		return nil, err
	}
	return func() (int, error) {
		count, err := counter()
		return count, errors.Join(err, l.failure)
	}, nil
}

// A loop is the programs of all the queries, and what they run on.
type loop struct {
	programs []*vm.Program
	machine  vm.VM
	env      map[string]any
	failure  error
}

func (l *loop) compile(conditions []string) error {
	types := map[string]any{"sym": "", "price": 0.0, "previous": 0.0, "vol": 0, "level": 0, "path": "", "msg": "", "folded": "", "v4": 0, "v6": 0}
	for c := range len(bench.Wide{}) {
		types[fmt.Sprint("c", c)] = 0
	}
	typed := expr.Env(types) // without AsBool, which would add a cast to each program
	for _, condition := range conditions {
		program, err := expr.Compile(condition, typed)
		if err != nil {
			return err
		}
		l.programs = append(l.programs, program)
	}
	l.env = map[string]any{} // which gets only what the programs read, as a small map is faster
	return nil
}

func (l *loop) holds(program *vm.Program) bool {
	holds, err := l.machine.Run(program, l.env)
	if err != nil {
		l.failure = err
		return false
	}
	return holds.(bool)
}

func (l *loop) count() (count int) {
	for _, program := range l.programs {
		if l.holds(program) {
			count++
		}
	}
	return count
}

// onWide counts the results of a row whose first so many columns are read.
func (l *loop) onWide(columns int) func(*bench.Wide) int {
	var names []string
	for c := range columns {
		names = append(names, fmt.Sprint("c", c))
	}
	return func(row *bench.Wide) int {
		for c, name := range names {
			l.env[name] = int(row[c])
		}
		return l.count()
	}
}

func boxConditions(boxes []bench.Box) (conditions []string) {
	for _, b := range boxes {
		conditions = append(conditions, fmt.Sprintf("price >= %s && price <= %s && vol >= %d && vol <= %d", b.LowPrice, b.HighPrice, b.LowVol, b.HighVol))
	}
	return conditions
}
