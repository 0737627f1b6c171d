package machine_test

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/store"
)

// BenchmarkView shows what storing costs, where each row gives a result.
func BenchmarkView(b *testing.B) {
	for _, output := range []string{"TOPIC", "STREAM"} {
		b.Run(output, func(b *testing.B) {
			disk, err := store.Open(store.Options{FS: vfs.NewMem(), Path: "data"})
			if err != nil {
				b.Fatal(err)
			}
			defer disk.Close()
			m, err := machine.Open(disk, machine.Options{Deliver: results.NewStore(results.Limits{}).Append})
			if err == nil {
				_, err = m.Edit(catalog.Edit{Verb: catalog.Script, Text: []byte(
					"CREATE INPUT STREAM s (n int); CREATE VIEW v AS SELECT n FROM s OPTIONS (OUTPUT_TYPE = " + output + ")")})
			}
			if err != nil {
				b.Fatal(err)
			}
			in := machine.Input{Source: m.Source("s"), Rows: column.NewBatch(column.Int)}
			for n := range int64(1000) {
				in.Rows.AppendValues(column.IntValue(n))
			}
			for b.Loop() {
				m.Push(in)
			}
			b.ReportMetric(float64(b.N*in.Rows.Len)/b.Elapsed().Seconds(), "results/s")
		})
	}
}
