package control_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/control"
)

const (
	above   = `{sql: "SELECT n FROM loose WHERE k = :k AND n > :level", once: true}`
	between = `{sql: "SELECT n FROM loose WHERE k = :k AND n > :level AND n < :top", once: true}`
)

// afterVetting calls meanwhile once the partitions have all vetted an edit for the nth time, before that is ordered.
func (r *rig) afterVetting(meanwhile func(n int)) {
	var vetted atomic.Int64
	r.intercept(func(_ int, route string, do func() (*http.Response, error)) (*http.Response, error) {
		got, err := do()
		if route == "vet" {
			if n := int(vetted.Add(1)); n%partitions == 0 {
				meanwhile(n / partitions)
			}
		}
		return got, err
	})
}

func (r *rig) stream() jetstream.Stream {
	return must(r.cluster.JS.Stream(r.t.Context(), r.cluster.StreamName("control")))
}

func TestOfSeveralNodesThatLoadOneRuleFileOneChangesIt(t *testing.T) {
	r := newRig(t, "")
	for _, text := range []string{rules, rules + "  - {name: more, sql: SELECT k FROM loose}"} {
		r.changes.Store(0)
		got := together(4, func(int) string {
			summary, changed, err := must(control.NewClient(t.Context(), r.cluster, r)).Load(t.Context(), catalog.ReloadText("rules.yaml", text))
			return fmt.Sprint(changed, !summary.IsEmpty(), err)
		})
		if slices.Sort(got); !slices.Equal(got, append(slices.Repeat([]string{"false false <nil>"}, 3), "true true <nil>")) {
			t.Errorf("got %q", got)
		}
		if n := r.changes.Load(); n != partitions {
			t.Errorf("Changed was called %d times", n)
		}
	}
	_, _, err := r.client.Load(t.Context(), catalog.ReloadText("rules.yaml", "streams: 7"))
	if problems, ok := errors.AsType[catalog.Problems](err); !ok || problems[0].Line != 1 {
		t.Errorf("got %v", err)
	}
}

func TestAnEditIsVettedAgainOnlyIfWhatItChangesHasChanged(t *testing.T) {
	r := newRig(t, rules)
	r.expect(0, "PUT /v1/queries/q", above, "200 …")
	r.expect(0, "PUT /v1/queries/other", above, "200 …")
	r.afterVetting(func(n int) {
		if n == 1 {
			r.expect(1, "POST /v1/queries/q/params", "id,k,level\na,x,1\n", "200 …")
		}
	})
	r.expect(0, "PUT /v1/queries/q", between, "409 …has instances that do not fit…")
	r.expect(0, "DELETE /v1/queries/q/params/a", "", "200 …")

	r.afterVetting(func(n int) {
		if n > 1 {
			t.Error("it was vetted again")
			return
		}
		r.expect(1, "POST /v1/tables/listings", "sym,sector\nA,oil\n", "200 …")
		r.expect(1, "POST /v1/queries/other/params", "id,k,level\na,x,1\n", "200 …")
	})
	r.expect(0, "PUT /v1/queries/q", between, `200 …"replaced":["q"]…`)

	r.intercept(nil)
	for _, got := range together(9, func(i int) string {
		return r.at(i%partitions).send("PUT /v1/queries/q", fmt.Sprintf("{sql: SELECT n + %d FROM loose}", i))
	}) {
		r.match("racing", got, `200 …"replaced":["q"]…`)
	}
	want, _ := r.at(0).Describe("q")
	for p := range partitions {
		if got, _ := r.at(p).Describe("q"); string(got.JSON) != string(want.JSON) {
			t.Errorf("partition %d has %s, and the first has %s", p, got.JSON, want.JSON)
		}
	}
}

