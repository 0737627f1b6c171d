package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// trySeconds bound the tries that follow no answer. A stream with no leader answers nothing, and gets one after 3 to 9 s,
// so the tries are short meanwhile. The others allow for a server that is only slow.
var trySeconds = [...]int{1, 2, 1, 1, 1, 1, 1, 1, 4, 8}

const firstPause, longestPause = 20 * time.Millisecond, 250 * time.Millisecond

// Retry repeats one exchange with JetStream, which must be safe to repeat, for as long as it fails in a way that passes.
func Retry(ctx context.Context, exchange func(context.Context) error) error {
	for try, pause := 0, firstPause; ; pause = min(2*pause, longestPause) {
		bounded, cancel := context.WithTimeout(ctx, time.Duration(trySeconds[try])*time.Second)
		err := exchange(bounded)
		if bounded.Err() != nil {
			try = min(try+1, len(trySeconds)-1)
		}
		if cancel(); err == nil || ctx.Err() == nil && !Passes(err) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("%w (JetStream last gave: %w)", context.Cause(ctx), err)
		}
	}
}

// Passes reports whether an error is one that a reconnection, an election or a little time ends.
func Passes(err error) bool {
	if fault, ok := errors.AsType[*jetstream.APIError](err); ok {
		const unavailable, notLeader, noPeers, offline = 10008, 10009, 10005, 10118
		const firstCopyOnItsWay = 10158 // a repeat has come while a slow server still replicates the try before it
		switch fault.ErrorCode {
		case unavailable, notLeader, noPeers, offline, firstCopyOnItsWay:
			return true
		}
		return fault.Code == http.StatusTooManyRequests
	}
	for _, passing := range []error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, jetstream.ErrNoStreamResponse,
		nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, nats.ErrDisconnected,
	} {
		if errors.Is(err, passing) {
			return true
		}
	}
	return false
}

// IsFull reports whether JetStream has refused a write for want of room.
func IsFull(err error) bool {
	const accountFull, serverFull, streamFull = 10002, 10023, 10077
	return hasCode(err, accountFull) || hasCode(err, serverFull) || hasCode(err, streamFull)
}

const notClustered jetstream.ErrorCode = 10074

func hasCode(err error, code jetstream.ErrorCode) bool {
	fault, ok := errors.AsType[*jetstream.APIError](err)
	return ok && fault.ErrorCode == code
}

// Reconnecting returns the options for a connection that outlasts any server. It buffers nothing while it is down,
// so no message is sent long after its sender has given up.
func Reconnecting() []nats.Option {
	return []nats.Option{
		func(o *nats.Options) error {
			o.AllowReconnect = true
			return nil
		},
		nats.MaxReconnects(-1), nats.ReconnectWait(longestPause), nats.ReconnectBufSize(-1), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(3), // a frozen server is left before a lease has passed
	}
}
