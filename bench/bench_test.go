package bench

import (
	"flag"
	"testing"
)

var rows = flag.Int("rows", 2_000_000, "rows of input for each benchmark")

func BenchmarkWorkload(b *testing.B) { Run(b, *rows, Command, Library, Closures, ByHand) }

func TestContendersAgree(t *testing.T) { Check(t, Command, Library, Closures) }

// In the small trial of every workload, prices have no time to come back to a level that has fired.
func TestCrossingsFireOnce(t *testing.T) {
	p := prepare(t, newCrossing(2000, 100_000))
	if p.results < 50 {
		t.Errorf("only %d of 2,000 fired", p.results)
	}
	for _, c := range []Contender{Command, Closures} {
		p.count(t, p.load(t, c))
	}
}
