package gateway_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/server/results"
)

const asEvents = "Accept: text/event-stream"

var splicedIn = regexp.MustCompile(`(,"partition":\d+)?,"cursor":"[\w-]+"`)

// sameAsPartitions checks that some lines are, byte for byte and in order, those that each partition gives by itself.
func (r *readRig) sameAsPartitions(got []heard, path string) {
	r.t.Helper()
	for p := range r.partitions {
		var own strings.Builder
		for _, h := range got {
			if h.Partition == p {
				own.WriteString(splicedIn.ReplaceAllString(h.text, "") + "\n")
			}
		}
		r.same(own.String(), splicedIn.ReplaceAllString(r.tell(p, "GET "+path, ""), ""))
	}
}

// scatter gives each of some numbers to a partition at random.
func (r *readRig) scatter(random *rand.Rand, from, to int) {
	shares := make([][]int, len(r.partitions))
	for n := from; n <= to; n++ {
		p := random.IntN(len(shares))
		shares[p] = append(shares[p], n)
	}
	for p, share := range shares {
		if len(share) > 0 {
			r.push(p, share...)
		}
	}
}

func TestResumingFromEveryCursorGivesExactlyTheRest(t *testing.T) {
	for seed, path := range []string{
		"/v1/queries/numbers/results?follow=false",
		"/v1/queries/over/results?follow=false&tag.seq=1",
		"/v1/views/stored/results?from=1970-01-01T00:00:00.5Z&to=1970-01-01T00:00:02.8Z",
		"/v1/results?follow=false&query=over&query=numbers",
	} {
		t.Run(path, func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			r := newReadRig(t, 2+seed%3, results.Limits{}, 0)
			for n := 1; n < 30; n += 10 {
				r.scatter(random, n, n+9)
			}
			all := r.get(path)
			if len(all) < 20 {
				t.Fatal(all)
			}
			r.sameAsPartitions(all, path)
			if !strings.HasPrefix(path, "/v1/results") && !slices.IsSortedFunc(all, func(a, b heard) int { return a.TS.Compare(b.TS) }) {
				t.Errorf("not in order of time: %v", all)
			}
			r.peers.cutAtRandom(random)
			for i, h := range append([]heard{{Cursor: "0"}}, all...) {
				rest := r.get(path + "&after=" + h.Cursor)
				if !slices.EqualFunc(rest, all[i:], func(a, b heard) bool {
					return splicedIn.ReplaceAllString(a.text, "") == splicedIn.ReplaceAllString(b.text, "")
				}) {
					t.Fatalf("after %v\n got %v\nwant %v", h, rest, all[i:])
				}
			}
			if r.peers.cuts.Load() == 0 {
				t.Error("no answer was cut")
			}
		})
	}
}

func TestAFollowerLosesNothingToCutsAndResumesFromEveryCursor(t *testing.T) {
	const path = "/v1/queries/numbers/results"
	random := rand.New(rand.NewPCG(7, 0))
	r := newReadRig(t, 3, results.Limits{}, 0)
	for p := range 3 {
		r.push(p, 1, 2)
	}
	r.peers.cutAtRandom(rand.New(rand.NewPCG(8, 0)))
	l := r.listen("GET "+path, "")
	r.push(1, 3) // so the first cursor is of partitions that have given nothing
	all := l.take(1)
	for n := 4; n < 64; n += 10 {
		r.scatter(random, n, n+9)
	}
	all = append(all, l.take(60)...)
	r.sameAsPartitions(all, path+"?follow=false&after=2")
	if r.peers.cuts.Load() == 0 {
		t.Error("no answer was cut")
	}
	r.peers.cutAtRandom(nil)
	for i, h := range append([]heard{{Cursor: l.place}}, all...) {
		rest := slices.SortedFunc(slices.Values(all[i:]), func(a, b heard) int { return a.Row.N - b.Row.N })
		r.same(r.get(path+"?follow=false&after="+h.Cursor), fmt.Sprint(rest))
	}
	r.tellAll("DELETE /v1/queries/numbers", "")
	r.same(l.take(-1), "[]")
}

