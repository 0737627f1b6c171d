package main

import (
	"errors"
	"fmt"
	"io"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/output"
	"github.com/eddyq/eddyq/internal/spill"
)

const followTick = 20 * time.Millisecond

// follow reads the sources by the wall clock, as a service would, until it is interrupted.
func (c *playback) follow(con *console, job job) (failure error) {
	if c.Sort || c.Until != nil || c.Rejects != "" {
		return usageError{errors.New("--sort, --until and --rejects are for files, and this run reads sources: leave them out, or give files")}
	}
	var out output.Writer
	var writing sync.Mutex // the sources' goroutines write, and this one flushes
	space, failed := spill.Temporary(), &failures{rules: job.rules}
	defer func() { failure = errors.Join(failure, space.Close()) }()
	options := c.Tuning.options()
	options.Runs, options.Space, options.Retire, options.Queues = job.runs, space, failed.note, job.delivery.store
	options.Deliver = func(results *engine.Results) {
		writing.Lock()
		defer writing.Unlock()
		out.Write(results)
	}
	m, err := machine.New(job.rules, options)
	if err != nil {
		return err
	}
	screen := newScreen(con)
	out = screen.writer(c.Format, m)

	reading, stopReading := untilSignal()
	defer stopReading()
	signal.Ignore(syscall.SIGPIPE)
	job.delivery.start(m)
	for err == nil && connect.Wait(reading, followTick) {
		m.Tick()
		writing.Lock()
		err = out.Flush()
		writing.Unlock()
	}
	draining, stopDraining := untilSignal()
	defer stopDraining()
	job.delivery.hub.StopSources()
	for _, s := range m.Sources() {
		if rows := m.Rejected(s.Name); len(rows) > 0 {
			con.tell(fmt.Sprintf("the %s %q had bad or late rows, the last of them: %s", s.Kind(), s.Name, rows[len(rows)-1].Reason))
		}
	}
	writing.Lock()
	err, out = out.Close(), output.NewJSON(io.Discard) // what time still causes goes only to the sinks
	writing.Unlock()
	if err != nil {
		err = fmt.Errorf("cannot write the results: %w", err)
	}
	if err = errors.Join(err, c.conclude(con, m, nil, time.Since(screen.start)), failed.report(con)); err == nil {
		err = reading.Err()
	}
	return job.delivery.finish(draining, err)
}
