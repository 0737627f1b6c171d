package hub

import (
	"context"
	"errors"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/outbox"
)

const (
	batchResults = 1000
	batchBytes   = 512 << 10
	longestDelay = time.Hour       // that a receiver may ask for
	lastSend     = 5 * time.Second // for the batch in flight at a stop, which would otherwise be sent twice
	lastHandOver = 2 * time.Second // likewise in a cluster, where the partition takes no rows meanwhile
	settleEvery  = time.Second     // while the log cannot be written
)

// A courier takes the results of one queue to its sink.
type courier struct {
	machine *machine.Machine
	queue   *outbox.Queue
	sink    connect.Sink
	seat    connect.Seat
	monitor *connect.Monitor
	settled func()

	most    int       // in a batch; fewer while it looks for a result that was refused
	tendAt  time.Time // when a [connect.Tender] is next due
	results []connect.Result
}

// run delivers until ctx ends, whenever the partition is held.
func (c *courier) run(ctx context.Context) {
	defer c.sink.Close()
	sending, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() {
		if connect.Wait(sending, c.grace()) {
			abort()
		}
	})()
	c.most = batchResults
	for c.seat.Await(ctx) {
		items, err := c.queue.Read(c.most, batchBytes)
		switch {
		case err != nil:
		case len(items) > 0:
			err = c.deliver(ctx, sending, items)
		default:
			err = c.idle(ctx)
		}
		if errors.Is(err, machine.ErrLogLost) {
			return
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, connect.ErrNotHeld) {
			pause := c.monitor.Fail(connect.Retrying, err)
			if delay, ok := errors.AsType[*connect.Delay](err); ok {
				pause = max(pause, min(delay.Pause, longestDelay))
			}
			connect.Wait(ctx, pause)
		}
	}
}

// grace returns how long a stop waits for the batch in flight.
func (c *courier) grace() time.Duration {
	switch {
	case c.seat.Check() != nil: // the next owner may be sending it already
		return 0
	case c.seat.InCluster():
		return lastHandOver
	}
	return lastSend
}

// idle waits for results, or does the sink's own work.
func (c *courier) idle(ctx context.Context) error {
	var due <-chan time.Time
	tender, tends := c.sink.(connect.Tender)
	if tends {
		due = time.After(time.Until(c.tendAt))
	}
	select {
	case <-ctx.Done():
	case <-c.queue.Ready():
	case <-due:
		return c.tend(ctx, tender)
	}
	return nil
}

func (c *courier) tend(ctx context.Context, tender connect.Tender) error {
	pause, err := tender.Tend(ctx)
	if err == nil {
		c.tendAt = time.Now().Add(pause)
		c.monitor.Succeed()
		c.monitor.Progress()
	}
	return err
}

// deliver sends a batch, and settles as much of it as was taken or refused.
func (c *courier) deliver(ctx, sending context.Context, items []outbox.Item) error {
	c.results = c.results[:0]
	for _, item := range items {
		c.results = append(c.results, connect.Result{Line: item.Line, At: time.Unix(0, item.At), Number: item.After.Number})
	}
	done, err := c.sink.Send(sending, c.results)
	var refused []outbox.Refusal
	switch refusal, ok := errors.AsType[*connect.Refusal](err); {
	case ok && refusal.Vague && len(items)-done > 1:
		c.most, err = (len(items)-done)/2, nil
	case ok:
		c.monitor.Note(err)
		c.monitor.Log.Warn("A result was refused for good, and is set aside", "err", err.Error())
		refused = []outbox.Refusal{{At: time.Now().UnixNano(), Reason: err.Error(), Line: string(items[done].Line)}}
		done, err = done+1, nil
	case err == nil:
		c.most = min(2*c.most, batchResults)
	}
	if done == 0 {
		return err
	}
	if c.monitor.Progress(); err == nil {
		c.monitor.Succeed()
	}
	if err := c.settle(ctx, items[done-1].After, refused); err != nil {
		return err
	}
	c.settled()
	if tender, tends := c.sink.(connect.Tender); tends && err == nil && done == len(items) && time.Now().After(c.tendAt) {
		return c.tend(ctx, tender) // a queue that is never empty must not starve it
	}
	return err
}

// settle tries until ctx ends or the log is lost. Until then the batch is still in the queue, and reading on would send it again.
func (c *courier) settle(ctx context.Context, to outbox.Place, refused []outbox.Refusal) error {
	for {
		err := c.machine.Settle(c.queue, to, refused)
		if err == nil || errors.Is(err, machine.ErrLogLost) || !connect.Wait(ctx, settleEvery) {
			return err
		}
		c.monitor.Log.Debug("Delivery waits until the log can be written")
	}
}