func TestAnAnswerLongerThanAnyBuffer(t *testing.T) {
	r := newReadRig(t, 2, results.Limits{}, 0)
	r.scatter(rand.New(rand.NewPCG(1, 0)), 1, 2000)
	r.tell(1, "POST /v1/streams/s", `{"ts":300,"n":0,"note":"`+strings.Repeat("long", 50_000)+`"}`)
	r.tell(1, "POST /v1/streams/s/advance", `{"to":300}`)
	const path = "/v1/queries/numbers/results?after=0"
	r.sameAsPartitions(r.get(path+"&follow=false"), path+"&follow=false")
	r.sameAsPartitions(r.listen("GET "+path, "").take(2001), path+"&follow=false")
}

func TestOtherPartitionsFlowWhileOneMoves(t *testing.T) {
	r := newReadRig(t, 3, results.Limits{}, 0)
	r.push(1, 1)
	l := r.listen("GET /v1/queries/numbers/results", "")
	seat := r.peers.unseat(1)
	r.push(1, 2)
	r.push(2, 3)
	r.same(l.take(1), "[2:3]")
	seat(cluster.ErrCut)
	got := l.take(1)
	r.same(got, "[1:2]")

	seat = r.peers.unseat(1)
	r.push(1, 4)
	seat(cluster.ErrNoOwner)
	r.same(l.take(-1), "[error: the answer is incomplete, as partition 1 cannot be read (partition 1: no node serves it just now): ask again with the last cursor as after]")
	r.same(r.get("/v1/queries/numbers/results?follow=false&after="+got[0].Cursor), "[1:4]")

	r.peers.unseat(2)(cluster.ErrNoOwner)
	r.expect("GET /v1/queries/numbers/results", "", http.StatusServiceUnavailable, "partition 2: no node serves it")
}

func TestAnIncompleteAnswerSaysSoAndKeepsItsOrder(t *testing.T) {
	const path = "/v1/queries/numbers/results?follow=false"
	r := newReadRig(t, 2, results.Limits{}, 0)
	r.scatter(rand.New(rand.NewPCG(1, 0)), 1, 100)
	all := r.get(path)
	r.peers.cutAtRandom(rand.New(rand.NewPCG(2, 0)))
	r.peers.unseat(1)(nil, cluster.ErrNoOwner)
	l := r.listen("GET "+path, "")
	got := l.take(-1)
	got, last := got[:len(got)-1], got[len(got)-1]
	if !strings.HasPrefix(last.Error, "the answer is incomplete, as partition 1 cannot be read") {
		t.Fatal(last)
	}
	if len(got) > 0 {
		l.place = got[len(got)-1].Cursor
	}
	r.same(append(got, r.get(path+"&after="+l.place)...), fmt.Sprint(all))
}

func TestAQueryThatIsDeletedDuringAMove(t *testing.T) {
	r := newReadRig(t, 2, results.Limits{}, 0)
	r.push(0, 1)
	deleted, remade := r.listen("GET /v1/queries/numbers/results", "", asEvents), r.listen("GET /v1/queries/held/results", "")
	seat := r.peers.unseat(0)
	r.tellAll("DELETE /v1/queries/numbers", "")
	r.tellAll("DELETE /v1/queries/held", "")
	r.tellAll("POST /v1/sql", "SELECT n INTO held FROM s")
	seat()
	r.same(deleted.event()+deleted.event(), ": keep-alive\nid: "+deleted.place+"\n\nevent: end\ndata: {}\n\n")
	if got := fmt.Sprint(remade.take(-1)); !strings.HasPrefix(got, "[error: partition 0 moved, and then refused to go on: cannot resume after 1") {
		t.Error(got)
	}
}

func TestEventsAndKeepAlivesHoldTheCursor(t *testing.T) {
	r := newReadRig(t, 2, results.Limits{}, 5*time.Millisecond)
	r.push(0, 1)
	r.push(1, 2)
	all := r.get("/v1/queries/numbers/results?follow=false")
	l := r.listen("GET /v1/queries/numbers/results?follow=false&after=0&back=5", "", asEvents, "Last-Event-ID: "+all[0].Cursor)
	r.same(l.event()+l.event(), "id: "+all[1].Cursor+"\ndata: "+all[1].text+"\n\nevent: end\ndata: {}\n\n")

	// A filter that passes nothing still moves on.
	end := r.get("/v1/queries/over/results?follow=false")[1].Cursor
	for l = r.listen("GET /v1/queries/over/results?id=high&after=0", "", asEvents); l.event() != ": keep-alive\nid: "+end+"\n\n"; {
	}
	space, err := r.listen("GET /v1/queries/numbers/results", "").lines.ReadByte()
	r.must(err)
	r.same(string(space), " ")
	r.same(r.listen("HEAD /v1/queries/over/results", "").place, end)
}

