package file

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/feed"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/connectors"
)

// A rig follows app.log into a stream with the columns n and v, and keeps each row's v.
type rig struct {
	*machine.Machine
	t        *testing.T
	folder   string
	settings connectors.Source
	monitor  *connect.Monitor
	feed     *feed.Feed
	stop     func()
	mu       sync.Mutex
	values   []string
}

func newRig(t *testing.T, more string) *rig {
	r := &rig{t: t, folder: t.TempDir(), stop: func() {}}
	r.Machine, _ = machine.New(nil, machine.Options{Deliver: func(results *engine.Results) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, result := range results.List {
			r.values = append(r.values, string(results.Rows.Columns[0].Text(int(result.Row))))
		}
	}})
	r.declare("columns: {n: int, v: string}" + more)
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *rig) declare(stream string) {
	_, err := r.Edit(catalog.ReloadText("rules.yaml", "{streams: {s: {"+stream+"}}, queries: [{name: q, sql: SELECT v FROM s}]}"))
	r.must(err)
}

func (r *rig) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) path(suffix string) string { return filepath.Join(r.folder, "app.log"+suffix) }

func (r *rig) start() {
	r.stop()
	r.monitor = connect.NewMonitor(slog.New(slog.DiscardHandler), connect.Backoff{First: time.Millisecond, Longest: time.Millisecond})
	source := NewSource(&connectors.FileSource{Path: r.path("")}, r.settings.Latest)
	r.feed = feed.New(feed.Options{Machine: r.Machine, Name: "s", Settings: &r.settings, Source: source, Monitor: r.monitor})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.feed.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
}

func (r *rig) write(suffix, text string) {
	f, err := os.OpenFile(r.path(suffix), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	r.must(err)
	_, err = f.WriteString(text)
	r.must(err)
	r.must(f.Close())
}

func lines(values ...string) (text string) {
	for _, v := range values {
		text += `{"v":"` + v + `"}` + "\n"
	}
	return text
}

func (r *rig) rename(from, to string) { r.must(os.Rename(r.path(from), r.path(to))) }

func (r *rig) copyTruncate() {
	text, err := os.ReadFile(r.path(""))
	r.must(err)
	r.write(".1", string(text))
	r.must(os.Truncate(r.path(""), 0))
}

func (r *rig) await(holds func() bool) {
	r.t.Helper()
	tick := time.NewTicker(time.Millisecond)
	defer tick.Stop()
	for end := time.Now().Add(time.Minute); !holds(); <-tick.C {
		if time.Now().After(end) {
			r.t.Fatalf("gave up, with %.300q, %+v and %+v", fmt.Sprint(r.got()), r.monitor.Health(), r.Rejected("s"))
		}
	}
}

func (r *rig) got() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.values)
}

func (r *rig) expect(values ...string) {
	r.t.Helper()
	r.await(func() bool { return slices.Equal(r.got(), values) })
}

func (r *rig) expectFailure(state connect.State, words string) {
	r.t.Helper()
	var first connect.Health
	r.await(func() bool {
		first = r.monitor.Health()
		return first.State == state && strings.Contains(first.LastError, words)
	})
	r.await(func() bool { return r.monitor.Health().Failures > first.Failures+1 })
	if !r.monitor.Health().Since.Equal(first.Since) {
		r.t.Error("between its tries, the source seemed to work")
	}
}

func TestALineWaitsForItsEnd(t *testing.T) {
	r := newRig(t, "")
	r.start()
	r.write("", lines("a")+`{"v":"b`)
	r.expect("a")
	r.start()
	r.write("", "c\"}\n\"rubbish\n"+lines("d"))
	r.expect("a", "bc", "d")
	r.await(func() bool { return len(r.Rejected("s")) == 1 && r.feed.Stats().Lag == 0 })
	if bad := r.Rejected("s")[0]; bad.Row != `"rubbish` || !strings.Contains(bad.Reason, "app.log, offset 21") {
		t.Errorf("the bad row is %+v", bad)
	}
}

func TestCSVKeepsItsFormAcrossRestarts(t *testing.T) {
	for name, c := range map[string]struct{ more, first, second string }{
		"header":    {"", "v,n\na,1\n\"b\n", "c\",2\n"},
		"titles":    {"", "\uFEFFA report\r\n\r\nn;v\r\n1;a\r\n2;", "\"b\nc\"\r\n"},
		"no header": {", header: false", "1\ta\n", "2\t\"b\nc\"\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.more)
			r.write("", c.first)
			r.start()
			r.expect("a")
			r.start()
			r.write("", c.second)
			r.expect("a", "b\nc")
			if bad := r.Rejected("s"); len(bad) > 0 {
				t.Error(bad)
			}
		})
	}
}

func TestAWrongHeaderLosesNothing(t *testing.T) {
	r := newRig(t, "")
	r.write("", "n,value\n1,a\n")
	r.start()
	r.expectFailure(connect.Retrying, "column v: not in the header")
	r.declare("columns: {n: int, v: {type: string, from: value}}")
	r.expect("a")
}

