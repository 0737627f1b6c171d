package machine

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/durable/faulty"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/store"
)

// A logged is a machine on a disk that can crash, with a clock that moves only when told to.
type logged struct {
	*Machine
	t       *testing.T
	disk    *faulty.FS
	options Options
	clock   time.Time
	results []string // as "QUERY INSTANT VALUE"
}

func newLogged(t *testing.T, rules string, o Options) *logged {
	l := &logged{t: t, disk: faulty.New(1), options: o, clock: time.Unix(1000, 0)}
	l.options.Now = func() time.Time { return l.clock }
	l.options.Results = func(c *snap.Coder) { transferStrings(c, &l.results) }
	l.options.Deliver = func(results *engine.Results) {
		for _, r := range results.List {
			value := literal.AppendJSON(nil, &results.Rows.Columns[0], int(r.Row))
			l.results = append(l.results, fmt.Sprintf("%s %d %s", results.Query(r.Query).Name, r.Instant, value))
		}
	}
	l.open()
	t.Cleanup(func() { _ = l.store.Close() })
	l.edit(catalog.ReloadText("rules.yaml", rules))
	return l
}

func (l *logged) must(err error) {
	if l.t.Helper(); err != nil {
		l.t.Fatal(err)
	}
}

func (l *logged) open() {
	folder, err := store.Open(store.Options{FS: l.disk, Path: "data", SegmentBytes: 4 << 10, Logger: slog.New(slog.DiscardHandler)})
	l.must(err)
	l.results = nil
	l.Machine, err = Open(folder, l.options)
	l.must(err)
}

// crash recovers, which must give again the results so far.
func (l *logged) crash() {
	l.t.Helper()
	before := l.results
	l.disk = l.disk.Reboot()
	_ = l.store.Close() // on a disk that no longer matters
	if l.open(); !slices.Equal(l.results, before) {
		l.t.Fatalf("recovery gave %d results in place of %d:\n%.500s\n%.500s", len(l.results), len(before), fmt.Sprint(l.results), fmt.Sprint(before))
	}
}

func (l *logged) edit(e catalog.Edit) {
	l.t.Helper()
	_, err := l.Edit(e)
	l.must(err)
}

func (l *logged) pass(d time.Duration) {
	l.clock = l.clock.Add(d)
	l.Tick()
}

func numbers(values ...int) *column.Batch {
	rows := column.NewBatch(column.Int)
	for _, n := range values {
		rows.AppendValues(column.IntValue(int64(n)))
	}
	return rows
}

func (l *logged) send(stream string, values ...int) {
	if _, err := l.Offer(Input{Source: l.Source(stream), Rows: numbers(values...)}, BadRows{}); err != nil {
		l.t.Error(err)
	}
}

// past returns the retained rows of a stream, each as its values.
func (l *logged) past(stream string) (rows []string) {
	s := l.Source(stream)
	from, _ := l.historyStart(s)
	_, err := l.readHistory(from, l.place.next, math.MaxInt, func(other *catalog.Source, _ uint64) bool { return other == s }, func(in *pastInput) {
		for row := range in.Rows.Len {
			var values []string
			for c := range in.Rows.Columns {
				values = append(values, string(literal.AppendJSON(nil, &in.Rows.Columns[c], row)))
			}
			rows = append(rows, strings.Join(values, ","))
		}
	})
	l.must(err)
	return rows
}

func (l *logged) expectPast(stream string, want ...string) {
	if l.t.Helper(); !slices.Equal(l.past(stream), want) {
		l.t.Errorf("the history of %s is %q, not %q", stream, l.past(stream), want)
	}
}

func TestCommandsAreAppliedInTheOrderOfTheLog(t *testing.T) {
	l := newLogged(t, `{streams: {s: {columns: {n: int}}}, queries: [{name: q, sql: "SELECT ISTREAM(sum(n)) FROM s [ROWS 2]"}]}`, Options{})
	var clients sync.WaitGroup
	for client := range 8 {
		clients.Go(func() {
			for i := range 100 {
				switch l.send("s", client*1000+i, i); {
				case i%30 == client:
					if err := l.Checkpoint(); err != nil {
						t.Error(err)
					}
				case i%10 == 9:
					l.Tick()
				}
			}
		})
	}
	clients.Wait()
	if rows := len(l.past("s")); rows != 1600 || len(l.results) < 1000 {
		t.Errorf("%d rows gave %d results", rows, len(l.results))
	}
	l.crash()
}

func TestOnlyATickWithResultsIsLogged(t *testing.T) {
	l := newLogged(t, `{streams: {s: {columns: {n: int}}}, queries: [{name: q, sql: "SELECT DSTREAM(n) FROM s [RANGE 10s]"}]}`, Options{})
	l.send("s", 7)
	before := l.StorageStats().Records
	for range 20 {
		l.pass(time.Second)
	}
	if got := l.StorageStats().Records - before; got != 1 || len(l.results) != 1 {
		t.Errorf("%d records, and the results %q", got, l.results)
	}
	// The clock may be wrong after a restart, and still nothing comes before what has been delivered.
	l.clock = time.Unix(1, 0)
	l.crash()
	if got, _ := l.Offer(Input{Source: l.Source("s"), Rows: numbers(8)}, BadRows{}); got.Watermark < time.Unix(1010, 0).UnixNano() {
		t.Errorf("a row was stamped at %d", got.Watermark)
	}
}

