package nats_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/queries/connectors"
)

func TestMain(m *testing.M) {
	natstest.Main()
	connecttest.Main(m)
}

func check(t testing.TB, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	if t.Helper(); err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func wantList(t *testing.T, got []string, want ...string) {
	if t.Helper(); !slices.Equal(got, want) {
		t.Fatalf("got  %.2000q\nwant %.2000q", got, want)
	}
}

// A stream takes the subjects that start with its name.
type stream struct {
	jetstream.Stream
	t    *testing.T
	js   jetstream.JetStream
	name string
	at   connectors.NATS
}

func newStream(t *testing.T, server *natstest.Server, name string, config jetstream.StreamConfig) *stream {
	t.Helper()
	s := &stream{t: t, js: server.JetStream(), name: name, at: connectors.NATS{URLs: []string{server.URL}}}
	s.create(config)
	return s
}

func (s *stream) create(config jetstream.StreamConfig) {
	s.t.Helper()
	config.Name, config.Subjects = s.name, []string{s.name + ".>"}
	natstest.Retry(s.t, func(ctx context.Context) (err error) {
		s.Stream, err = s.js.CreateOrUpdateStream(ctx, config)
		return err
	})
}

// publish sends each word, under the subject of its first letter.
func (s *stream) publish(words string) {
	s.t.Helper()
	for word := range strings.FieldsSeq(words) {
		_, err := s.js.Publish(s.t.Context(), s.name+"."+word[:1], []byte(word))
		check(s.t, err)
	}
}

func (s *stream) stored() (all []*jetstream.RawStreamMsg) {
	s.t.Helper()
	var info *jetstream.StreamInfo
	natstest.Retry(s.t, func(ctx context.Context) (err error) {
		info, err = s.Info(ctx)
		return err
	})
	consumer := must(s.CreateConsumer(s.t.Context(), jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true}))
	for m := range must(consumer.Fetch(int(info.State.Msgs))).Messages() {
		all = append(all, &jetstream.RawStreamMsg{Subject: m.Subject(), Header: m.Headers(), Data: m.Data(), Time: must(m.Metadata()).Timestamp})
	}
	return all
}

// An inlet writes down what a source gives it, and keeps its marks from one reading to the next.
type inlet struct {
	t        *testing.T
	settings connectors.Source
	marks    map[string]connect.Mark
	log      []string
	last     connect.Message
	onPut    func() // called once
	until    int64
}

func (s *stream) inlet(settings connectors.Source, letters ...string) *inlet {
	settings.NATS = &connectors.NATSSource{NATS: s.at, Stream: s.name}
	for _, letter := range letters {
		settings.NATS.Subjects = append(settings.NATS.Subjects, s.name+"."+letter)
	}
	return &inlet{t: s.t, settings: settings, marks: map[string]connect.Mark{}}
}

var errEnough = errors.New("the test has read enough")

func (*inlet) Open(...string)      {}
func (*inlet) Crowded(string) bool { return false }

func (in *inlet) Put(_ context.Context, b *connect.Batch) error {
	for _, in.last = range b.Messages {
		in.log = append(in.log, string(in.last.Data))
	}
	in.marks[b.Partition] = b.Mark
	if act := in.onPut; act != nil {
		in.onPut = nil
		act()
	}
	if b.Next == in.until+1 {
		return errEnough
	}
	return nil
}

func (in *inlet) Gap(what string) error {
	if !in.settings.SkipGaps {
		return fmt.Errorf("%w: %s", connect.ErrGap, what)
	}
	in.log = append(in.log, "GAP")
	return nil
}

// read reads until the mark is just past a sequence.
func (in *inlet) read(until int64) error {
	ctx, cancel := context.WithTimeout(in.t.Context(), 20*time.Second)
	defer cancel()
	return in.readWithin(ctx, until)
}

func (in *inlet) readWithin(ctx context.Context, until int64) error {
	in.log, in.until = nil, until
	if err := nats.NewSource(&in.settings).Read(ctx, in.marks, in); !errors.Is(err, errEnough) {
		return err
	}
	return nil
}

func (in *inlet) want(until int64, words string) {
	in.t.Helper()
	check(in.t, in.read(until))
	wantList(in.t, in.log, strings.Fields(words)...)
}
