package vault

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
)

// errUnsettled makes [cluster.Retry] try again.
var errUnsettled = fmt.Errorf("another write is still on its way: %w", nats.ErrTimeout)

// A refusal is JetStream's word that a write is not stored, and never will be.
type refusal struct{ *jetstream.APIError }

func (r refusal) Unwrap() error { return r.APIError }

func (r refusal) Error() string {
	if cluster.IsFull(r.APIError) {
		return fmt.Sprintf("JetStream has no room (%s): raise its limits on storage, or retain less history", r.Description)
	}
	return fmt.Sprintf("JetStream refuses to store it: %s (error %d)", r.Description, r.ErrorCode)
}

// refused makes a [refusal] of an error that JetStream itself gave, and returns any other as it is.
func refused(err error) error {
	if fault, ok := errors.AsType[*jetstream.APIError](err); ok && !cluster.Passes(err) {
		return refusal{fault}
	}
	return err
}

func isRefusal(err error) bool { return errors.As(err, new(refusal)) }

// isConflict reports whether a write was refused for not coming next.
func isConflict(err error) bool {
	const wrongSequence, wrongSequenceSoFar = 10071, 10164
	fault, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (fault.ErrorCode == wrongSequence || fault.ErrorCode == wrongSequenceSoFar)
}

// writeOnce repeats a write that can succeed at only one place, until its fate is known. After any error but
// a [refusal], it may or may not be stored.
//
// A try that gets no answer may be stored, then or later. The next one then conflicts with it, just as it would with
// another owner's. So look reads that place from the leader, and gives nil if this write is there, errUnsettled if
// nothing is yet, and otherwise [ErrFenced].
func writeOnce(ctx context.Context, send, look func(context.Context) error) error {
	inDoubt := false
	return cluster.Retry(ctx, func(ctx context.Context) error {
		err := send(ctx)
		switch {
		case err == nil, errors.Is(err, nats.ErrReconnectBufExceeded): // which was never sent
			return err
		case isConflict(err), errors.Is(err, jetstream.ErrNoStreamResponse): // the latter, for ever if it was deleted
			return look(ctx)
		case !isRefusal(refused(err)):
			inDoubt = true
			return err
		case !inDoubt:
			return refused(err)
		}
		// Room is checked before the place, and an earlier try may be just what took the last of it.
		if found := look(ctx); !errors.Is(found, errUnsettled) {
			return found
		}
		return errors.New("a write got no answer, and then " + refused(err).Error())
	})
}

// publish sends a message to a stream once.
func publish(ctx context.Context, c *cluster.Cluster, m *nats.Msg, options ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	return c.JS.PublishMsg(ctx, m, append(options, jetstream.WithRetryAttempts(0))...)
}

// chunkSize returns the most data for one message. It leaves room for headers, and for the base64 in which a leader gives it back.
func chunkSize(c *cluster.Cluster) int { return int(min(c.Conn.MaxPayload(), 1<<20)) * 2 / 3 }