func TestASelectEndsAtARestart(t *testing.T) {
	for _, checkpoints := range []bool{false, true} {
		l := newLogged(t, `streams: {s: {columns: {n: int}}}`, Options{})
		_, _, err := l.Select(context.Background(), "body", " select", "SELECT sum(n) FROM s [ROWS 2]")
		if l.must(err); checkpoints {
			l.must(l.Checkpoint())
		}
		kept := len(l.results)
		l.send("s", 1)
		l.results = l.results[:kept]
		l.crash()
		if l.send("s", 2); len(l.results) != kept || l.Stats().Queries != 0 {
			t.Errorf("it went on to give %q", l.results)
		}
	}
}

func TestRetentionByAge(t *testing.T) {
	l := newLogged(t, `streams: {s: {columns: {n: int}, retain: 1m}, none: {columns: {n: int}, retain: 0s}, hour: {columns: {n: int}}}`, Options{})
	for n := range 4 {
		l.pass(25 * time.Second)
		l.send("s", n)
		l.send("none", n)
		l.send("hour", n)
	}
	for range 2 {
		l.expectPast("s", "1", "2", "3")
		l.expectPast("none")
		l.expectPast("hour", "0", "1", "2", "3")
		l.must(l.Checkpoint())
		l.crash()
	}
	// To retain more brings nothing back.
	l.pass(20 * time.Second)
	l.edit(catalog.ReloadText("rules.yaml", `streams: {s: {columns: {n: int}, retain: 1h}}`))
	l.crash()
	l.expectPast("s", "2", "3")
	if l.pass(2 * time.Hour); !l.CheckpointIsDue() {
		t.Error("no checkpoint is due")
	}
	if l.must(l.Checkpoint()); l.StorageStats().LogSize != 0 {
		t.Errorf("%d bytes of log are left", l.StorageStats().LogSize)
	}
	if l.pass(2 * time.Hour); l.CheckpointIsDue() {
		t.Error("a checkpoint is due with nothing to save or to drop")
	}
	l.crash()
}

func TestRetentionBySize(t *testing.T) {
	for name, c := range map[string]struct {
		rules string
		Options
	}{
		"declared":  {`streams: {s: {columns: {n: int}, retain_bytes: 20KiB}}`, Options{}},
		"in memory": {`streams: {s: {columns: {n: int}}, idle: {columns: {n: int}}}`, Options{Volatile: true, HistoryBytes: 20 << 10}},
	} {
		l := newLogged(t, c.rules, c.Options)
		if l.Source("idle") != nil {
			l.send("idle", 1)
		}
		for n := range 200 {
			l.send("s", slices.Repeat([]int{n}, 125)...) // 1,000 bytes
		}
		l.must(l.Checkpoint())
		if past, size := l.past("s"), l.StorageStats().LogSize; len(past) != 19*125 || past[0] != "181" || size > 26<<10 {
			t.Errorf("%s: %d rows from %s, in a log of %d bytes", name, len(past), past[0], size)
		}
	}
}

func TestHistoryFollowsItsStream(t *testing.T) {
	l := newLogged(t, "", Options{})
	put := func(columns string) {
		l.edit(catalog.Edit{Verb: catalog.Put, Kind: "stream", Name: "s", Text: []byte("columns: " + columns)})
	}
	put("{n: int}")
	l.send("s", 1)
	old := l.Source("s")
	put("{k: string, N: double}")
	if _, err := l.Offer(Input{Source: old, Rows: numbers(2)}, BadRows{}); err == nil {
		t.Error("rows were taken for a declaration that has gone")
	}
	for range 2 {
		l.crash()
		l.expectPast("s", "null,1")
		l.must(l.Checkpoint())
	}
	l.edit(catalog.Edit{Verb: catalog.Delete, Kind: "stream", Name: "s"})
	put("{n: int}")
	l.send("s", 3)
	l.expectPast("s", "3")
}

func TestAFailureForMemoryIsReplayedAndNotDecidedAgain(t *testing.T) {
	l := newLogged(t, `
limits: {memory: 1MiB}
streams: {s: {columns: {n: int}}}
queries: [{name: hog, sql: "SELECT count(*) FROM s GROUP BY n HAVING n % 5000 = 0"}]`, Options{})
	for round := range 10 {
		values := make([]int, 20_000)
		for i := range values {
			values[i] = round*len(values) + i
		}
		if l.send("s", values...); round >= 5 { // so the decision comes long after the budget was passed
			l.Tick()
		}
	}
	l.crash()
	if d, _ := l.Describe("hog"); d.Query.Cause != engine.Failed || !strings.Contains(d.Query.Reason, "memory budget") || len(l.results) != 24 {
		t.Errorf("%d results, and %+v", len(l.results), d.Query)
	}
}

