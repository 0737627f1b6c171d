package nats_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/queries/connectors"
)

type config = jetstream.StreamConfig

var (
	stops = connectors.Source{}
	skips = connectors.Source{SkipGaps: true}
)

// A scene is a test with a stream of its own.
type scene struct {
	name   string
	config config
	play   func(*testing.T, *stream)
}

// play runs scenes on one server. They mostly wait, so all run at once.
func play(t *testing.T, scenes []scene) {
	t.Parallel()
	server := natstest.Start(t)
	var playing sync.WaitGroup
	for i, s := range scenes {
		playing.Go(func() {
			t.Run(s.name, func(t *testing.T) { s.play(t, newStream(t, server, fmt.Sprint("s", i), s.config)) })
		})
	}
	playing.Wait()
}

func TestSource(t *testing.T) {
	play(t, []scene{
		{"resumes from its mark", config{}, func(t *testing.T, s *stream) {
			in := s.inlet(stops)
			s.publish("a1 b2")
			in.want(2, "a1 b2")
			s.publish("c3")
			in.want(3, "c3")
			if m := s.stored()[2]; in.last.Topic != m.Subject || in.last.Offset != 3 || in.last.Time != m.Time.UnixNano() {
				t.Errorf("got %+v for %+v", in.last, m)
			}
		}},
		{"start latest applies only with no mark", config{}, func(_ *testing.T, s *stream) {
			in := s.inlet(connectors.Source{Latest: true})
			s.publish("a1")
			in.want(1, "")
			s.publish("a2")
			in.want(2, "a2")
		}},
		{"filters", config{}, func(_ *testing.T, s *stream) {
			s.publish("a1 b2 c3 a4 b5")
			s.inlet(stops, "a").want(5, "a1 a4")
			s.inlet(stops, "b", "c").want(5, "b2 c3 b5")
			s.inlet(stops, "z").want(5, "")
		}},
		{"more messages and bytes than one pull holds", config{}, func(t *testing.T, s *stream) {
			want := make([]string, 9000)
			for i := range want {
				if want[i] = fmt.Sprint("a", i); i >= len(want)-6 {
					want[i] += strings.Repeat("x", 1_000_000)
				}
				_, err := s.js.PublishAsync(s.name+".a", []byte(want[i]), jetstream.WithStallWait(time.Minute))
				check(t, err)
			}
			s.inlet(stops).want(int64(len(want)), strings.Join(want, " "))
		}},
		{"a message that looks like a status", config{}, func(t *testing.T, s *stream) {
			_, err := s.js.PublishMsg(t.Context(), &client.Msg{Subject: s.name + ".a", Header: client.Header{"Status": {"409"}}})
			check(t, err)
			s.publish("a2")
			in := s.inlet(stops)
			check(t, in.read(2))
			wantList(t, in.log, "", "a2")
		}},
		{"an idle source pulls seldom", config{}, func(t *testing.T, s *stream) {
			pulls, err := s.js.Conn().SubscribeSync("$JS.API.CONSUMER.MSG.NEXT." + s.name + ".*")
			check(t, err)
			s.publish("b1")
			s.inlet(stops, "a").want(1, "")
			if n, _, _ := pulls.Pending(); n < 1 || n > 3 {
				t.Errorf("it pulled %d times", n)
			}
		}},
		{"a work queue is left alone", config{Retention: jetstream.WorkQueuePolicy}, func(t *testing.T, s *stream) {
			wantError(t, s.inlet(stops).read(1), "has WorkQueue retention")
		}},
		{"no such stream", config{}, func(t *testing.T, s *stream) {
			s.name = "absent"
			wantError(t, s.inlet(stops).read(1), "JetStream has no stream absent")
		}},
	})
}

