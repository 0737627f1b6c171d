// Package kafka reads Kafka topics, and produces results to them.
//
// The source sends its own fetch requests, and leaves to the library only connections and the format of records.
// The library's consumer retries in silence, and does not tell of a partition that has nothing to read, or of offsets that
// hold no message. A merge by time needs to know all three.
package kafka

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

const (
	answerWait = 10 * time.Second // for a connection, and for a response beyond the time that its request allows
	retryPause = 100 * time.Millisecond
)

// newClient connects to nothing yet. Each connection reads the secrets afresh.
func newClient(k *connectors.Kafka, seat connect.Seat, more ...kgo.Opt) (*kgo.Client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(k.Brokers...),
		kgo.ClientID(seat.Own(seat.Program())),
		kgo.DisableClientMetrics(),
		kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, k.TLS, network, address)
			if err != nil {
				return nil, err
			}
			return heldConn{conn, seat}, nil
		}),
		kgo.RequestTimeoutOverhead(answerWait),
		kgo.RequestRetries(len(k.Brokers)), // enough to try each; longer outages are the caller's to report
		kgo.RetryBackoffFn(func(tries int) time.Duration { return time.Duration(min(tries, 10)) * retryPause }),
	}
	if k.Username != "" {
		options = append(options, kgo.SASL(mechanism(k)))
	}
	return kgo.NewClient(append(options, more...)...)
}

func dial(ctx context.Context, settings *connectors.TLS, network, address string) (net.Conn, error) {
	config, err := connect.TLSConfig(settings)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: answerWait}
	if config == nil {
		return dialer.DialContext(ctx, network, address)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, network, address)
}

// A heldConn writes only while its partition of the cluster is held. The library retries on its own, out of a sink's sight.
type heldConn struct {
	net.Conn
	seat connect.Seat
}

func (c heldConn) Write(p []byte) (int, error) {
	if err := c.seat.Check(); err != nil {
		return 0, fmt.Errorf("%w: %w", err, net.ErrClosed) // which the library retries, as the same producer
	}
	return c.Conn.Write(p)
}

func mechanism(k *connectors.Kafka) sasl.Mechanism {
	login := func(context.Context) (scram.Auth, error) {
		password, err := connect.ReadSecret("password_file", k.PasswordFile)
		return scram.Auth{User: k.Username, Pass: password}, err
	}
	switch k.Mechanism {
	case "scram-sha-256":
		return scram.Sha256(login)
	case "scram-sha-512":
		return scram.Sha512(login)
	}
	return plain.Plain(func(ctx context.Context) (plain.Auth, error) {
		auth, err := login(ctx)
		return plain.Auth{User: auth.User, Pass: auth.Pass}, err
	})
}

// unreachable words the failure of a request that any broker could have answered.
func unreachable(k *connectors.Kafka, err error) error {
	return fmt.Errorf("cannot use the brokers at %s (check brokers, tls, username, password_file and mechanism): %w",
		strings.Join(k.Brokers, ", "), err)
}
