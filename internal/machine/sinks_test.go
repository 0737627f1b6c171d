package machine

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/outbox"
	"github.com/eddyq/eddyq/internal/server/results"
)

const sinkRules = `
streams: {s: {columns: {n: int}}}
sinks:
  out: {file: {path: out}}
`

// newSinking returns a machine whose results are numbered as the service's are.
func newSinking(t *testing.T, rules string) *logged {
	l := newLogged(t, rules, Options{})
	l.reopenNumbered()
	return l
}

func (l *logged) reopenNumbered() {
	latest := results.NewStore(results.Limits{})
	o := &l.options
	o.Deliver, o.Release, o.Removed, o.Seq, o.Results = latest.Append, latest.Release, latest.Remove, latest.Seq, latest.Transfer
	l.crash()
}

var notCompared = regexp.MustCompile(`"ts":.*"row":|"query":|["{}\n]`)

// expectQueued compares what waits for the first sink, with each line as "QUERY,seq:N,n:VALUE".
func (l *logged) expectQueued(want ...string) []outbox.Item {
	l.t.Helper()
	items, err := l.Sinks()[0].Queue.Read(1000, 1<<20)
	l.must(err)
	var got []string
	for _, item := range items {
		got = append(got, notCompared.ReplaceAllString(string(item.Line), ""))
	}
	if !slices.Equal(got, want) {
		l.t.Fatalf("the queue holds %q, want %q", got, want)
	}
	return items
}

func (l *logged) put(kind, name, text string) {
	l.t.Helper()
	l.edit(catalog.Edit{Verb: catalog.Put, Kind: kind, Name: name, Text: []byte(text)})
	l.must(l.CatchUp(l.t.Context(), name))
}

func TestAQueueOutlastsCrashesAndChangesOfItsSink(t *testing.T) {
	rules := sinkRules + "queries: [{name: q, sql: SELECT n FROM s, to: out}, {name: other, sql: SELECT n FROM s}]"
	l := newSinking(t, rules)
	l.send("s", 1, 2)
	l.must(l.Checkpoint())
	l.send("s", 3)
	items := l.expectQueued("q,seq:1,n:1", "q,seq:2,n:2", "q,seq:3,n:3")
	l.must(l.Settle(l.Sinks()[0].Queue, items[1].After, []outbox.Refusal{{Reason: "no"}}))
	l.reopenNumbered()
	l.edit(catalog.ReloadText("rules.yaml", strings.Replace(rules, "path: out", "path: elsewhere", 1)))
	l.send("s", 4)
	l.expectQueued("q,seq:3,n:3", "q,seq:4,n:4")
	if s := l.Sinks()[0].Queue.Stats(); s.Delivered != 1 || s.Refused != 1 {
		t.Errorf("got %+v", s)
	}

	l.edit(catalog.ReloadText("rules.yaml", "streams: {s: {columns: {n: int}}}"))
	l.edit(catalog.ReloadText("rules.yaml", rules))
	l.send("s", 5)
	l.reopenNumbered()
	l.expectQueued("q,seq:1,n:5")
}

func TestASinkGetsTheSeqsThatReadersDo(t *testing.T) {
	l := newSinking(t, sinkRules)
	l.send("s", 1, 2)
	l.pass(time.Second)
	l.put("query", "past", "{sql: SELECT n FROM s, from: earliest, to: out}")
	l.put("query", "later", "{sql: SELECT n FROM s WHERE n > 2}")
	l.send("s", 3)
	l.put("query", "later", "{sql: SELECT n FROM s WHERE n > 2, to: out}")
	l.edit(catalog.Edit{Verb: catalog.Delete, Kind: "query", Name: "past"})
	l.send("s", 4)
	l.expectQueued("past,seq:3,n:3", "later,seq:2,n:4")
}

func TestAPausedViewsResultsReachItsSinkWhenItResumes(t *testing.T) {
	l := newSinking(t, sinkRules)
	l.send("s", 1)
	l.pass(time.Second)
	l.put("view", "v", "{sql: SELECT n FROM s, to: out}")
	l.send("s", 2)
	l.edit(catalog.Edit{Verb: catalog.Script, Text: []byte("ALTER VIEW v PAUSE")})
	l.send("s", 3)
	l.expectQueued("v,seq:2,n:2")
	l.edit(catalog.Edit{Verb: catalog.Script, Text: []byte("ALTER VIEW v RESUME")})
	l.send("s", 4)
	l.reopenNumbered()
	l.expectQueued("v,seq:2,n:2", "v,seq:3,n:3", "v,seq:4,n:4")
}

func TestAFullSinkThatBlocksRefusesRowsUntilItDelivers(t *testing.T) {
	l := newSinking(t, strings.Replace(sinkRules, "out}}", "out}, queue_size: 1MiB, when_full: block}", 1)+
		"queries: [{name: q, sql: SELECT n FROM s, to: out}]")
	l.send("s", make([]int, 20_000)...)
	l.must(l.Checkpoint())
	l.reopenNumbered()
	if _, err := l.Offer(Input{Source: l.Source("s"), Rows: numbers(1)}, BadRows{}); !errors.Is(err, ErrSinkFull) {
		t.Fatalf("got %v", err)
	}
	q := l.Sinks()[0].Queue
	items, err := q.Read(20_000, 1<<30)
	l.must(err)
	l.must(l.Settle(q, items[19_998].After, nil))
	l.send("s", 7)
	l.expectQueued("q,seq:20000,n:0", "q,seq:20001,n:7")
}