func TestGapsAndRewritesNameTheirPartition(t *testing.T) {
	r := newReadRig(t, 2, results.Limits{Results: 2}, 0)
	for _, query := range []string{"over", "held"} {
		r.tellAll("DELETE /v1/queries/"+query, "")
	}
	r.push(1, 1)
	l := r.listen("GET /v1/views/stored/results", "")
	r.tell(1, "POST /v1/streams/s/truncate", "")
	r.same(l.take(1), "[1:rewritten(2)]")
	r.peers.unseat(1)()
	r.push(1, 2)
	r.same(l.take(1), "[1:2]") // and not the rewrite again
	r.push(0, 1)
	fresh := r.get("/v1/views/stored/results?follow=false")
	r.same(fresh, "[0:1 1:2]")
	r.same(r.get("/v1/views/stored/results?follow=false&after="+fresh[0].Cursor), "[1:2]")

	r.tellAll("DELETE /v1/views/stored", "")
	r.push(1, 3, 4)
	all := r.get("/v1/queries/numbers/results?follow=false&after=0")
	r.same(all, "[1:gap(1-2) 0:1 1:3 1:4]")
	r.same(r.get("/v1/queries/numbers/results?follow=false&after="+all[0].Cursor), "[0:1 1:3 1:4]")
	r.same(r.get("/v1/queries/numbers/results?follow=false"), "[0:1 1:3 1:4]")
}

func TestBackIsOfEachPartition(t *testing.T) {
	r := newReadRig(t, 2, results.Limits{}, 0)
	r.push(0, 1, 3, 5)
	r.push(1, 2, 4, 6)
	for _, path := range []string{"/v1/queries/numbers/results?follow=false", "/v1/views/stored/results?follow=false"} {
		latest := r.get(path + "&back=2")
		r.same(latest, "[0:3 1:4 0:5 1:6]")
		r.same(r.get(path+"&back=1&after="+latest[0].Cursor), "[1:2 0:3 1:4 0:5 1:6]")
		r.same(r.get(path+"&back=9"), "[0:1 1:2 0:3 1:4 0:5 1:6]")
	}
	l := r.listen("GET /v1/queries/numbers/results?back=1", "")
	l.take(2)
	r.peers.unseat(0)()
	r.push(0, 7)
	r.same(l.take(1), "[0:7]")
}

func TestWhatAReaderIsRefused(t *testing.T) {
	r, other := newReadRig(t, 2, results.Limits{}, 0), newReadRig(t, 1, results.Limits{}, 0)
	r.push(0, 1)
	const one, many = "GET /v1/queries/numbers/results?", "GET /v1/results?"
	cursor := r.listen(one, "").place
	for call, want := range map[string]string{
		one + "after=1":                              "each partition has its own seq: give the cursor of the last result read, or 0",
		one + "after=":                               "it is not a cursor",
		one + "after=-1":                             "it is not a cursor",
		one + "after=" + cursor + "A":                "it is not a cursor",
		one + "after=AgAAAPcAaEY":                    "another version",
		one + "after=" + other.listen(one, "").place: "a cluster with 1 partitions, and this one has 2",
		one + "after=" + r.listen(many, "").place:    "a cursor for GET /v1/results, and not for one query's",
		many + "after=" + cursor:                     "a cursor for one query's or view's results, and not for GET /v1/results",
		"GET /v1/views/stored/results?to=noon":       `to cannot be \"noon\"`,
		"GET /v1/queries/over/rows":                  "a stream holds no rows",
		"GET /v1/queries/held/rows?limit=0":          "limit cannot be",
		one + "folow=false":                          `did you mean \"follow\"`,
		one + "follow=maybe":                         "give true or false",
		one + "back=-1":                              "give a number of results",
		one + "id=x":                                 "has no :parameters",
		one + "a=%zz":                                "cannot read the parameters",
	} {
		r.expect(call, "", http.StatusBadRequest, want)
	}
	for i := range cursor {
		r.expect(one+"after="+cursor[:i]+"_"+cursor[i+1:], "", http.StatusBadRequest, "it is not a cursor")
		r.expect(one+"after="+cursor[:i], "", http.StatusBadRequest, "it is not a cursor")
	}
	r.expect(one+"after=0", "", http.StatusBadRequest, "own seq", "Last-Event-ID: 3")
	r.expect("GET /v1/queries/number/results", "", http.StatusNotFound, `did you mean \"numbers\"`)
}

