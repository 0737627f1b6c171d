package feed

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
)

func rulesOf(stream string) string {
	return "{streams: {s: {" + stream + "}}, queries: [{name: q, sql: SELECT * FROM s}], limits: {row_size: 1KiB, request_size: 1MiB}}"
}

func zipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func (r *rig) expectBad(words ...string) {
	r.t.Helper()
	bad := r.Rejected("s")
	if len(bad) != len(words) {
		r.t.Fatalf("the rejected rows are %+v", bad)
	}
	for i := range bad {
		if !strings.Contains(bad[i].Reason, words[i]) {
			r.t.Errorf("the reason %q lacks %q", bad[i].Reason, words[i])
		}
	}
}

func TestAMessageIsReadWhateverItsNeighbours(t *testing.T) {
	for _, c := range []struct{ data, rows, bad string }{
		{`{"n":1}`, "1", ""},
		{"{\"n\":1}\r\n", "1", ""},
		{"{\"n\":1}\n{\"n\":\"x\"}\n{\"n\":2}", "1 2", "column n"},
		{`{"n":1}{"n":2}`, "1 2", ""},
		{"{\n  \"n\": 1\n}", "1", ""},
		{`[{"n":1},{"n":2}]`, "1 2", ""},
		{"m,n\n0,1\n0,2", "1 2", ""},
		{zipped(`{"n":1}`), "1", ""},
		{"", "", ""},
		{`{"n":`, "", `topic "t", partition 0, offset 2`},
		{`{"n":1,"m":"`, "", "offset 2"},
		{`{"n":1,"m":[`, "", "offset 2"},
		{"\x00\x01\x02\x00\x00", "", "offset 2"},
		{"1", "", "not in the header"},
		{`{"n":1,"m":"` + strings.Repeat("x", 2000) + `"}`, "", "raise row_size"},
		{zipped(strings.Repeat("\n", 2<<20)), "", "raise request_size"},
	} {
		t.Run(fmt.Sprintf("%.20q", c.data), func(t *testing.T) {
			r := newRig(t, rulesOf("columns: {n: int}"))
			r.start(topic(texts(`{"n":7,"m":[1]}`, `{"n":7,"m":""}`, c.data, `{"n":8}`, `{"n":9}`)...))
			r.awaitMark("p", 5)
			if r.expect(strings.Fields("7 7 " + c.rows + " 8 9")...); c.bad == "" {
				r.expectBad()
			} else {
				r.expectBad(c.bad)
			}
		})
	}
}

func TestMetadataFillsColumns(t *testing.T) {
	r := newRig(t, rulesOf(`time: ts, header: false, columns: {ts: {type: timestamp, from: _timestamp}, k: {type: int, from: _key},
		n: int, _topic: string, _partition: int, _offset: int}`))
	r.start(topic(
		connect.Message{Data: []byte("1\n2"), Key: []byte("42"), Partition: 3, Time: 1e9},
		connect.Message{Data: []byte(`{"n":3}`), Key: []byte("x"), Time: 2e9},
		connect.Message{Data: []byte(`{"n":4}`), Time: time.Now().AddDate(1, 0, 0).UnixNano()},
		connect.Message{Data: []byte(`{"n":5,"_offset":99}`), Time: 3e9},
	))
	r.awaitMark("p", 4)
	r.expect(`"1970-01-01T00:00:01Z" 42 1 "t" 3 0`, `"1970-01-01T00:00:01Z" 42 2 "t" 3 0`, `"1970-01-01T00:00:03Z" null 5 "t" 0 3`)
	r.expectBad("column k", "time_ahead")
}

func TestATombstoneDeletesItsKey(t *testing.T) {
	r := newRig(t, `{tables: {s: {key: k, columns: {k: {type: string, from: _key}, n: int}}}, streams: {ask: {columns: {x: int}}},
		queries: [{name: q, sql: "SELECT k, n FROM ask, s"}]}`)
	r.start(topic(
		connect.Message{Key: []byte("a"), Data: []byte(`{"n":1}`)}, connect.Message{Key: []byte("b"), Data: []byte(`{"n":2}`)},
		connect.Message{Key: []byte("a")},
	))
	r.awaitMark("p", 3)
	r.ask()
	r.expect(`"b" 2`)
}

