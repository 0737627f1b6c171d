package feed

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
	shares "github.com/eddyq/eddyq/internal/partition"
)

// newSeatedRig returns the machine of a cluster of two that has the key "mine", and a key that the other has.
func newSeatedRig(t *testing.T, stream, sql string) (r *rig, theirs string) {
	r = newRig(t, fmt.Sprintf(`
streams: {s: {columns: {k: string, ts: timestamp}, time: ts, partition_by: [k], source: {file: {path: unread}}, %s}}
queries: [{name: q, sql: %q}]`, stream, sql))
	r.seat.Share = shares.Share{Index: shares.OfText("mine", 2), Count: 2}
	for theirs = "theirs"; shares.OfText(theirs, 2) == r.seat.Index; {
		theirs += "'"
	}
	return r, theirs
}

func keyed(key string, seconds int) string {
	return fmt.Sprintf(`{"k":%q,"ts":%d}`, key, 1700000000+seconds)
}

func TestIdleFollowsOthersRows(t *testing.T) {
	r, theirs := newSeatedRig(t, "idle: 1ms, lateness: 5s", "ISTREAM(SELECT count(*) AS n FROM s [ROWS 10] HAVING count(*) > 0)")
	all := texts(keyed("mine", 0), keyed(theirs, 10), keyed("mine", 5), keyed(theirs, 11), "never read")
	rest := make(chan struct{})
	r.start(script(func(ctx context.Context, _ map[string]connect.Mark, to connect.Inlet) error {
		to.Open("p")
		for i := range 4 {
			if i == 2 {
				<-rest
			}
			r.must(to.Put(ctx, batchOf("p", all, i, i+1)))
			r.await("the message", func() bool { return r.feed.Stats().Messages > uint64(i) })
		}
		<-ctx.Done()
		return ctx.Err()
	}))
	r.await("the other's row to close the first instant", func() bool { return len(r.rows()) == 1 })
	close(rest) // the next row is just within the lateness
	r.await("the second instant", func() bool { return len(r.rows()) == 2 || len(r.Rejected("s")) > 0 })
	r.expectBad()
	r.expect("1", "2")
}

func TestOthersRowsHoldUpNoMerge(t *testing.T) {
	r, theirs := newSeatedRig(t, "", "SELECT k FROM s")
	r.start(script(func(ctx context.Context, _ map[string]connect.Mark, to connect.Inlet) error {
		to.Open("a", "b")
		r.must(to.Put(ctx, batchOf("a", texts(keyed("mine", 1), keyed("mine", 3)), 0, 2)))
		r.must(to.Put(ctx, batchOf("b", texts(keyed(theirs, 2), "never read"), 0, 1)))
		<-ctx.Done()
		return ctx.Err()
	}))
	r.awaitMark("b", 1)
	r.awaitMark("a", 1)
	r.expect(`"mine"`)
}

func TestSiftingAllocatesNothing(t *testing.T) {
	r, theirs := newSeatedRig(t, "", "SELECT k FROM s")
	s, rows := newSieve(r.seat.Share, r.Source("s")), column.NewBatch(column.String, column.Timestamp)
	for i := range int64(1000) {
		rows.AppendValues(column.StringValue([]string{"mine", theirs}[i%2]), column.TimestampValue(i))
	}
	if n := testing.AllocsPerRun(10, func() { s.sift(rows) }); n > 0 || s.kept.Len != 500 {
		t.Errorf("keeping %d rows took %v allocations", s.kept.Len, n)
	}
}

func TestStartIsLoggedAtOnce(t *testing.T) {
	r, _ := newSeatedRig(t, "", "SELECT k FROM s")
	inLog := make(chan []connect.Mark, 1)
	r.start(script(func(ctx context.Context, _ map[string]connect.Mark, to connect.Inlet) error {
		for _, epoch := range []string{"first", "made again"} {
			start := connect.Mark{Partition: "p", Epoch: epoch, Next: 7}
			r.must(to.Put(ctx, &connect.Batch{Mark: start, Logged: func() { inLog <- r.Marks("s") }}))
			if got := <-inLog; !slices.Equal(got, []connect.Mark{start}) {
				t.Errorf("the log has %v, and not %v", got, start)
			}
		}
		<-ctx.Done()
		return ctx.Err()
	}))
	r.await("the marks", func() bool { return marksOf(r.Marks("s"))["p"].Epoch == "made again" })
}