func TestKeysAreBounded(t *testing.T) {
	l := newLogged(t, `streams: {s: {columns: {n: int}}}`, Options{Keys: 2, KeyAge: time.Minute})
	for _, key := range []string{"a", "b", "c"} {
		l.pass(20 * time.Second)
		_, err := l.Offer(Input{Source: l.Source("s"), Rows: numbers(1), Key: Key{Name: key}}, BadRows{})
		l.must(err)
	}
	for _, want := range []string{"bc", "c", ""} {
		l.crash()
		got := ""
		for _, key := range []string{"a", "b", "c"} {
			if l.Recall("S", key) != nil {
				got += key
			}
		}
		if got != want {
			t.Errorf("the keys %q are known, not %q", got, want)
		}
		l.must(l.Checkpoint())
		l.pass(45 * time.Second)
	}
}

func TestACheckpointKeepsEveryKindOfDefinition(t *testing.T) {
	l := newLogged(t, `
limits: {in_list: 5, time_ahead: 2h}
streams:
  s: {columns: {ts: {type: timestamp, format: "%d/%m/%Y", zone: Europe/Paris}, k: string(4), n: {type: int, from: Number}}, time: ts, lateness: 1s, idle: 5s, partition_by: [k, n], retain: 2d, retain_bytes: 0}
windows: {w: {stream: s, window: ROWS 5, indexes: [{using: hash, columns: [k]}]}}
queries:
  - {name: reader, sql: "SELECT k FROM base"}
  - {name: base, sql: "SELECT k FROM s WHERE n IN (1, 2, 3, 4)", description: Few., throttle: {by: [k], every: 1m}}
  - {name: listed, sql: "SELECT k FROM w WHERE n > :n", params: [{id: a, n: 1}], alert: {by: [k], for: 5s}}`, Options{})
	l.edit(catalog.Edit{Verb: catalog.Script, Text: []byte(`SELECT n FROM s INTO doomed;
		CREATE MATERIALIZED WINDOW x AS s [ROWS 2]; CREATE INDEX i ON x USING BTREE (n);
		CREATE OUTPUT STREAM o (n int); SELECT n FROM s INTO o; SELECT n + 1 AS n FROM s INTO o;`)})
	given := catalog.Edit{Verb: catalog.Put, Kind: "query", Name: "given", Text: []byte(`{sql: "SELECT k FROM s WHERE n > :n", params: [{id: a, n: 1}]}`)}
	l.edit(given)
	l.must(l.RemoveQuery("doomed"))
	l.catalog.Limits.InList = 2 // as a reload may leave it
	entries, limits := l.Entries(), l.Limits()
	l.must(l.Checkpoint())
	if l.crash(); !reflect.DeepEqual(l.Entries(), entries) || l.Limits() != limits {
		t.Errorf("got %s\nwant %s", fmt.Sprint(l.Entries(), l.Limits()), fmt.Sprint(entries, limits))
	}
	if got, err := l.Edit(given); err != nil || !got.IsEmpty() {
		t.Errorf("the same definition again: %+v, %v", got, err)
	}
}

func TestExpiredHistoryMakesRoomOnAFullDisk(t *testing.T) {
	l := newLogged(t, `streams: {s: {columns: {n: int}, retain: 1m}}`, Options{})
	for n := range 100 {
		l.send("s", slices.Repeat([]int{n}, 125)...)
	}
	l.must(l.Checkpoint())
	l.edit(catalog.Edit{Verb: catalog.Put, Kind: "query", Name: "q", Text: []byte(`{sql: "SELECT n FROM s", from: earliest}`)})
	l.must(l.CatchUp(t.Context(), "q"))
	l.disk.SetRoom(0)
	full := l.StorageStats().LogSize
	if l.pass(time.Hour); l.Checkpoint() == nil || l.StorageStats().LogSize != full {
		t.Error("history went that a replay of the query needs")
	}
	l.disk.SetRoom(-1)
	l.crash()
	l.must(l.Checkpoint())
	l.disk.SetRoom(0)
	if l.pass(time.Hour); l.Checkpoint() == nil || l.StorageStats().LogSize > full/4 {
		t.Errorf("%d bytes of log are left of %d", l.StorageStats().LogSize, full)
	}
	l.disk.SetRoom(-1)
	l.crash()
}

func TestNothingIsAppliedAfterAPanic(t *testing.T) {
	l := newLogged(t, `{streams: {s: {columns: {n: int}}}, queries: [{name: q, sql: "SELECT n FROM s"}]}`, Options{})
	l.Machine.options.Deliver = func(*engine.Results) { panic("a fault") }
	func() {
		defer func() { _ = recover() }() // as net/http does
		l.send("s", 1)
	}()
	if _, err := l.Offer(Input{Source: l.Source("s"), Rows: numbers(2)}, BadRows{}); err == nil || l.LogFault() == nil {
		t.Error("it went on")
	}
	l.must(l.Checkpoint())
	l.must(l.store.Close())
	if l.open(); len(l.results) != 1 {
		t.Errorf("the restart gave %q", l.results)
	}
}