func TestFormsThatDoNotGrowByLinesAreRefused(t *testing.T) {
	for text, words := range map[string]string{
		"\xff\xfen\x00\n\x00": "UTF-16", "\x1f\x8b\x08": "compressed", "n,v\r1,a\r": "carriage return",
		"[\n{}\n]\n": "one object to a line", "{\n\"v\": 1\n}\n": "one object to a line",
	} {
		r := newRig(t, "")
		r.write("", text)
		r.start()
		r.expectFailure(connect.Retrying, words)
		r.stop()
	}
}

func TestAStrayQuoteAndAHugeLineAreOneBadRowEach(t *testing.T) {
	if testing.Short() {
		t.Skip("its line is longer than any row may be")
	}
	r := newRig(t, "")
	wide := strings.Repeat("w", 1000)
	r.write("", "n,v\n1,\"stray\n"+strings.Repeat("2,"+wide+"\n", 1100)+"3,"+strings.Repeat("x", maxLine)+"\n4,z\n")
	r.start()
	r.expect(append(slices.Repeat([]string{wide}, 1100), "z")...)
	if bad := r.Rejected("s"); len(bad) != 2 || !strings.Contains(bad[0].Reason, "never closed") || !strings.Contains(bad[1].Reason, "row_size") {
		t.Errorf("the bad rows are %.600s", fmt.Sprint(bad))
	}
}

func TestLatestPassesOverOnlyWhatWasThere(t *testing.T) {
	for before, after := range map[string]string{"n,v\n1,old\n2,": "new\n", "": "n,v\n1,new\n"} {
		r := newRig(t, "")
		if r.settings.Latest = true; before != "" {
			r.write("", before)
		}
		r.start()
		r.await(func() bool { return len(r.Marks("s")) > 0 })
		r.stop()
		r.write("", after)
		r.start()
		r.expect("new")
	}
}

func TestTheOldFileIsReadUntilTheNewOneIsWritten(t *testing.T) {
	r := newRig(t, "")
	r.write("", lines("a"))
	r.start()
	r.expect("a")
	r.rename("", ".1")
	r.write("", "")
	r.write(".1", lines("b")+`{"v":"c"}`)
	r.expect("a", "b")
	r.write("", "n,v\n1,d\n")
	r.expect("a", "b", "c", "d")
}

func TestRotationsWhileStopped(t *testing.T) {
	r := newRig(t, "")
	r.write(".1", "n,v\n1,older\n")
	r.write("", "n,v\n")
	r.start()
	r.await(func() bool { marks := r.Marks("s"); return len(marks) > 0 && marks[0].Next > 0 })
	r.stop()
	r.write("", "1,a\n")
	r.rename(".1", ".3")
	r.rename("", ".2")
	r.write(".1", "n,v\n1,b\n")
	r.write("", "n,v\n1,c\n")
	r.start()
	r.expect("a", "b", "c")
}

func TestCopyTruncate(t *testing.T) {
	for _, stopped := range []bool{false, true} {
		r := newRig(t, "")
		r.write("", lines("a"))
		r.start()
		if r.expect("a"); stopped {
			r.stop()
		}
		r.write("", lines("b"))
		r.copyTruncate()
		if r.write("", strings.Repeat("\x00", 20)+lines("c", "d")); stopped {
			r.start()
		}
		r.expect("a", "b", "c", "d")
	}
}

func TestALostFileIsAGap(t *testing.T) {
	r := newRig(t, "")
	r.write("", lines("a"))
	r.start()
	r.expect("a")
	r.stop()
	r.must(os.Remove(r.path("")))
	r.write("", lines("b", "c"))
	r.start()
	r.expectFailure(connect.Stopped, "on_gap: skip")
	r.stop()
	r.expect("a")
	r.settings.SkipGaps = true
	r.start()
	if r.expect("a", "b", "c"); r.feed.Stats().Gaps != 1 {
		t.Errorf("the counts are %+v", r.feed.Stats())
	}
}

func TestEachLineCountsOnceThroughRotationsAndRestarts(t *testing.T) {
	for seed := range uint64(20) {
		r, random := newRig(t, ""), rand.New(rand.NewPCG(seed, 0))
		var want []string
		write := func() {
			want = append(want, fmt.Sprint(len(want)))
			text := lines(want[len(want)-1])
			at := random.IntN(len(text))
			r.write("", text[:at])
			r.write("", text[at:])
		}
		write()
		r.start()
		r.expect(want...)
		for step := range 40 {
			switch random.IntN(6) {
			case 0:
				r.rename("", fmt.Sprint("-", 20260100+step))
			case 1:
				r.stop()
			case 2:
				r.start()
			}
			write()
		}
		r.start()
		r.expect(want...)
		r.stop()
	}
}
