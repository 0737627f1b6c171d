// Package eddyq runs many standing SQL queries at once over streams of rows, inside a Go program.
//
// [Open] an [Engine], declare streams and tables with [Engine.Define], add queries with [Engine.Register], and
// give it rows with [Engine.Push], a [Batch] or [Engine.Load]. Each [Result] goes to the [Handler] of every
// subscription to its query.
//
// This package is eddyq's one supported Go API. The module's other packages may change in any release.
// Structs may gain fields, so write their literals with field names.
package eddyq

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/spill"
)

const (
	defaultBacklog = 100_000
	tickInterval   = 10 * time.Millisecond
)

// Options configure an [Engine]. The zero value is for live input, on the wall clock.
type Options struct {
	// Recorded says that the input is a recording, which [Engine.Finish] ends. Its timestamps are not compared
	// with the clock, and the clock moves only at [Engine.Tick].
	Recorded bool

	// Now replaces the wall clock. The engine then starts no goroutine, and time passes only when it is called:
	// see [Engine.Tick]. Now is never called concurrently, and must not call the engine.
	Now func() time.Time

	// Logger takes warnings: about rules, about bad rows that are skipped, and about the first late rows of each
	// live stream. It takes the failures of queries as errors. The default is [slog.Default].
	Logger *slog.Logger

	// OnFailure, unless nil, is told of each query or instance that passes a run-time limit, after its last result.
	// It runs as a [Handler] does, so it may call the engine.
	OnFailure func(*QueryError)

	// Backlog is how many results may queue behind a busy [Handler] before new rows must wait.
	// The default is 100,000.
	Backlog int
}

// An Engine holds streams, tables and queries. It is safe for concurrent use, from handlers too.
type Engine struct {
	options Options
	done    chan struct{} // closed by Close

	// mu guards all below, and is held across every call to the machine. It is never held while a handler runs.
	mu         sync.Mutex
	machine    *machine.Machine
	refusal    error              // why no more changes are taken; nil while they are
	sources    map[string]*source // by name in lower case; made when first needed
	loaders    map[string]*loader // likewise
	warnedLate map[*catalog.Source]bool
	routes     routes
	outbox     outbox
	space      *spill.Space
	recording  *recording // nil unless the input is one
}

// Open returns an engine with no streams, tables or queries. It keeps everything in memory, but for DISK windows,
// which lie in a temporary folder until [Engine.Close].
func Open(options Options) (*Engine, error) {
	if options.Backlog < 0 {
		return nil, fmt.Errorf("the option Backlog is %d: give a number of results, or 0 for the default", options.Backlog)
	}
	ticks := options.Now == nil && !options.Recorded
	if options.Now == nil {
		options.Now = time.Now
	} else if _, err := nanosOf(options.Now()); err != nil {
		return nil, fmt.Errorf("the option Now gives a time %w", err)
	}
	options.Backlog, options.Logger = cmp.Or(options.Backlog, defaultBacklog), cmp.Or(options.Logger, slog.Default())

	e := &Engine{options: options, done: make(chan struct{}), space: spill.Temporary()}
	e.sources, e.loaders, e.warnedLate = map[string]*source{}, map[string]*loader{}, map[*catalog.Source]bool{}
	var err error
	if e.machine, err = machine.New(nil, machine.Options{
		Replay: options.Recorded, Now: options.Now, Space: e.space, Deliver: e.post, Retire: e.postFailure,
	}); err != nil {
		return nil, err
	}
	if options.Recorded {
		e.recording = newRecording(e.machine)
	}
	if ticks {
		go e.followWallClock()
	}
	return e, nil
}

// change runs f with the engine locked, and then delivers the results that it has caused.
func (e *Engine) change(f func() error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.refusal != nil {
		return e.refusal
	}
	err := f()
	e.deliver()
	return err
}

// feed is change for the calls that bring rows or time, which wait while the backlog is full.
func (e *Engine) feed(f func() error) error {
	return e.change(func() error {
		if !e.await(func() bool { return e.outbox.backlog < e.options.Backlog }) {
			return ErrBacklog
		}
		if e.refusal != nil {
			return e.refusal
		}
		return f()
	})
}

// Tick reads the clock, and delivers the results that the passing of time has caused, as when a row leaves a window.
// An engine on the wall clock does this by itself, every 10 ms.
func (e *Engine) Tick() error {
	return e.feed(func() error {
		e.machine.Tick()
		return nil
	})
}

func (e *Engine) followWallClock() {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-e.done:
			return
		case <-ticker.C:
			_ = e.change(func() error { // it fails only once the engine is closed
				if !e.outbox.busy { // or a stuck handler would let results pile up without end
					e.machine.Tick()
				}
				return nil
			})
		}
	}
}

// Close stops the engine, after which its other methods return [ErrClosed]. Closing again does nothing.
//
// It waits until the results so far have been handled, unless a handler stays on one result for a second,
// as one that calls Close does. Instants that are still open give no results: see [Engine.Finish].
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case <-e.done:
		return nil
	default:
	}
	if !e.options.Recorded {
		e.machine.Tick()
	}
	close(e.done)
	e.refusal, e.machine, e.recording = ErrClosed, nil, nil
	e.routes = routes{}
	e.drain()
	return e.space.Close()
}
