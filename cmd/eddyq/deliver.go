package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/replay"
	"github.com/eddyq/eddyq/internal/store"
)

const (
	mostAhead = 16 << 20 // bytes in a sink's queue, past which files wait

	firstNotice, nextNotice = time.Second, 10 * time.Second // of what a run is waiting for
)

// A delivery takes a run's results to their sinks, through queues in a temporary folder.
type delivery struct {
	con   *console
	store *store.Store
	hub   *hub.Hub
}

// deliver is [playback.play] with the connectors at work.
func (c *playback) deliver(con *console, job job) (failure error) {
	dir, err := os.MkdirTemp("", "eddyq-deliver-")
	if err != nil {
		return fmt.Errorf("cannot make a folder for the sinks' queues: %w", err)
	}
	defer func() { failure = errors.Join(failure, os.RemoveAll(dir)) }()
	queues, err := store.Open(store.Options{Path: dir, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer func() { failure = errors.Join(failure, queues.Close()) }()
	for _, sink := range job.rules.Sinks {
		sink.Block = true // a run can wait, so it drops nothing
	}
	job.delivery = &delivery{con: con, store: queues}
	if len(job.inputs) == 0 && slices.ContainsFunc(job.rules.Sources, func(s *catalog.Source) bool { return s.Feed != nil }) {
		return c.follow(con, job)
	}
	return c.play(con, job)
}

// startForFiles starts only the sinks. A replay ends its streams and owns the clock, so no source can run beside it.
func (d *delivery) startForFiles(m *machine.Machine, input *replay.Replay) error {
	for _, s := range m.Sources() {
		reads := func(q *machine.Query) bool { return slices.Contains(q.Sources, s.Plan()) }
		if s.Feed != nil && !input.Feeds(s) && slices.ContainsFunc(m.Queries(), reads) {
			return fmt.Errorf("--deliver reads either files or sources, and the %s %q has only a source: give it %[2]s=FILE too, or give no files", s.Kind(), s.Name)
		}
		s.Feed = nil
	}
	d.start(m)
	return nil
}

func (d *delivery) start(m *machine.Machine) {
	d.hub = hub.New(hub.Options{Machine: m, Log: slog.New(slog.NewTextHandler(d.con.stderr, nil))})
	d.hub.Sync()
}

// finish waits until all is delivered or ctx ends, and adds what was not delivered to the run's own outcome.
func (d *delivery) finish(ctx context.Context, outcome error) error {
	for pause := firstNotice; !d.drains(ctx, pause) && ctx.Err() == nil; pause = nextNotice {
		for _, s := range d.hub.Sinks() {
			if s.Backlog > 0 {
				d.con.tell(fmt.Sprintf("waiting for the sink %q to take %s", s.Name, counted(int(s.Backlog), "result", "results")))
			}
		}
	}
	sinks := d.hub.Sinks()
	var lost []error
	for _, s := range sinks {
		if s.Backlog > 0 {
			lost = append(lost, fmt.Errorf("interrupted before the sink %q had taken %s", s.Name, counted(int(s.Backlog), "result", "results")))
		}
		if refused, _ := d.hub.Refused(s.Name); len(refused) > 0 {
			lost = append(lost, fmt.Errorf("the sink %q refused %s, the last because: %s", s.Name, counted(int(s.Refused), "result", "results"), refused[len(refused)-1].Reason))
		}
	}
	if d.hub.Close(); len(lost) == 0 {
		return outcome
	}
	if !errors.Is(outcome, context.Canceled) { // whose status would hide the loss
		report(d.con, outcome)
	}
	return errors.Join(lost...)
}

func (d *delivery) drains(ctx context.Context, within time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	return d.hub.Await(ctx, 0) == nil
}
