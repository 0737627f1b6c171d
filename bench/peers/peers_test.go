package peers

import (
	"flag"
	"testing"

	"github.com/eddyq/eddyq/bench"
)

var rows = flag.Int("rows", 2_000_000, "rows of input for each benchmark")

func BenchmarkWorkload(b *testing.B) { bench.Run(b, *rows, bench.Command, Quamina, Expr) }

func TestPeersAgree(t *testing.T) { bench.Check(t, bench.Command, Quamina, Expr) }