func TestAStopGivesFollowersWhatWasAccepted(t *testing.T) {
	r := newReadRig(t, 2, results.Limits{}, 0)
	lines, events := r.listen("GET /v1/queries/numbers/results", ""), r.listen("GET /v1/queries/held/results?after=0", "", asEvents)
	seat := r.peers.unseat(1)
	r.push(1, 1, 2)
	r.front.Drain()
	seat()
	r.same(lines.take(-1), "[1:1 1:2]")
	events.event()
	events.event()
	r.same(events.take(-1), "[]") // and no end, so a browser reconnects
}

func TestASelectRunsOnEveryPartition(t *testing.T) {
	r := newReadRig(t, 3, results.Limits{}, 0)
	r.tellAll("POST /v1/sql", "CREATE INPUT STREAM other (n int)")
	l, orphan := r.listen("POST /v1/sql", "SELECT n FROM s WHERE n > 1"), r.listen("POST /v1/sql", "SELECT n FROM other")
	for p := range 3 {
		r.push(p, 1, 2+p)
		r.same(l.take(1), fmt.Sprintf("[%d:%d]", p, 2+p))
	}
	r.tell(2, "POST /v1/streams/other", `{"n":5}`)
	r.same(orphan.take(1), "[2:5]")
	r.tellAll("DELETE /v1/streams/other", "")
	if got := orphan.take(-1); len(got) != 1 || !strings.Contains(got[0].Error, "other") {
		t.Error(got)
	}
	r.peers.unseat(1)()
	r.same(l.take(-1), "[error: partition 1 moved or lost its node, and a SELECT with no name cannot resume: send it again]")

	r.expect("POST /v1/sql", "SELECT m FROM s", http.StatusBadRequest, `"line":1,"column":8`)
	r.expect("POST /v1/sql?only=select", "DROP VIEW stored", http.StatusBadRequest, "SELECT")
	r.same(r.get("/v1/views/stored/results?follow=false"), "[0:1 1:1 2:1 0:2 1:3 2:4]")

	l = r.listen("POST /v1/sql", "SELECT n FROM s")
	r.front.Drain()
	r.same(l.take(-1), "[]")
}

func TestTheManualShowsARealResult(t *testing.T) {
	r := newReadRig(t, 4, results.Limits{}, 0)
	r.tellAll("POST /v1/sql", "CREATE INPUT STREAM trades (ts timestamp, sym string) TIME ts; SELECT sym INTO big_trade FROM trades")
	for p, count := range map[int]int{0: 3, 2: 6, 3: 1} {
		r.tell(p, "POST /v1/streams/trades", "ts,sym\n"+strings.Repeat("2026-03-04T05:06:07Z,ACME\n", count))
	}
	r.tell(2, "POST /v1/streams/trades", "ts,sym\n2026-03-04T05:06:08Z,ACME")
	all := r.get("/v1/queries/big_trade/results?follow=false")
	page, err := os.ReadFile("../../../docs/http-results.md")
	r.must(err)
	if last := all[len(all)-1].text; !strings.Contains(string(page), last) {
		t.Errorf("the manual lacks %s", last)
	}
}

func BenchmarkReadingKeptResults(b *testing.B) {
	const partitions, count = 8, 100_000
	r := newReadRig(b, partitions, results.Limits{}, 0)
	r.scatter(rand.New(rand.NewPCG(1, 0)), 1, count)
	var direct []string
	for _, p := range r.partitions {
		direct = append(direct, p.URL)
	}
	for name, bases := range map[string][]string{"from each partition": direct, "merged": {r.url}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, base := range bases {
					body := r.start(base, "GET /v1/queries/numbers/results?follow=false", "").Body
					_, err := io.Copy(io.Discard, body)
					r.must(errors.Join(err, body.Close()))
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/result")
		})
	}
}