func TestGaps(t *testing.T) {
	play(t, []scene{
		{"retention while away", config{MaxMsgs: 2}, func(t *testing.T, s *stream) {
			in := s.inlet(stops)
			s.publish("a1 a2 a3")
			in.want(3, "a2 a3") // what went before the first reading is no gap
			s.publish("a4 a5 a6 a7")
			for range 2 {
				err := in.read(7)
				wantError(t, err, "removed 2 of the sequences 4 to 5")
				if !errors.Is(err, connect.ErrGap) || len(in.log) > 0 {
					t.Fatalf("got %q and %v", in.log, err)
				}
			}
			in.settings.SkipGaps = true
			in.want(7, "GAP a6 a7")
		}},
		{"retention up to the mark", config{MaxMsgs: 2}, func(_ *testing.T, s *stream) {
			in := s.inlet(stops)
			in.want(0, "")
			s.publish("a1 a2")
			in.want(2, "a1 a2")
			s.publish("a3 a4")
			in.want(4, "a3 a4")
		}},
		{"retention in mid-read", config{MaxMsgs: 2}, func(_ *testing.T, s *stream) {
			in := s.inlet(skips, "a")
			in.onPut = func() { s.publish("a1 b2 a3 a4") }
			in.want(4, "GAP a3 a4")
		}},
		{"a purge in mid-read, and then silence", config{}, func(t *testing.T, s *stream) {
			in := s.inlet(skips)
			in.onPut = func() {
				s.publish("a1 a2")
				check(t, s.Purge(t.Context()))
			}
			in.want(2, "GAP")
		}},
		{"a purge of one subject", config{}, func(t *testing.T, s *stream) {
			in := s.inlet(stops)
			in.want(0, "")
			s.publish("a1 b2 a3 b4 a5")
			check(t, s.Purge(t.Context(), jetstream.WithPurgeSubject(s.name+".b")))
			wantError(t, in.read(5), "removed 2 of the sequences 2 to 4")
			wantList(t, in.log, "a1")
			in.settings.SkipGaps = true
			in.want(5, "GAP a3 a5")
		}},
		{"holes from before the first reading", config{}, func(t *testing.T, s *stream) {
			s.publish("a1 a2 a3")
			check(t, s.DeleteMsg(t.Context(), 2))
			in := s.inlet(stops)
			in.want(3, "a1 a3")
			for partition, mark := range in.marks { // as after a crash with only the first logged
				mark.Next = 2
				in.marks[partition] = mark
			}
			in.want(3, "a3")
		}},
		{"filtered messages that expire", config{MaxMsgs: 3}, func(_ *testing.T, s *stream) {
			in := s.inlet(stops, "a")
			s.publish("a1 b2 b3")
			in.want(3, "a1")
			s.publish("b4 a5 b6")
			in.want(6, "a5")
		}},
		{"a limit for each subject", config{MaxMsgsPerSubject: 2}, func(_ *testing.T, s *stream) {
			in := s.inlet(stops)
			in.want(0, "")
			s.publish("a1 b2 b3 b4")
			in.want(4, "a1 b3 b4")
		}},
		{"a stream of latest values", config{MaxMsgsPerSubject: 1}, func(t *testing.T, s *stream) {
			in := s.inlet(skips)
			in.want(0, "")
			s.publish("a1 a2 b3 b4")
			in.want(4, "a2 b4")
			s.publish("a5")
			check(t, s.Purge(t.Context()))
			in.want(5, "GAP")
		}},
		{"a stream made again", config{}, func(t *testing.T, s *stream) {
			in := s.inlet(connectors.Source{Latest: true})
			in.want(0, "")
			s.publish("a1")
			in.want(1, "a1")
			in.onPut = func() {
				check(t, s.js.DeleteStream(t.Context(), s.name))
				s.create(config{})
				s.publish("b1 b2 b3")
			}
			wantError(t, in.read(3), "cannot read the JetStream stream")
			wantError(t, in.read(3), "was deleted and created again")
			in.settings.SkipGaps = true
			in.want(3, "GAP b1 b2 b3")
		}},
		{"a stream that has lost its end", config{}, func(t *testing.T, s *stream) {
			in := s.inlet(stops)
			s.publish("a1")
			in.want(1, "a1")
			for partition, mark := range in.marks {
				mark.Next = 6
				in.marks[partition] = mark
			}
			wantError(t, in.read(1), "read up to sequence 5, but now ends at 1")
		}},
	})
}

func TestRestartsAndUpdatesAreNoGap(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	s := newStream(t, server, "s", config{})
	in := s.inlet(stops)
	in.want(0, "")
	for n := range int64(3) {
		s.create(config{MaxMsgs: 100 + n})
		s.publish(fmt.Sprint("a", n))
		server.Restart()
		in.want(n+1, fmt.Sprint("a", n))
	}
}

func TestClusterLosesItsLeader(t *testing.T) {
	t.Parallel()
	servers := natstest.Cluster(t)
	s := newStream(t, servers[0], "s", config{Replicas: 3})
	s.at.URLs = natstest.URLs(servers)
	in, sink := s.inlet(stops), s.sink("s.{query}")
	results := interleaved(60)
	send(t, sink, results[:30])
	check(t, in.read(30))
	got := in.log
	info, err := s.Info(t.Context())
	check(t, err)
	for _, server := range servers {
		if server.Name == info.Cluster.Leader {
			server.Kill()
		}
	}
	natstest.Retry(t, func(ctx context.Context) error {
		_, err := sink.Send(ctx, results[20:]) // some again, as after a crash
		return err
	})
	// A consumer may be placed on the dead server, until the others miss it.
	natstest.Retry(t, func(ctx context.Context) error {
		err := in.readWithin(ctx, 60)
		got = append(got, in.log...)
		return err
	})
	wantInOrder(t, got, results)
}
