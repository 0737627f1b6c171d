package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/machine"
)

// An order is the body of its message, or else is too large for that, and lies in an object that is named by its id.
const (
	inlineTail, largeTail = "control.inline", "control.large"
	objectPrefix          = "control-"
	maxInline             = 256 << 10
)

func (c *Client) openStream(ctx context.Context) (jetstream.Stream, error) {
	return c.cluster.Stream(ctx, jetstream.StreamConfig{
		Name: c.cluster.StreamName("control"), Subjects: []string{c.cluster.Subject("control.*")},
		Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew,
	})
}

const (
	// tryFor bounds one exchange with JetStream. Unlike those of [cluster.Retry] it never grows, as every order waits for it.
	tryFor   = time.Second
	tryPause = 50 * time.Millisecond
)

// persist repeats an exchange with JetStream for up to [cluster.Patience], while it fails in a way that passes.
// Each try may take longer than the last by growth.
func persist(ctx context.Context, growth time.Duration, exchange func(context.Context) error) error {
	for start, bound := time.Now(), tryFor+growth; ; bound += growth {
		try, cancel := context.WithTimeout(ctx, bound)
		err := exchange(try)
		if cancel(); err == nil || !passes(err) || time.Since(start) > cluster.Patience || !pause(ctx, tryPause) {
			return err
		}
	}
}

func passes(err error) bool { return cluster.Passes(err) || errors.Is(err, errNotStored) }

// pause reports whether some time has passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// publish puts an order in the control stream, and returns its seq. The error is fit for a client.
// If an acknowledgement is lost, JetStream knows the repeat by its id. Should it not, the partitions do.
func (c *Client) publish(ctx context.Context, id string, o *machine.Order) (seq uint64, err error) {
	subject, body := inlineTail, encode(o)
	if int64(len(body)) > min(maxInline, c.cluster.Conn.MaxPayload()/2) {
		if err := c.putObject(ctx, objectPrefix+id, body); err != nil {
			return 0, notBegun(fmt.Errorf("JetStream did not store this change (%w)", err))
		}
		subject, body = largeTail, nil
	}
	unsure := false
	err = persist(ctx, 0, func(ctx context.Context) error {
		ack, err := c.cluster.JS.PublishMsg(ctx, &nats.Msg{Subject: c.cluster.Subject(subject), Data: body}, jetstream.WithMsgID(id))
		if err == nil {
			seq = ack.Sequence
		}
		_, refused := errors.AsType[*jetstream.APIError](err)
		unsure = unsure || !refused && !errors.Is(err, jetstream.ErrNoStreamResponse) && !errors.Is(err, nats.ErrReconnectBufExceeded)
		return err
	})
	switch {
	case err == nil:
		return seq, nil
	case unsure:
		return 0, notAcknowledged(err)
	}
	return 0, notBegun(fmt.Errorf("JetStream did not take this change (%w)", err))
}

// fetch reads one order from the stream's leader. With no consumer, there is nothing to set up again when a server dies.
// An order whose id is known already is left empty, as its object may have gone.
func (c *Client) fetch(ctx context.Context, from jetstream.Stream, seq uint64, known func(id string) bool) (slot machine.Slot, o machine.Order, err error) {
	var msg *jetstream.RawStreamMsg
	err = persist(ctx, 0, func(ctx context.Context) (err error) {
		msg, err = from.GetMsg(ctx, seq)
		return err
	})
	if err != nil {
		return slot, o, err
	}
	if slot = (machine.Slot{Seq: seq, ID: msg.Header.Get(jetstream.MsgIDHeader), At: msg.Time.UnixNano()}); known(slot.ID) {
		return slot, o, nil
	}
	body := msg.Data
	if msg.Subject == c.cluster.Subject(largeTail) {
		if body, err = c.fetchObject(ctx, objectPrefix+slot.ID); err != nil {
			return slot, o, err
		}
	}
	if decode(body, &o) != nil { // no node wrote it, and every partition finds the same
		c.cluster.Log.Warn("Passed over a message in the control stream that is no order", "seq", seq)
		o = machine.Order{}
	}
	return slot, o, nil
}
