// Package nats reads from and publishes to NATS JetStream.
package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

// patience is how long a server has to answer.
const patience = 5 * time.Second

// Connect reads the secrets that some settings name, and connects to one of their servers. ctx bounds only that.
// Unless later options say otherwise, a connection that breaks is closed for good: the client's own reconnecting
// would keep old secrets, and send what it had buffered.
func Connect(ctx context.Context, s *connectors.NATS, more ...nats.Option) (*nats.Conn, error) {
	options, err := credentials(s)
	if err != nil {
		return nil, err
	}
	d := &dialer{ctx: ctx}
	options = append(options, nats.Name("eddyq"), nats.NoReconnect(), nats.Timeout(patience), nats.FlusherTimeout(patience),
		nats.PingInterval(3*patience), nats.SetCustomDialer(d), nats.SkipHostLookup(),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})) // the default prints
	conn, err := nats.Connect(strings.Join(s.URLs, ","), append(options, more...)...)
	d.finish()
	if errors.Is(err, nats.ErrNoServers) && d.failure != nil {
		err = d.failure
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS: %w", err)
	}
	return conn, nil
}

func credentials(s *connectors.NATS) (options []nats.Option, err error) {
	password, err := connect.ReadSecret("password_file", s.PasswordFile)
	if err != nil {
		return nil, err
	}
	token, err := connect.ReadSecret("token_file", s.TokenFile)
	if err != nil {
		return nil, err
	}
	options = append(options, nats.UserInfo(s.Username, password), nats.Token(token))
	if s.CredentialsFile != "" {
		text, err := connect.ReadSecret("credentials_file", s.CredentialsFile)
		if err != nil {
			return nil, err
		}
		// The client would take any other text for the JWT, and send it.
		if !strings.Contains(text, "BEGIN NATS USER JWT") {
			return nil, fmt.Errorf("the credentials_file %s holds no user JWT: give the .creds file that nsc writes", s.CredentialsFile)
		}
		options = append(options, nats.UserCredentialBytes([]byte(text+"\n")))
	}
	if s.NKeyFile != "" {
		key, err := nats.NkeyOptionFromSeed(s.NKeyFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read a user's seed from the nkey_file %s: %w", s.NKeyFile, err)
		}
		options = append(options, key)
	}
	config, err := connect.TLSConfig(s.TLS)
	if config != nil {
		options = append(options, nats.Secure(config))
	}
	return options, err
}

// A dialer lets a context end the first connecting, handshake included.
type dialer struct {
	mu      sync.Mutex
	ctx     context.Context // nil once that is over
	release []func() bool
	failure error // which the client reports only as "no servers available"
}

func (d *dialer) Dial(network, address string) (net.Conn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	plain := net.Dialer{Timeout: patience}
	if d.ctx == nil {
		return plain.Dial(network, address)
	}
	conn, err := plain.DialContext(d.ctx, network, address)
	if d.failure = err; err == nil {
		d.release = append(d.release, context.AfterFunc(d.ctx, func() { _ = conn.Close() }))
	}
	return conn, err
}

func (d *dialer) finish() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, release := range d.release {
		release()
	}
	d.ctx, d.release = nil, nil
}

// A link is a connection that is given up at its first fault.
type link struct {
	*nats.Conn
	js jetstream.JetStream
	// alive ends with the fault as its cause. Some, such as a missing permission, come as no request's answer.
	alive context.Context
}

func dial(ctx context.Context, s *connectors.NATS) (*link, error) {
	alive, fail := context.WithCancelCause(context.Background())
	conn, err := Connect(ctx, s,
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { fail(err) }),
		nats.ClosedHandler(func(c *nats.Conn) {
			fail(fmt.Errorf("the connection to NATS was lost: %w", cmp.Or(c.LastError(), io.EOF)))
		}))
	if err != nil {
		fail(err)
		return nil, err
	}
	js, err := jetstream.New(conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &link{conn, js, alive}, nil
}

var errSilent = fmt.Errorf("JetStream gave no answer in %v", patience)

// await returns a context for one exchange with the server. Its cause says why no answer will come.
func (l *link) await(ctx context.Context) (_ context.Context, done func()) {
	ctx, fail := context.WithCancelCause(ctx)
	release := context.AfterFunc(l.alive, func() { fail(context.Cause(l.alive)) })
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	return ctx, func() {
		release()
		cancel()
		fail(nil)
	}
}

// ask makes a request of JetStream's API.
func ask[T any](ctx context.Context, l *link, request func(context.Context) (T, error)) (T, error) {
	ctx, done := l.await(ctx)
	defer done()
	answer, err := request(ctx)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		err = errors.New("JetStream is not running, or not enabled for this account")
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	return answer, err
}
