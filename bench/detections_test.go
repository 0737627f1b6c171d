package bench

import "testing"

// BenchmarkDetections compares the cost of a log line to 10,000 rules with that to 10.
func BenchmarkDetections(b *testing.B) {
	few := func(_, rows int) *Trial { return newDetections(10, rows) }
	ratio(b, 10_000, perRow, side{Command, few}, side{Command, newDetections})
}
