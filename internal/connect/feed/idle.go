package feed

import (
	"context"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
)

// These bound the pause between two moves of a silent stream's watermark, each of which is a record.
const leastIdleStep, mostIdleStep = 20 * time.Millisecond, time.Second

// followClock applies the stream's idle for as long as the source is connected and has no backlog, until ctx ends.
// The engine cannot know that, and would make a backlog late.
func (r *reading) followClock(ctx context.Context) {
	m, step := r.options.Machine, leastIdleStep
	for since := time.Now(); connect.Wait(ctx, step); {
		idle := m.Idle(r.target.Source) // a reload changes it in place
		if step = min(max(idle/10, leastIdleStep), mostIdleStep); idle == 0 {
			step = mostIdleStep
		}
		// A broker may send its backlog without telling its size, so the silence counts from the connection.
		if !r.isCaughtUp() {
			since = time.Now()
		} else if idle > 0 && time.Since(since) >= idle && ctx.Err() == nil {
			m.AdvanceIdle(r.target.Source)
		}
	}
}

func (r *reading) isCaughtUp() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.merger.all) > 0 && r.unlogged == 0 &&
		!slices.ContainsFunc(r.merger.all, func(p *partition) bool { return p.open && (!p.begun || p.behind > 0) })
}
