package expr

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

const benchRows, benchInstances = 1024, 30_000

// benchLeaves make the columns and parameters that the benchmarks name, with a constant of the same type.
var benchLeaves = map[column.Value]func(*rand.Rand) any{
	column.IntValue(-1):          func(r *rand.Rand) any { return 1 + r.IntN(1000) },
	column.DoubleValue(-1):       func(r *rand.Rand) any { return 1000 * r.Float64() },
	column.TimestampValue(0):     func(r *rand.Rand) any { return 1_780_000_000 + r.IntN(day) },
	column.StringValue("sym"):    func(r *rand.Rand) any { return fmt.Sprintf("%c%03d", 'A'+r.IntN(26), r.IntN(1000)) },
	column.StringValue("host"):   func(r *rand.Rand) any { return fmt.Sprintf("Web-%d.example.com", r.IntN(1000)) },
	column.StringValue("ip"):     func(r *rand.Rand) any { return fmt.Sprintf("10.%d.%d.7", r.IntN(256), r.IntN(256)) },
	column.StringValue("doc"):    func(r *rand.Rand) any { return fmt.Sprintf(`{"id":1,"items":[{"sku":"s%d"}]}`, r.IntN(99)) },
	column.StringValue(":like"):  func(r *rand.Rand) any { return fmt.Sprintf("%%-%d.%%", r.IntN(1e6)) },
	column.StringValue(":regex"): func(r *rand.Rand) any { return fmt.Sprintf(`^Web-%d\.\w+`, r.IntN(1e6)) },
	column.StringValue(":net"):   func(r *rand.Rand) any { return fmt.Sprintf("10.%d.%d.0/24", r.IntN(256), r.IntN(256)) },
}

// benchInput replaces the stand-ins of benchLeaves by columns, or by parameters if they start with a colon.
func benchInput(e *plan.Expr) (*plan.Expr, *Input) {
	r := rand.New(rand.NewPCG(1, 1))
	batch := new(column.Batch)
	e = e.Rewrite(func(e *plan.Expr) *plan.Expr {
		next := benchLeaves[e.Value]
		if next == nil {
			return nil
		}
		v := column.Vector{Type: e.Type}
		for range benchInstances {
			v.AppendValue(newConst(e.Type, fmt.Sprint(next(r))).Value)
		}
		if batch.Columns = append(batch.Columns, v); e.Type == column.String && e.Value.Text[0] == ':' {
			return plan.NewParam(len(batch.Columns)-1, e.Type)
		}
		return plan.NewColumn(0, len(batch.Columns)-1, e.Type)
	})
	return e, &Input{Len: benchRows, Items: []column.Selection{{Batch: batch}}, Params: column.Selection{Batch: batch}}
}

func BenchmarkEval(b *testing.B) {
	for _, c := range [][2]string{
		{"int<const", "less(-1, 500)"},
		{"double<const", "less(-1.0, 500.0)"},
		{"double<double", "less(-1.0, -1.0)"},
		{"int<double", "less(-1, -1.0)"},
		{"string=const", "equal('sym', 'A123')"},
		{"int+const", "add(-1, 5)"},
		{"int*int", "multiply(-1, -1)"},
		{"double*const", "multiply(1.05, -1.0)"},
		{"notional", "greater(multiply(-1.0, cast:double(-1)), 1e5)"},
		{"and", "and(less(-1, 900), greater(-1.0, 100.0), not_equal(-1, 7))"},
		{"and-narrowed", "and(less(-1, 10), regexp_like('host', '\\d7[.]'))"},
		{"case", "case(less(-1, 500), -1.0, 0.0)"},
		{"in", "in(-1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89)"},
		{"round", "round(-1.0, 2)"},
		{"lower", "lower('host')"},
		{"like", "like('host', '%-12%')"},
		{"like-param", "like('host', ':like')"},
		{"regexp", "regexp_like('host', '\\d7[.]')"},
		{"regexp-param", "regexp_like('host', ':regex')"},
		{"cidr", "in_cidr('ip', '10.1.0.0/16')"},
		{"cidr-param", "in_cidr('ip', ':net')"},
		{"hour", "extract('hour', timestamp'0', 'Europe/Paris')"},
		{"json", "json_value('doc', '$.items[0].sku')"},
	} {
		b.Run(c[0], func(b *testing.B) {
			e, in := benchInput(parse(c[1]))
			p, s := Compile(e), new(Scratch)
			sweep := func() {
				for from := 0; from+benchRows <= benchInstances; from += benchRows {
					in.Params.From = from
					p.Eval(in, s)
					s.Release(0)
				}
			}
			sweep()
			b.ReportAllocs()
			for b.Loop() {
				sweep()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*(benchInstances/benchRows*benchRows)), "ns/row")
			b.ReportMetric(p.Cost(), "estimate")
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	e, _ := benchInput(parse("and(equal('sym', 'ACME'), greater(-1.0, 12.5))"))
	b.ReportAllocs()
	for b.Loop() {
		Compile(e)
	}
}
