package service

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/metrics"
)

const (
	tickEvery  = 20 * time.Millisecond  // the most that a result is delayed if only time causes it
	checkEvery = 100 * time.Millisecond // whether a checkpoint is due
	retryAfter = 10 * time.Second       // a checkpoint that failed
)

// A core is a machine and what runs beside it. A service has one, and a node has one for each of its partitions.
type core struct {
	log      *slog.Logger
	now      func() time.Time
	machine  *machine.Machine
	hub      *hub.Hub
	latest   *results.Store
	latency  metrics.Latency
	failures failureLog
}

// newCore returns a core with no machine yet, and the options to open that with.
func newCore(log *slog.Logger, o machine.Options) (*core, machine.Options) {
	if o.Now == nil {
		o.Now = time.Now
	}
	c := &core{log: log, now: o.Now, latest: results.NewStore(results.Limits{})}
	o.Deliver, o.Latency = c.latest.Append, c.latency.Observe
	o.Retire, o.Removed, o.Results = c.failures.note, c.latest.Remove, c.latest.Transfer
	o.Release, o.Seq = c.latest.Release, c.latest.Seq
	return c, o
}

// serverOptions returns what every server of the core is given.
func (c *core) serverOptions(config *Config) server.Options {
	return server.Options{
		Machine: c.machine, Results: c.latest, Log: c.log, Now: c.now, Workers: config.Workers, Limits: config.Limits, Connectors: c.hub,
	}
}

// sources returns where the core's metrics are read from.
func (c *core) sources() metrics.Sources {
	return metrics.Sources{
		Stats: c.machine.Stats, Storage: c.machine.StorageStats, Latency: &c.latency, Now: c.now, Gauges: c.machine, Connectors: c.hub,
	}
}

// run does all that no request prompts, until ctx ends.
func (c *core) run(ctx context.Context, api *server.Server) {
	var running sync.WaitGroup
	for _, job := range []func(context.Context){api.SweepUntil, api.Watcher().Run, c.catchUp, c.keepStorage, c.tendViews, c.tick} {
		running.Go(func() { job(ctx) })
	}
	running.Wait()
}

// tick lets time pass for the machine, so that rows leave their windows with no arrival needed.
func (c *core) tick(ctx context.Context) {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.machine.Tick()
			c.failures.flush(c.log)
		case <-ctx.Done():
			return
		}
	}
}

// keepStorage takes the checkpoints that come due, and tells when the log fails and recovers, until ctx ends.
func (c *core) keepStorage(ctx context.Context) {
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	var retry time.Time
	for wasWritable := true; ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		fault := c.machine.LogFault()
		switch {
		case fault != nil && wasWritable:
			c.log.Error("Rows and changes are refused until the log can be written", "err", fault)
		case fault == nil && !wasWritable:
			c.log.Info("The log can be written again")
		}
		if wasWritable = fault == nil; time.Now().Before(retry) || !c.machine.CheckpointIsDue() {
			continue
		}
		start := time.Now()
		if err := c.machine.Checkpoint(); errors.Is(err, machine.ErrLogLost) {
			return // the partition is being given up, which logs why
		} else if err != nil {
			retry = time.Now().Add(max(retryAfter, 10*time.Since(start)))
			c.log.Error("A checkpoint failed: nothing is lost, but the log grows until one succeeds", "err", err)
		}
	}
}
