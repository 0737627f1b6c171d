package bench

import (
	"flag"
	"testing"
)

var rows = flag.Int("rows", 2_000_000, "rows of input for each benchmark")

func BenchmarkWorkload(b *testing.B) { Run(b, *rows, Command, Library, Closures, ByHand) }

func TestContendersAgree(t *testing.T) { Check(t, Command, Library, Closures) }
