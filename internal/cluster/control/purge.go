package control

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
)

const (
	purgeEvery = time.Second
	sweepEvery = 10 * time.Minute
	// strayAfter is far longer than an order can come after its object.
	strayAfter = time.Hour
)

// tidy keeps the control stream short, until ctx ends. The home partition runs it. A round that fails is made up for by the next.
func (p *Partition) tidy(ctx context.Context) {
	stream, err := p.client.openStream(ctx)
	if err != nil {
		return
	}
	var purged uint64
	var swept time.Time
	for pause(ctx, purgeEvery) {
		var err error
		round, cancel := context.WithTimeout(ctx, 2*cluster.Patience)
		if p.Machine.Position() > purged {
			purged, err = p.client.purge(round, stream, purged)
		}
		if err == nil && time.Since(swept) > sweepEvery {
			swept, err = time.Now(), p.client.sweep(round, stream, strayAfter)
		}
		if cancel(); err != nil && ctx.Err() == nil {
			p.Log.Debug("Could not purge the control stream", "err", err)
		}
	}
}

// purge drops the orders that every partition has logged, and returns the seq of the last.
func (c *Client) purge(ctx context.Context, stream jetstream.Stream, purged uint64) (uint64, error) {
	answers, err := c.askEach(ctx, c.all, routeProbe, &question{})
	if err != nil {
		return purged, err
	}
	logged := leastPosition(answers)
	for next := purged + 1; next <= logged; {
		msg, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(c.cluster.Subject(largeTail)))
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && msg.Sequence > logged {
			break
		} else if err == nil {
			next, err = msg.Sequence+1, c.erase(ctx, objectPrefix+msg.Header.Get(jetstream.MsgIDHeader))
		}
		if err != nil {
			return purged, err
		}
	}
	if logged <= purged { // and to purge below 1 would mean everything
		return purged, nil
	} else if err := stream.Purge(ctx, jetstream.WithPurgeSequence(logged+1)); err != nil {
		return purged, err
	}
	return logged, nil
}

// sweep erases the objects whose senders never got as far as publishing their orders: those that are older,
// by more than a margin, than every order that is left.
func (c *Client) sweep(ctx context.Context, stream jetstream.Stream, margin time.Duration) error {
	info, err := stream.Info(ctx)
	if err != nil {
		return err
	}
	needed := info.TimeStamp
	if info.State.Msgs > 0 {
		needed = info.State.FirstTime
	}
	objects, err := c.cluster.Objects.List(ctx)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil
	}
	for _, o := range objects {
		if strings.HasPrefix(o.Name, objectPrefix) && needed.Sub(o.ModTime) > margin {
			err = errors.Join(err, c.erase(ctx, o.Name))
		}
	}
	return err
}
