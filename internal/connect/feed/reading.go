package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/plan"
)

const defaultMergeWait = time.Second

// A reading is one call of a source's Read, under one declaration. It is the source's inlet.
type reading struct {
	*Feed
	target  machine.Target
	marks   marks    // the writer's, once it runs
	resumed marks    // as they were at the start
	decoder *decoder // the source's
	stuck   bool     // whether the last reading failed at its position, so that only a message shows a recovery

	work, room chan struct{} // get a token when there may be more to write, and when the writer has caught up
	failed     chan struct{} // closed when the writer has given up, for the reason in err
	err        error

	mu       sync.Mutex
	merger   merger
	unseen   int   // bytes queued since the writer last took all that it could
	unlogged int64 // in the unit of Stats.Lag
	owed     int64 // likewise: others' messages, whose marks are in arrears
	sifted   sifted
}

func newReading(f *Feed, target machine.Target, stuck bool) (*reading, error) {
	d, err := newDecoder(target, f.options.Settings.SkipGaps)
	if err != nil {
		return nil, err
	}
	logged := f.options.Machine.Marks(f.options.Name)
	r := &reading{
		Feed: f, target: target, decoder: d, stuck: stuck, marks: marksOf(logged), resumed: marksOf(logged),
		work: make(chan struct{}, 1), room: make(chan struct{}, 1), failed: make(chan struct{}),
		merger: merger{column: plan.NoTime, wait: cmp.Or(f.options.Settings.MergeWait, defaultMergeWait), clock: clock{zero: time.Now()}},
	}
	if s := target.Source.Stream; s != nil {
		r.merger.column, r.merger.lateness = s.Time, time.Duration(s.Lateness)
	}
	return r, nil
}

func (r *reading) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	from := r.marks.ofPartitions()
	var writer sync.WaitGroup
	writer.Go(func() {
		if r.err = newWriter(r).run(ctx); r.err != nil {
			close(r.failed)
			cancel()
		}
	})
	if s := r.target.Source.Stream; s != nil && s.Time != plan.NoTime {
		writer.Go(func() { r.followClock(ctx) })
	}
	err := r.options.Source.Read(ctx, from, r)
	cancel()
	writer.Wait()
	return cmp.Or(r.err, err, errors.New("the source has ended"))
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Open implements [connect.Inlet].
func (r *reading) Open(partitions ...string) {
	r.mu.Lock()
	r.merger.open(partitions)
	r.mu.Unlock()
	r.latest.Store(r)
	if signal(r.work); !r.stuck {
		r.options.Monitor.Succeed()
	}
}

// Put implements [connect.Inlet].
func (r *reading) Put(ctx context.Context, b *connect.Batch) error {
	if err := r.awaitRoom(ctx); err != nil {
		return err
	}
	p, err := r.decoder.decode(b)
	if err != nil {
		return err
	}
	if len(b.Messages) > 0 {
		p.passOver(r.resumed.takeRows(b))
	}
	if p.lag = int64(len(b.Messages)); b.Head != nil && p.lag > 0 {
		p.lag = b.Next - b.Messages[0].Offset
	}
	if r.stuck && len(b.Messages) > 0 {
		r.stuck = false
		r.options.Monitor.Succeed()
	}
	r.mu.Lock()
	r.unseen, r.unlogged = r.unseen+p.size, r.unlogged+p.lag
	r.merger.add(p, b.Behind)
	r.mu.Unlock()
	signal(r.work)
	return nil
}

// awaitRoom waits while a whole record's worth is queued that the writer has not got to.
func (r *reading) awaitRoom(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unseen >= recordSize {
		r.merger.clock.stop(time.Now())
		defer func() { r.merger.clock.start(time.Now()) }()
	}
	for r.unseen >= recordSize && ctx.Err() == nil && r.fault() == nil {
		r.mu.Unlock()
		select {
		case <-r.room:
		case <-r.failed:
		case <-ctx.Done():
		}
		r.mu.Lock()
	}
	return cmp.Or(r.fault(), ctx.Err())
}

func (r *reading) fault() error {
	select {
	case <-r.failed:
		return r.err
	default:
		return nil
	}
}

// Crowded implements [connect.Inlet].
func (r *reading) Crowded(partition string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.merger.isCrowded(r.merger.byName[partition])
}

// Gap implements [connect.Inlet].
func (r *reading) Gap(what string) error {
	if !r.options.Settings.SkipGaps {
		return fmt.Errorf("%w: %s (to go on without them, set on_gap: skip)", connect.ErrGap, what)
	}
	r.gaps.Add(1)
	r.options.Monitor.Note(fmt.Errorf("%w, and were skipped: %s", connect.ErrGap, what))
	r.options.Monitor.Log.Warn("A source has skipped messages that are missing", "what", what)
	return nil
}

func (r *reading) lag() (lag int64, partitions int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.merger.all {
		if p.open {
			lag, partitions = lag+p.behind, partitions+1
		}
	}
	return lag + r.unlogged + r.owed, partitions
}
