package feed

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
)

func TestIdleWaitsForTheSourceToCatchUp(t *testing.T) {
	r := newRig(t, `
streams: {s: {columns: {ts: timestamp}, time: ts, idle: 1ms, source: {file: {path: unread}}}}
queries: [{name: q, sql: "ISTREAM(SELECT count(*) AS n FROM s [ROWS 10] HAVING count(*) > 0)"}]`)
	r.must(r.Checkpoint())
	r.crash()
	old := time.Now().Add(-time.Minute).Unix()
	all := texts(fmt.Sprintf(`{"ts":%d}`, old), fmt.Sprintf(`{"ts":%d}`, old+1))
	var isUp atomic.Bool
	rest := make(chan struct{})
	r.start(script(func(ctx context.Context, _ map[string]connect.Mark, to connect.Inlet) error {
		if !isUp.Load() {
			return errors.New("down")
		}
		to.Open("p")
		r.must(to.Put(ctx, batchOf("p", all, 0, 1)))
		<-rest
		r.must(to.Put(ctx, batchOf("p", all, 1, 2)))
		<-ctx.Done()
		return ctx.Err()
	}))
	passTime := func() {
		until := time.Now().Add(5 * leastIdleStep).UnixNano()
		r.await("the clock", func() bool { return r.Tick() > until })
	}
	passTime()
	isUp.Store(true)
	r.awaitMark("p", 1)
	passTime()
	close(rest)
	r.await("idle to close the last instant", func() bool {
		r.Tick()
		return len(r.rows()) == 2 || len(r.Rejected("s")) > 0
	})
	r.crash()
	r.expectBad()
	r.expect("1", "2")
}
