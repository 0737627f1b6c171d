package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
)

// Options configure a Partition.
type Options struct {
	Index   int
	Machine *machine.Machine // with its Share set
	Changed func()           // unless nil, called after each edit, before its sender is answered
	Log     *slog.Logger
}

// A Partition applies to one machine what the cluster's clients send, for as long as this node runs it.
type Partition struct {
	Options
	client *Client
	keys   sync.Map      // from each heldKey to a channel that is closed when it is let go
	nudge  chan struct{} // says that known has grown

	mu      sync.Mutex
	reached uint64        // the machine's position, once all that follows from that has been done
	known   uint64        // the last seq that the stream is known to have
	trouble error         // why the next order cannot be applied, if so
	moved   chan struct{} // closed and replaced when reached or trouble changes
}

// NewPartition returns a partition, which applies no order until it is run.
func NewPartition(client *Client, o Options) *Partition {
	position := o.Machine.Position()
	return &Partition{Options: o, client: client, nudge: make(chan struct{}, 1), reached: position, known: position, moved: make(chan struct{})}
}

// Writer returns the writer for the partition's server. It goes on working after the partition has moved.
func (p *Partition) Writer() server.Writer { return writer{p.client, p.Machine} }

// Lag returns the number of orders that the partition has yet to apply.
func (p *Partition) Lag() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.known - p.reached
}

const (
	// The sender of an order asks each partition for its outcome, which is how they hear of it.
	// They look by themselves only in case the sender has died.
	lookEvery = time.Second
	// retryEvery is for an order that could not be read or logged.
	retryEvery = 200 * time.Millisecond
)

// errMoving answers what needs the partition after Run has returned.
var errMoving = fmt.Errorf("the partition is moving: %w", machine.ErrLogLost)

// Run follows the control stream until ctx ends, and then returns nil. It returns an error earlier only if the
// partition cannot go on here: one that wraps [machine.ErrLogLost] if it has passed to another node.
func (p *Partition) Run(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	var chores sync.WaitGroup
	defer func() {
		if ctx.Err() != nil {
			err = nil
		}
		p.update(func() { p.trouble = errMoving })
		cancel()
		chores.Wait()
	}()
	stream, err := p.client.openStream(ctx)
	if err != nil {
		return err
	}
	p.hear(stream.CachedInfo().State.LastSeq)
	chores.Go(func() { p.look(ctx) })
	if p.Index == partition.Home {
		chores.Go(func() { p.tidy(ctx) })
	}
	for ctx.Err() == nil {
		if p.Lag() == 0 {
			select {
			case <-p.nudge:
			case <-ctx.Done():
			}
		} else if err := p.next(ctx, stream); err != nil {
			return err
		}
	}
	return nil
}

// next applies the order after the machine's position, or waits a little if it cannot yet.
func (p *Partition) next(ctx context.Context, stream jetstream.Stream) error {
	seq := p.Machine.Position() + 1
	slot, order, err := p.client.fetch(ctx, stream, seq, func(id string) bool { return p.Machine.OutcomeOf(id) != nil })
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		if info, unread := stream.Info(ctx); unread == nil && info.State.FirstSeq > seq {
			return fmt.Errorf("the control stream no longer has order %d, which partition %d needs: another node has run the partition meanwhile, "+
				"or the stream was purged by hand", seq, p.Index)
		}
	}
	if err != nil {
		err = fmt.Errorf("order %d cannot be read from the control stream: %w", seq, err)
	} else if err = p.Machine.Obey(slot, &order); errors.Is(err, machine.ErrLogLost) || err != nil && !errors.Is(err, machine.ErrNotLogged) {
		return err
	}
	if err != nil {
		if ctx.Err() == nil {
			p.stumble(err)
			pause(ctx, retryEvery)
		}
		return nil
	}
	if order.Verb == machine.OrderEdit && p.Changed != nil && !errors.Is(p.Machine.OutcomeOf(slot.ID).Err, machine.ErrRaced) {
		p.Changed()
	}
	p.update(func() { p.reached, p.trouble = seq, nil })
	return nil
}

func (p *Partition) stumble(err error) {
	p.update(func() {
		if p.trouble == nil {
			p.Log.Warn("The partition cannot follow the control stream, and keeps trying", "err", err)
		}
		p.trouble = err
	})
}

func (p *Partition) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.moved)
	p.moved = make(chan struct{})
}

// look finds out now and then how far the stream goes, until ctx ends.
func (p *Partition) look(ctx context.Context) {
	for pause(ctx, lookEvery) {
		try, cancel := context.WithTimeout(ctx, tryFor)
		if stream, err := p.client.cluster.JS.Stream(try, p.client.cluster.StreamName("control")); err == nil {
			p.hear(stream.CachedInfo().State.LastSeq)
		}
		cancel()
	}
}

// hear takes note that the stream has an order.
func (p *Partition) hear(seq uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if seq > p.known {
		p.known = seq
		select {
		case p.nudge <- struct{}{}:
		default:
		}
	}
}

// reach returns once the partition has applied an order, or is unable to.
func (p *Partition) reach(ctx context.Context, seq uint64) error {
	for p.hear(seq); ; {
		p.mu.Lock()
		reached, trouble, moved := p.reached, p.trouble, p.moved
		p.mu.Unlock()
		if reached >= seq {
			return nil
		} else if trouble != nil {
			return trouble
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return errMoving // or else nobody reads the answer
		}
	}
}
