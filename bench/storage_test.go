package bench

import (
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/service"
	"github.com/eddyq/eddyq/internal/store"
)

// ingestFrom shares the batches among some clients, each of which sends one once its last is answered.
func ingestFrom(clients int, batches [][]byte, to ...*sender) time.Duration {
	var next atomic.Int64
	var sending sync.WaitGroup
	start := time.Now()
	for client := range clients {
		s := to[client%len(to)]
		sending.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(batches)) && s.post("/v1/streams/trades", batches[i]); {
				i = next.Add(1) - 1
			}
		})
	}
	sending.Wait()
	return time.Since(start)
}

// BenchmarkServiceDurable times rows over HTTP with the log on disk, in turn with the log in memory.
func BenchmarkServiceDurable(b *testing.B) {
	for _, instances := range []int{1000, servedAlerts} {
		t := newAlerts(instances, *rows)
		batches := batchesOf(t)
		want, _ := t.ByHand()()
		for _, clients := range []int{1, 8} {
			b.Run(fmt.Sprintf("instances=%d/clients=%d", instances, clients), func(b *testing.B) {
				pass := func(path string) (time.Duration, machine.StorageStats) {
					s := serveFrom(b, t, path)
					defer s.stop()
					took := ingestFrom(clients, batches, s.sender)
					if got := int(s.Machine().Stats().Results); got != want {
						b.Errorf("counted %d results, and the index by hand %d", got, want)
					}
					return took, s.Machine().StorageStats()
				}
				var inMemory, onDisk time.Duration
				var log machine.StorageStats
				for b.Loop() {
					took, _ := pass("")
					inMemory += took
					took, log = pass(b.TempDir())
					onDisk += took
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(b.N*t.Rows)/onDisk.Seconds(), "rows/s")
				b.ReportMetric(inMemory.Seconds()/onDisk.Seconds(), "x-memory")
				b.ReportMetric(float64(log.Records)/float64(log.Syncs), "records/sync")
				b.ReportMetric(log.SyncTime.Seconds()*1e3/float64(log.Syncs), "ms/sync")
			})
		}
	}
}

const (
	restartInstances = 1_000_000
	restartRows      = 10_000_000
)

var restartRules = fmt.Sprintf(`
streams:
  trades: {columns: {id: int, sym: string, price: double}}
  orders: {columns: {id: int}}
queries:
  - {name: q, sql: "SELECT sym, price FROM trades WHERE sym = :sym AND price > :level"}
  - {name: dear, sql: "SELECT sym FROM trades [ROWS %d] GROUP BY sym HAVING avg(price) > 1e9"}
  - {name: filled, sql: "SELECT o.id, t.price FROM orders o JOIN trades [ROWS %[1]d] t ON o.id = t.id"}
`, restartRows)

// An aging is a machine in a data folder that takes trades, and checkpoints when the service would.
type aging struct {
	b     *testing.B
	store *store.Store
	*machine.Machine
	trades int
	last   machine.StorageStats // after the last checkpoint
}

func (a *aging) check(err error) {
	if a.b.Helper(); err != nil {
		a.b.Fatal(err)
	}
}

func (a *aging) open(path string) {
	var err error
	a.store, err = store.Open(store.Options{Path: path, Logger: slog.New(slog.DiscardHandler)})
	a.check(err)
	latest := results.NewStore(results.Limits{})
	a.Machine, err = machine.Open(a.store, machine.Options{Deliver: latest.Append, Results: latest.Transfer})
	a.check(err)
}

// trade sends at least so many rows, and stops at the worst moment for a crash: when a checkpoint has come due,
// and rows have gone on for as long as it would take to write.
func (a *aging) trade(rows int) {
	draws, source := rowDraws(), a.Source("trades")
	batch := column.NewBatch(source.Stream.Types()...)
	send := func() {
		for batch.Reset(); batch.Len < 10*batchRows; a.trades++ {
			price := Cents(draws.IntN(prices * 987 / 1000)) // few of which pass an alert
			batch.AppendValues(column.IntValue(int64(a.trades)), column.StringValue(Symbol(draws.IntN(symbols)).String()), column.DoubleValue(price.Float()))
		}
		_, err := a.Offer(machine.Input{Source: source, Rows: batch}, machine.BadRows{})
		a.check(err)
	}
	for end := a.trades + rows; ; send() {
		if !a.CheckpointIsDue() {
			continue
		}
		if a.trades >= end {
			break
		}
		a.check(a.Checkpoint())
		a.last = a.StorageStats()
	}
	for start := time.Now(); time.Since(start) < a.last.CheckpointTook-a.last.CheckpointPause; {
		send()
	}
}

// BenchmarkRestart times a start after a crash, with a million instances and ten million rows in windows,
// once the service has taken that many rows, and again after twice as many more.
func BenchmarkRestart(b *testing.B) {
	for b.Loop() {
		a, path := &aging{b: b}, b.TempDir()
		a.open(path)
		_, err := a.Edit(catalog.ReloadText("rules.yaml", restartRules))
		a.check(err)
		_, err = a.PostInstances("q", []byte(newAlerts(restartInstances, 1).Params))
		a.check(err)
		for i, age := range []string{"young", "old"} {
			if i > 0 {
				a.open(path)
			}
			a.trade((1 + i) * restartRows)
			want := a.Stats().Results
			a.check(a.store.Close()) // with no checkpoint
			a.Machine, a.store = nil, nil
			runtime.GC()
			a.timeRestart(path, age, want)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(a.last.CheckpointPause.Milliseconds()), "pause-ms")
		b.ReportMetric(a.last.CheckpointTook.Seconds(), "checkpoint-s")
	}
}

func (a *aging) timeRestart(path, age string, results uint64) {
	start := time.Now()
	s := startService(a.b, service.Config{Rules: restartRules, Storage: service.Storage{Options: store.Options{Path: path}}})
	defer s.stop()
	ready, log := time.Since(start), s.Machine().StorageStats()
	if got := s.Machine().Stats(); got.Results != results || got.Queries != restartInstances+2 {
		a.b.Errorf("%d queries have had %d results, and there were %d before the crash", got.Queries, got.Results, results)
	}
	// The first rows wait for the indexes that are built only when they are needed.
	s.push(fmt.Appendf(nil, "id,sym,price\n%d,AAA,0\n", a.trades))
	s.post("/v1/streams/orders", fmt.Appendf(nil, "id\n%d\n", a.trades-restartRows+1))
	a.b.ReportMetric(time.Since(start).Seconds(), age+"-answered-s")
	if got := s.Machine().Stats().Results; got != results+1 {
		a.b.Errorf("an order for the oldest trade in the window gave %d results", got-results)
	}
	a.trades++
	a.b.ReportMetric(ready.Seconds(), age+"-ready-s")
	a.b.ReportMetric(float64(log.CheckpointSize)/1e6, age+"-checkpoint-MB")
	a.b.ReportMetric(float64(log.Unsaved)/1e6, age+"-replayed-MB")
}
