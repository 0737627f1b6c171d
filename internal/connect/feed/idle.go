package feed

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/window"
)

// These bound the pause between two moves of a silent stream's watermark, each of which is a record.
const leastIdleStep, mostIdleStep = 20 * time.Millisecond, time.Second

// sifted tells what has come to a sieve. It is zero if nothing has.
type sifted struct {
	seen, kept time.Time // when a row last came, and when one was last kept
	latest     int64     // the latest event time
}

// followClock applies the stream's idle for as long as the source is connected and has no backlog, until ctx ends.
// The engine cannot know that, and would make a backlog late.
//
// A machine of a cluster may get no rows from a source that is not silent at all. The wall clock could then make its next
// rows late, and a busy source is never caught up for long. So its idle follows the others' rows, as one machine's watermark would.
func (r *reading) followClock(ctx context.Context) {
	m, step, followed := r.options.Machine, leastIdleStep, int64(math.MinInt64)
	for since := time.Now(); connect.Wait(ctx, step); {
		idle := m.Idle(r.target.Source) // a reload changes it in place
		if step = min(max(idle/10, leastIdleStep), mostIdleStep); idle == 0 {
			step = mostIdleStep
		}
		// A broker may send its backlog without telling its size, so the silence counts from the connection.
		isCaughtUp, s := r.progress()
		if !isCaughtUp {
			since = time.Now()
		}
		switch {
		case idle == 0 || ctx.Err() != nil:
		case isCaughtUp && time.Since(since) >= idle && time.Since(s.seen) >= idle:
			m.AdvanceIdle(r.target.Source)
		case s.seen.After(s.kept) && time.Since(s.kept) >= idle && s.latest > followed:
			if _, err := m.Advance(r.target.Source, window.Earlier(s.latest, r.target.Source.Stream.Lateness+1)); err == nil {
				followed = s.latest
			}
		}
	}
}

func (r *reading) progress() (isCaughtUp bool, s sifted) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.merger.all) > 0 && r.unlogged == 0 &&
		!slices.ContainsFunc(r.merger.all, func(p *partition) bool { return p.open && (!p.begun || p.behind > 0) }), r.sifted
}
