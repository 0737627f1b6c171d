package expr

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// An example is a line "expression => value" of a file in testdata.
type example struct {
	place string
	expr  *plan.Expr
	want  column.Value
}

func examples(t testing.TB) (all []example) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			left, right, _ := strings.Cut(line, " => ")
			x := example{fmt.Sprintf("%s:%d: %s", file, i+1, left), parse(strings.TrimSpace(left)), parse(right).Value}
			if x.want.Null {
				x.want.Type = x.expr.Type
			}
			all = append(all, x)
		}
	}
	return all
}

// lift moves the constants that pick chooses into columns, of an item read as a run and of gathered parameters by turns.
func lift(e *plan.Expr, rows int, pick func() bool) (*plan.Expr, *Input) {
	batch := &column.Batch{Len: rows + 1}
	var rewrite func(*plan.Expr) *plan.Expr
	rewrite = func(e *plan.Expr) *plan.Expr {
		if e.Op == plan.Extract { // whose field is always a constant
			args := slices.Clone(e.Args)
			for i := 1; i < len(args); i++ {
				args[i] = args[i].Rewrite(rewrite)
			}
			return plan.NewCall(e.Op, e.Type, args...)
		}
		if e.Op != plan.Const || !pick() {
			return nil
		}
		v := column.Vector{Type: e.Type}
		for range batch.Len {
			v.AppendValue(e.Value)
		}
		if batch.Columns = append(batch.Columns, v); len(batch.Columns)%2 == 0 {
			return plan.NewParam(len(batch.Columns)-1, e.Type)
		}
		return plan.NewColumn(0, len(batch.Columns)-1, e.Type)
	}
	return e.Rewrite(rewrite), &Input{
		Len:    rows,
		Items:  []column.Selection{{Batch: batch, From: 1}},
		Params: column.Selection{Batch: batch, Rows: new(Scratch).allRows(rows)},
	}
}

func always() bool { return true }

// TestExamples runs each example folded, over columns, and over mixtures of columns and constants.
func TestExamples(t *testing.T) {
	var s Scratch
	random := rand.New(rand.NewPCG(1, 1))
	sometimes := func() bool { return random.IntN(2) == 0 }
	for _, x := range examples(t) {
		if got := Fold(x.expr); got.Op != plan.Const || got.Value != x.want {
			t.Errorf("%s folds to %s, want %s", x.place, show(got), showValue(x.want))
			continue
		}
		for _, pick := range append(slices.Repeat([]func() bool{sometimes}, 10), always) {
			e, in := lift(x.expr, 3, pick)
			if got := run(t, e, in, &s); got[0] != x.want || got[1] != x.want || got[2] != x.want {
				t.Errorf("%s as %s gives %v, want %s", x.place, show(e), got, showValue(x.want))
				break
			}
		}
	}
}

func TestEveryOpHasExamples(t *testing.T) {
	all := examples(t)
	for op := plan.And; op <= plan.Cardinality; op++ {
		if !slices.ContainsFunc(all, func(x example) bool { return x.expr.Op == op }) {
			t.Errorf("no example of %s", opNames[op-plan.And])
		}
	}
}

func TestWarmEvalAllocatesNothing(t *testing.T) {
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool and slices.Grow allocate")
	}
	var s Scratch
	for _, x := range examples(t) {
		const rows = 20
		e, in := lift(x.expr, rows, always)
		p, allowed := Compile(e), 0.0
		switch {
		case e.Op == plan.RegexpExtract: // the positions of its groups
			allowed = rows
		case e.Type == column.Double && x.want.Null && (e.Op == plan.Round || e.Op == plan.Cast):
			allowed = 2 * rows // the error from strconv.ParseFloat, for a number beyond any double
		}
		got := testing.AllocsPerRun(5, func() {
			onStack := *in
			p.Eval(&onStack, &s)
			s.Release(0)
		})
		if got > allowed {
			t.Errorf("%s allocates %v times for %d rows", x.place, got, rows)
		}
	}
}
