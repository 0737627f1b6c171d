package nats

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

const (
	// A server hangs up on a protocol line of over 4 KiB, which also holds the reply subject.
	longestSubject = 3 << 10
	waveMessages   = 256
	unchainedFor   = time.Minute // after another publisher, or another stream, has broken a chain

	codeTooLarge    jetstream.ErrorCode = 10054
	codeWrongLastID jetstream.ErrorCode = 10070
)

// A Sink publishes each result as a message, and takes it once a stream has acknowledged it.
//
// It publishes in waves, and waits for each to be answered. A stream can reject one message and store the next, so
// a wave must not let a result overtake an earlier one of its query. There are two ways to see to that:
//
//   - In a chain, each message is to be stored only if the stream's last is the one before it. It needs a single
//     stream with no other publisher, and a server outside a cluster: a replicated stream notes a message's ID before
//     it checks the condition, and would turn the next try away for the whole duplicate window.
//   - Otherwise a wave has one result of each query.
type Sink struct {
	settings *connectors.NATSSink
	seat     connect.Seat
	subject  connect.Template
	link     *link
	chainAt  time.Time // when a chain may next be tried
}

// NewSink returns a sink that has not connected.
func NewSink(s *connectors.NATSSink, seat connect.Seat) *Sink {
	return &Sink{settings: s, seat: seat, subject: connect.NewTemplate(s.Subject, escapeToken)}
}

var percent = connect.Percent(func(c byte) bool { return c > ' ' && c <= '~' && !strings.ContainsRune(".*>$", rune(c)) })

// escapeToken keeps a value within one token, and out of the $ subjects of the server's API.
// A token cannot be empty, and no other value becomes a lone percent sign.
func escapeToken(value string) string {
	if value == "" {
		return "%"
	}
	return percent(value)
}

// A letter is a result that is ready to publish.
type letter struct {
	subject, query, id string
	data               []byte
	chained, stored    bool
}

// Send implements [connect.Sink].
func (s *Sink) Send(ctx context.Context, results []connect.Result) (taken int, err error) {
	if s.link != nil && s.link.alive.Err() != nil {
		s.Close()
	}
	if s.link == nil {
		if s.link, err = dial(ctx, &s.settings.NATS); err != nil {
			return 0, err
		}
	}
	// A failure cuts the letters short. Those before it are still sent, so that err is about the first not taken.
	letters, err := s.address(results)
	for taken < len(letters) {
		if at, failure := s.publish(ctx, letters[taken:]); failure != nil {
			letters, err = letters[:taken+at], s.explain(failure, &letters[taken+at])
		}
		for taken < len(letters) && letters[taken].stored {
			taken++
		}
	}
	if _, refused := errors.AsType[*connect.Refusal](err); err != nil && !refused {
		s.Close()
	}
	return taken, err
}

// address prepares results, up to the first that cannot be published.
func (s *Sink) address(results []connect.Result) ([]letter, error) {
	letters := make([]letter, 0, len(results))
	for i := range results {
		r := &results[i]
		f, err := r.Fields()
		if err != nil {
			return letters, err
		}
		subject := s.subject.Fill(f)
		if len(subject) > longestSubject {
			return letters, &connect.Refusal{Err: fmt.Errorf("its subject has %d bytes, and may have %d", len(subject), longestSubject)}
		}
		letters = append(letters, letter{subject: subject, query: f.Query, id: r.ID(s.seat), data: bytes.TrimSuffix(r.Line, []byte("\n"))})
	}
	return letters, nil
}

// publish sends one wave, which starts with the first letter, and returns the first that failed.
func (s *Sink) publish(ctx context.Context, letters []letter) (failed int, err error) {
	type flight struct {
		letter int
		ack    jetstream.PubAckFuture
	}
	if err := s.seat.Check(); err != nil {
		return 0, err
	}
	var wave []flight
	chained := s.link.ConnectedClusterName() == "" && time.Now().After(s.chainAt)
	queries := map[string]bool{}
	for i := 0; i < len(letters) && len(wave) < waveMessages; i++ {
		l := &letters[i]
		if l.stored || !chained && queries[l.query] {
			continue
		}
		queries[l.query] = true
		m := &nats.Msg{Subject: l.subject, Data: l.data, Header: nats.Header{jetstream.MsgIDHeader: {l.id}}}
		if l.chained = chained && len(wave) > 0; l.chained {
			m.Header.Set(jetstream.ExpectedLastMsgIDHeader, letters[wave[len(wave)-1].letter].id)
		}
		// The client's own retries would come after later messages.
		ack, failure := s.link.js.PublishMsgAsync(m, jetstream.WithRetryAttempts(0))
		if failure != nil {
			failed, err = i, failure
			break
		}
		wave = append(wave, flight{i, ack})
	}
	ctx, done := s.link.await(ctx)
	defer done()
	for _, f := range wave {
		select {
		case <-f.ack.Ok():
			letters[f.letter].stored = true
		case failure := <-f.ack.Err():
			return f.letter, failure
		case <-ctx.Done():
			return f.letter, context.Cause(ctx)
		}
	}
	return failed, err
}

// explain returns what Send says of a letter's failure: nothing, if it is only to be sent again.
func (s *Sink) explain(err error, l *letter) error {
	var code jetstream.ErrorCode
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		code = api.ErrorCode
	}
	tooLarge := code == codeTooLarge || errors.Is(err, nats.ErrMaxPayload)
	switch {
	case code == codeWrongLastID:
		s.chainAt = time.Now().Add(unchainedFor)
		return nil
	case tooLarge && l.chained: // it may fit without the chain's header
		return nil
	case code == codeTooLarge:
		return &connect.Refusal{Err: fmt.Errorf("its %d bytes and its headers exceed the stream's max_msg_size", len(l.data))}
	case tooLarge:
		return &connect.Refusal{Err: fmt.Errorf("its %d bytes and its headers exceed the server's max_payload of %d", len(l.data), s.link.MaxPayload())}
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return fmt.Errorf("no JetStream stream takes the subject %s: create one, or add the subject to one", l.subject)
	}
	return fmt.Errorf("cannot publish to %s: %w", l.subject, err)
}

// Close implements [connect.Sink].
func (s *Sink) Close() {
	if s.link != nil {
		s.link.Close()
		s.link = nil
	}
}
