package control_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
)

// together makes some calls at once, and returns what each gave.
func together(n int, call func(i int) string) []string {
	got := make([]string, n)
	var calls sync.WaitGroup
	for i := range got {
		calls.Go(func() { got[i] = call(i) })
	}
	calls.Wait()
	return got
}

func TestOfManyRequestsWithOneKeyAndTwoBodiesOneIsApplied(t *testing.T) {
	r := newRig(t, rules)
	const rounds = 10
	for _, to := range []struct{ path, name, body, accepted string }{
		{"streams", "loose", oneEach, `"accepted":3`},
		{"tables", "listings", "sym,sector\nA,oil\n", `"accepted":1`},
	} {
		for round := range rounds {
			got := together(12, func(i int) string {
				return r.at(i%partitions).send(fmt.Sprintf("POST /v1/%s/%s key%d", to.path, to.name, round), to.body+strings.Repeat("\n", i%2))
			})
			winner := slices.IndexFunc(got, func(answer string) bool { return strings.HasPrefix(answer, "200 {") })
			if winner < 0 {
				t.Fatalf("none says that it applied the rows: %q", got)
			}
			for i, answer := range got {
				if i%2 == winner%2 {
					r.match(to.name, answer, "200 …"+to.accepted+"…")
				} else {
					r.match(to.name, answer, "422 …another body…")
				}
			}
		}
		r.expectAccepted(to.name, rounds, rounds, rounds)
	}
}

func TestARepeatCompletesARequestThatWasAppliedInPart(t *testing.T) {
	r := newRig(t, rules)
	call := "POST /v1/streams/loose " + keyOf(1, "key")
	r.disown(2)
	r.expect(0, call, oneEach, "503 Retry-After …only 2 of the 3 rows were applied, as partition 2 has no owner just now: send the same request again…")
	r.expect(0, "POST /v1/streams/loose", oneEach, "503 Retry-After …partition 2 has no owner just now, so nothing was applied…")
	r.expectAccepted("loose", 1, 1, 0)
	r.intercept(nil)
	r.open(1)
	r.expect(2, call, oneEach+"k,3\n", "422 …")
	r.expect(2, call, oneEach, `200 {"accepted":3,…`)
	r.expect(1, call, oneEach, `200 Idempotent-Replayed {"accepted":3,…`)
	r.expectAccepted("loose", 1, 1, 1)

	r.disown(2)
	r.expect(0, "POST /v1/streams/loose", oneEach, `500 {"error":"only 2 of the 3 rows were applied…would apply some rows twice…`)
	r.expect(0, "POST /v1/tables/listings", "sym,sector\nA,oil\n", "503 Retry-After …nothing was applied…")
	r.expectAccepted("listings", 0, 0, 0)
	r.intercept(func(p int, _ string, do func() (*http.Response, error)) (*http.Response, error) {
		got, err := do()
		if p == 1 && err == nil {
			got, err = nil, cluster.ErrCut
		}
		return got, err
	})
	r.expect(0, "POST /v1/streams/loose "+keyOf(0, "key"), oneEach, "503 Retry-After …only 2 of the 3 rows are known to have been applied…")
}

func TestRowsThatWereAppliedInPartAreNotCompletedUnderAnotherKeyOfTheStream(t *testing.T) {
	r := newRig(t, "")
	call := "POST /v1/streams/s " + keyOf(1, "key")
	r.expect(0, "PUT /v1/streams/s", "{columns: {k: string, n: int}, partition_by: [k]}", "200 …")
	r.disown(2)
	r.expect(0, call, oneEach, "503 …")
	r.intercept(nil)
	r.expect(0, "PUT /v1/streams/s", "{columns: {k: string, n: int}, partition_by: [n]}", "200 …")
	r.expect(0, call, oneEach, "409 …applied only 2 of its rows, and the stream has changed since…")
}

func TestAQuestionThatIsSentAgainToTheNextOwnerCountsOnce(t *testing.T) {
	r := newRig(t, rules)
	r.expect(0, "POST /v1/streams/loose mine", oneEach, "200 {…")
	r.expect(0, "PUT /v1/queries/dear", `{sql: "SELECT price FROM trades WHERE price > :level"}`, "200 …")
	for round, checkpoints := range []bool{false, true} {
		r.intercept(func(p int, route string, do func() (*http.Response, error)) (*http.Response, error) {
			if p == 1 && (route == "part" || route == "outcome") {
				if _ = must(do()).Body.Close(); checkpoints {
					must(0, r.at(p).Checkpoint())
				}
				r.open(p)
			}
			return do()
		})
		r.expect(1, "POST /v1/streams/loose", oneEach, `200 {"accepted":3,…`)
		r.expect(1, "POST /v1/tables/listings", "sym,sector\nA,oil\n", `200 {"accepted":1,…`)
		r.expect(1, "POST /v1/sql", fmt.Sprintf("CREATE INPUT STREAM s%d (n int)", round), `200 {"created":["s…`)
		r.expect(1, "POST /v1/queries/dear/params", "id,level\na,high\n", `400 {"error":"body:2…","line":2…`)
	}
	r.intercept(nil)
	r.expectAccepted("loose", 3, 3, 3)
	r.expectAccepted("listings", 2, 2, 2)

	for range 60 { // more than the rig's machines remember of clients' keys
		r.expect(0, "POST /v1/streams/loose", oneEach, "200 {…")
	}
	r.ahead.Add(int64(2 * machine.BriefKeyAge))
	r.expect(0, "POST /v1/streams/loose mine", oneEach, "200 Idempotent-Replayed …")
}