func TestAGapStopsTheFeedUnlessItIsSkipped(t *testing.T) {
	r := newRig(t, rulesOf("columns: {n: int}"))
	source := script(func(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error {
		to.Open("p")
		if err := to.Gap("3 messages"); err != nil {
			return err
		}
		return topic(texts(`{"n":1}`)...)(ctx, from, to)
	})
	r.start(source)
	r.await("three tries", func() bool { return r.monitor.Health().Failures >= 3 })
	if h := r.monitor.Health(); h.State != connect.Stopped || !strings.Contains(h.LastError, "on_gap: skip") || r.feed.Stats().Gaps != 1 {
		t.Errorf("%+v, %+v", h, r.feed.Stats())
	}
	r.stop()
	r.settings.SkipGaps = true
	r.start(source)
	r.awaitMark("p", 1)
	if r.stop(); r.feed.Stats() != (Stats{Messages: 1, Gaps: 1, Partitions: 1}) {
		t.Errorf("%+v", r.feed.Stats())
	}
}

// A tap is a source that gives its messages one at a time, as far as it has been opened.
type tap struct {
	all            []connect.Message
	opened, logged atomic.Int64
}

func (s *tap) Read(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error {
	to.Open("p")
	for next := int(from["p"].Next); connect.Wait(ctx, 100*time.Microsecond); {
		if next < int(s.opened.Load()) {
			b := batchOf("p", s.all, next, next+1)
			b.Logged = func() { s.logged.Add(1) }
			if err := to.Put(ctx, b); err != nil {
				return err
			}
			next++
		}
	}
	return ctx.Err()
}

func TestAReloadTakesEffectAtTheNextMessage(t *testing.T) {
	r := newRig(t, rulesOf("columns: {n: int}"))
	source := &tap{all: texts(`{"n":1,"m":2}`, `{"n":3,"m":4}`, `{"n":5,"m":6}`)}
	r.start(source)
	for i, columns := range []string{"n: int", "n: {type: int, from: m}", "n: int, m: int"} {
		r.load(rulesOf("columns: {" + columns + "}"))
		source.opened.Add(1)
		r.awaitMark("p", i+1)
	}
	if r.expect("1", "4", "5 6"); r.monitor.Health().Failures > 0 {
		t.Errorf("%+v", r.monitor.Health())
	}
}

func TestRowsWaitForTheLog(t *testing.T) {
	r := newRig(t, rulesOf("columns: {n: int}"))
	source := &tap{all: texts(`{"n":1}`, `{"n":2}`)}
	r.disk.FailSyncs(errors.New("no room"))
	source.opened.Store(2)
	r.start(source)
	r.await("two tries", func() bool { return r.monitor.Health().Failures >= 2 })
	if r.expect(); source.logged.Load() != 0 || r.feed.Stats().Lag == 0 {
		t.Errorf("%d batches are said to be logged, with %+v", source.logged.Load(), r.feed.Stats())
	}
	r.disk.FailSyncs(nil)
	r.await("both batches", func() bool { return source.logged.Load() == 2 })
	if r.expect("1", "2"); r.monitor.Health().State != connect.Running {
		t.Errorf("%+v", r.monitor.Health())
	}
}

func TestRowsWaitForASinkThatBlocks(t *testing.T) {
	const rules = `{streams: {s: {columns: {v: string}}}, queries: [{name: q, sql: SELECT v FROM s, to: [out]}],
		sinks: {out: {file: {path: out}, queue_size: 1MiB, when_full: %s}}}`
	r := newRig(t, fmt.Sprintf(rules, "block"))
	source := &tap{all: texts(slices.Repeat([]string{`{"v":"` + strings.Repeat("x", 500_000) + `"}`}, 30)...)}
	source.opened.Store(30)
	r.start(source)
	r.await("the wait", func() bool { return strings.Contains(r.monitor.Health().LastError, "when_full: block") })
	r.load(fmt.Sprintf(rules, "drop"))
	if r.awaitMark("p", 30); len(r.rows()) != 30 {
		t.Errorf("%d rows came", len(r.rows()))
	}
}

func TestAStopLogsWhatHasBeenPut(t *testing.T) {
	r, put := newRig(t, rulesOf("columns: {n: int}")), make(chan error)
	r.start(script(func(ctx context.Context, _ map[string]connect.Mark, to connect.Inlet) error {
		put <- to.Put(ctx, batchOf("p", texts(`{"n":1}`), 0, 1))
		<-ctx.Done()
		return nil
	}))
	r.must(<-put)
	r.stop()
	r.expect("1")
}

func BenchmarkDecode(b *testing.B) {
	d, batch := trades(b)
	b.ReportAllocs()
	for b.Loop() {
		p, _ := d.decode(batch)
		d.recycle(p)
	}
	b.ReportMetric(float64(b.N*len(batch.Messages))/b.Elapsed().Seconds(), "messages/s")
}

func trades(t testing.TB) (*decoder, *connect.Batch) {
	r := newRig(t, rulesOf("time: ts, columns: {ts: timestamp, sym: string, price: double, _key: string}"))
	d, err := newDecoder(r.Target("s"), false)
	r.must(err)
	var all []connect.Message
	for i := range 1000 {
		all = append(all, connect.Message{Key: []byte("k"), Data: fmt.Appendf(nil, `{"ts":%d,"sym":"S%d","price":%d.25}`, 1_700_000_000+i, i%50, i)})
	}
	return d, batchOf("p", all, 0, len(all))
}

func TestObjectsCostNoAllocationEach(t *testing.T) {
	d, batch := trades(t)
	if n := testing.AllocsPerRun(50, func() { p, _ := d.decode(batch); d.recycle(p) }); n > 50 {
		t.Errorf("%d messages took %v allocations", len(batch.Messages), n)
	}
}