func TestAnInstanceThatFiredOnOnePartitionHasFiredForAll(t *testing.T) {
	r := newRig(t, rules)
	single, key := r.single(rules), keyOf(1, "k")
	row := "k,n\n" + key + ",5\n"
	for i, step := range [][3]string{
		{"PUT /v1/queries/q", above, "200"},
		{"POST /v1/queries/q/params", "id,level,top,k\nhigh,9,99,x\nlow,1,," + key, "200"},
		{"PUT /v1/queries/q", between, "409"},
		{"POST /v1/streams/loose", row, "200"},
		{"POST /v1/queries/q/params", "id,level,top,k\nlow,1,," + key, "200"}, // as it was, so it stays fired
		{"POST /v1/streams/loose", row, "200"},
		{"POST /v1/queries/q/params", "id,level,top,k\nlow,2,," + key, "200"},
		{"POST /v1/streams/loose", row, "200"},
		{"PUT /v1/queries/q", between, "200"}, // low does not fit, and is still running on the others
		{"DELETE /v1/queries/q/params/low", "", "404"},
		{"POST /v1/queries/q/params", "id,level,top,k\n", "200"},
	} {
		want := arrivalNanos.ReplaceAllString(single.send(step[0], step[1]), "Z")
		if got := arrivalNanos.ReplaceAllString(r.at(i%partitions).send(step[0], step[1]), "Z"); got != want || !strings.HasPrefix(got, step[2]) {
			t.Errorf("%q\n got %s\nwant %s", step, got, want)
		}
	}
	r.open(2)
	for p := range partitions {
		r.expect(p, "GET /v1/queries/q/params", "", single.send("GET /v1/queries/q/params", ""))
	}
	if got, want := resultsOf("q", r.all()...), resultsOf("q", single); len(want) != 2 || !slices.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatOnePartitionWouldRefuseAllRefuseOrNone(t *testing.T) {
	r := newRig(t, "streams: {s: {columns: {k: string, n: int}, partition_by: [k], retain: 0s}}")
	view := func(n int) string { return fmt.Sprintf("{sql: SELECT n + %d AS n FROM s}", n) }
	row := "k,n\n" + keyOf(2, "k") + ",5\n"
	expectView := func(want string) {
		t.Helper()
		for p := range partitions {
			r.expect(p, "GET /v1/views/v", "", "200 …"+want+"…")
		}
	}
	r.expect(0, "PUT /v1/views/v", view(1), "200 …")
	r.expect(0, "POST /v1/streams/s", row, "200 …")
	r.ahead.Add(int64(cluster.Patience))
	r.at(2).Tick()
	r.expect(0, "PUT /v1/views/v", view(2), "409 …would lose stored results…")
	expectView("n + 1")
	r.expect(0, "PUT /v1/views/v?force=true", view(2), "200 …")

	r.afterVetting(func(int) {
		r.expect(0, "POST /v1/streams/s", row, "200 …")
		r.ahead.Add(int64(cluster.Patience))
	})
	r.expect(0, "PUT /v1/views/v", view(3), "200 …it is FAILED, and keeps its results…")
	expectView("n + 3")
}

func TestLargeOrdersGoThroughObjectsAndAllThatIsLoggedIsPurged(t *testing.T) {
	r := newRig(t, rules)
	r.disown(2, "probe") // so nothing can be purged
	const count = 12_000
	instances := []byte("id,level,k\n")
	for i := range count {
		instances = fmt.Appendf(instances, "i%d,%d,%0100d\n", i, i, i)
	}
	r.expect(0, "PUT /v1/queries/q", above, "200 …")
	r.expect(1, "POST /v1/queries/q/params", string(instances), fmt.Sprintf(`200 {"accepted":%d,"removed":0,"instances":%[1]d}`, count))
	if objects := must(r.cluster.Objects.List(t.Context())); len(objects) != 1 || objects[0].Size < uint64(r.cluster.Conn.MaxPayload()) {
		t.Errorf("got %d objects", len(objects))
	}
	r.intercept(nil)
	r.expect(2, "POST /v1/streams/rates", "ts,rate\n"+strings.Repeat("2026-03-04T11:00:00Z,1\n", 80_000), `200 {"accepted":80000,…`)
	r.expectAccepted("rates", 80_000, 80_000, 80_000)
	r.until("the stream is empty", func() bool { return r.stream().CachedInfo().State.Msgs == 0 })
	if left := must(r.cluster.JS.Stream(t.Context(), "OBJ_"+r.cluster.StreamName("objects"))).CachedInfo().State.Msgs; left > 0 {
		t.Errorf("%d messages of objects are left", left)
	}
	r.open(1)
	r.expect(1, "DELETE /v1/queries/q/params/i7", "", fmt.Sprintf(`200 …"instances":%d}`, count-1))
}

func TestAPartitionThatWasAwayAppliesEachOrderOnceAndNoneIsPurgedBefore(t *testing.T) {
	r := newRig(t, rules)
	r.expect(0, "PUT /v1/queries/q", above, "200 …")
	r.intercept(func(p int, route string, do func() (*http.Response, error)) (*http.Response, error) {
		if p == 2 && route == "outcome" {
			return nil, cluster.ErrNoOwner
		}
		return do()
	})
	r.at(2).close() // it still says how far it got, and that it takes rows
	r.expect(0, "POST /v1/tables/listings", "sym,sector\nA,oil\n", "504 …has logged this change…")
	away := r.at(2).Position()

	// The same order once more, as if its acknowledgement was lost and JetStream had forgotten its id, and then some noise.
	stream := r.stream()
	order, config := must(stream.GetMsg(t.Context(), away+1)), stream.CachedInfo().Config
	config.Duplicates = 100 * time.Millisecond
	must(r.cluster.JS.UpdateStream(t.Context(), config))
	r.until("it is taken again", func() bool {
		return !must(r.cluster.JS.PublishMsg(t.Context(), &nats.Msg{Subject: order.Subject, Header: order.Header, Data: order.Data})).Duplicate
	})
	must(r.cluster.JS.Publish(t.Context(), order.Subject, []byte("\x08hello")))
	r.until("the others have found them, and the earlier ones are purged", func() bool {
		return r.at(0).Position() == away+3 && r.at(1).Position() == away+3 && r.stream().CachedInfo().State.FirstSeq > away
	})
	r.intercept(nil)
	r.open(2)
	r.until("it has caught up", func() bool { return r.at(2).Position() == away+3 && r.at(2).control.Lag() == 0 })
	r.expectAccepted("listings", 1, 1, 1)
}

func TestOrdersOutlastARestartOfNATS(t *testing.T) {
	r := newRig(t, rules)
	const senders, each = 3, 30
	var restart sync.Once
	together(senders, func(p int) string {
		for i := range each {
			if r.expect(p, "POST /v1/tables/listings", "sym,sector\nA,oil\n", `200 {"accepted":1,…`); i == each/2 {
				restart.Do(r.nats.Restart)
			}
		}
		return ""
	})
	r.expectAccepted("listings", senders*each, senders*each, senders*each)
}

func TestALaterQueryReadsTheHistoryOfABroadcastStream(t *testing.T) {
	r := newRig(t, rules)
	r.expect(0, "POST /v1/streams/rates", "ts,rate\n2026-03-04T11:00:01Z,1\n2026-03-04T11:00:02Z,2\n", "200 …")
	r.expect(1, "POST /v1/streams/rates/advance", `{"to": "2026-03-04T11:00:05Z"}`, "200 …")
	r.expect(2, "PUT /v1/queries/total", `{sql: "SELECT ISTREAM(sum(rate) AS s) FROM rates [RANGE 1 HOUR]", from: earliest}`, "200 …")
	r.match("total", strings.Join(resultsOf("total", r.at(0)), " "), `…"s":1…"s":3…`)
}

func TestAPartitionThatHasStoppedSendsItsAskersOn(t *testing.T) {
	r := newRig(t, rules)
	r.expect(0, "PUT /v1/queries/q", above, "200 …")
	gone := r.at(1)
	gone.close()
	r.intercept(func(p int, _ string, do func() (*http.Response, error)) (*http.Response, error) {
		got, err := do()
		if err != nil || got.StatusCode != http.StatusMisdirectedRequest {
			return got, err
		}
		_ = got.Body.Close()
		r.open(p)
		return do()
	})
	r.match("its own server", gone.send("DELETE /v1/queries/q/params/a", ""), "404 …no instance…")
	if r.at(1) == gone {
		t.Error("it never said 421")
	}
	r.match("its own server", gone.send("POST /v1/streams/loose", oneEach), `200 {"accepted":3,…`)
}