func TestAClientThatLeavesCutsNothingShort(t *testing.T) {
	r := newRig(t, rules)
	ctx, leave := context.WithCancel(t.Context())
	r.intercept(func(_ int, _ string, do func() (*http.Response, error)) (*http.Response, error) {
		defer leave()
		return do()
	})
	r.at(0).sendIn(ctx, "POST /v1/streams/loose key", oneEach)
	r.expectAccepted("loose", 1, 1, 1)
}

func TestAPartitionThatIsBehindWaitsForTheDeclaration(t *testing.T) {
	r := newRig(t, "")
	var others sync.WaitGroup
	others.Add(partitions - 1)
	r.intercept(func(p int, route string, do func() (*http.Response, error)) (*http.Response, error) {
		if route == "outcome" && p == 2 { // so it has not heard of the order
			others.Wait()
			return nil, cluster.ErrNoOwner
		} else if route == "outcome" {
			defer others.Done()
		}
		return do()
	})
	r.expect(0, "PUT /v1/streams/s", "{columns: {k: string, n: int}, partition_by: [k]}", "504 …has logged this change…partition 2 has no owner…")
	r.expect(0, "POST /v1/streams/s", oneEach, `200 {"accepted":3,…`)
}

func TestAFullSinkSplitsNoRequestAndHoldsUpNoOrder(t *testing.T) {
	r := newRig(t, rules+"  - {name: sent, sql: SELECT n FROM loose, to: out}\n"+
		"sinks: {out: {webhook: {url: 'http://127.0.0.1/never-run'}, queue_size: 1MiB, when_full: block}}")
	// The partition fills up behind the client's back, as it does by another node's rows.
	flood := machine.Input{Source: r.at(2).Target("loose").Source, Rows: sameRows(20_000, keyOf(2, "k"))}
	must(r.at(2).Offer(flood, machine.BadRows{}))
	r.expect(0, "POST /v1/streams/loose first", oneEach, `200 {"accepted":3,…`)
	for _, call := range []string{"POST /v1/streams/loose", "POST /v1/streams/loose second"} {
		r.expect(0, call, oneEach, `429 Retry-After {"error":"a sink's queue is full…`)
	}
	r.expect(0, "POST /v1/streams/loose first", oneEach, `200 Idempotent-Replayed {"accepted":3,…`)
	r.expect(0, "POST /v1/tables/listings", "sym,sector\nA,oil\n", "429 Retry-After …")
	r.expect(0, "PUT /v1/queries/more", "{sql: SELECT k FROM loose}", "200 …")
	r.expectAccepted("loose", 1, 1, 20_001)
	r.expectAccepted("listings", 0, 0, 0)

	queue := r.at(2).Sinks()[0].Queue
	items := must(queue.Read(20_000, 1<<30))
	must(0, r.at(2).Settle(queue, items[len(items)-1].After, nil))
	r.expect(0, "POST /v1/streams/loose second", oneEach, `200 {"accepted":3,…`)

	// It fills up between the question and the order. Once the stream is purged, nothing else asks that question.
	r.until("the stream is purged", func() bool { return r.stream().CachedInfo().State.Msgs == 0 })
	var probed sync.Once
	r.intercept(func(p int, route string, do func() (*http.Response, error)) (*http.Response, error) {
		got, err := do()
		if p == 2 && route == "probe" && err == nil {
			probed.Do(func() { must(r.at(2).Offer(flood, machine.BadRows{})) })
		}
		return got, err
	})
	r.expect(0, "POST /v1/tables/listings", "sym,sector\nA,oil\n", "200 …")
	r.expectAccepted("listings", 1, 1, 1)
}

func sameRows(n int, key string) *column.Batch {
	rows := column.NewBatch(column.String, column.Int)
	for range n {
		rows.AppendValues(column.StringValue(key), column.IntValue(1))
	}
	return rows
}
