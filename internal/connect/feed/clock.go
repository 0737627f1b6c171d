package feed

import "time"

// A clock measures the waits for other partitions. It stands still while the source is kept waiting, since a
// partition that cannot be heard has not been silent.
type clock struct {
	zero    time.Time
	stopped time.Time // zero while it runs
	started time.Time // after the last stop
}

func (c *clock) read(now time.Time) time.Duration {
	if !c.stopped.IsZero() {
		now = c.stopped
	}
	return now.Sub(c.zero)
}

func (c *clock) stop(now time.Time) { c.stopped = now }

func (c *clock) start(now time.Time) {
	*c = clock{zero: c.zero.Add(now.Sub(c.stopped)), started: now}
}

// hasRun reports whether it has not stopped for some time.
func (c *clock) hasRun(now time.Time, d time.Duration) bool {
	return c.stopped.IsZero() && now.Sub(c.started) >= d
}
