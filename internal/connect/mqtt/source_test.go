package mqtt_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"testing"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/mqtt"
	"github.com/eddyq/eddyq/queries/connectors"
)

// A stream stands in for the feed and the log, over any number of readings.
type stream struct {
	t        *testing.T
	broker   connectors.MQTT
	settings connectors.Source
	stalled  bool // the log takes no rows
	marks    map[string]connect.Mark
	gaps     int

	payloads chan string
	ended    chan error
	cancel   context.CancelFunc
}

func newStream(t *testing.T, broker connectors.MQTT) *stream {
	return &stream{t: t, broker: broker, marks: map[string]connect.Mark{}}
}

func (*stream) Open(...string)      {}
func (*stream) Crowded(string) bool { return false }

func (s *stream) Gap(what string) error {
	if s.gaps++; s.settings.SkipGaps {
		return nil
	}
	return fmt.Errorf("%w: %s", connect.ErrGap, what)
}

func (s *stream) Put(_ context.Context, b *connect.Batch) error {
	if b.Logged == nil { // it only tells that there is no backlog
		return nil
	}
	if !s.stalled || len(b.Messages) == 0 {
		s.marks[b.Partition] = b.Mark
		b.Logged()
	}
	for _, m := range b.Messages {
		s.payloads <- string(m.Data)
	}
	return nil
}

func (s *stream) start(filters ...string) {
	s.settings.MQTT = &connectors.MQTTSource{MQTT: s.broker, Topics: filters}
	s.payloads, s.ended = make(chan string, 2*mqtt.Unacknowledged), make(chan error, 1)
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(s.t.Context())
	go func() {
		s.ended <- mqtt.NewSource("Readings", &s.settings, connect.Seat{}).Read(ctx, maps.Clone(s.marks), s)
	}()
}

func (s *stream) stop() {
	s.t.Helper()
	s.cancel()
	if err := receive(s.t, s.ended); !errors.Is(err, context.Canceled) {
		s.t.Fatalf("the reading ended with %v", err)
	}
}

func (s *stream) expect(payloads ...string) {
	s.t.Helper()
	for _, want := range payloads {
		if got := receive(s.t, s.payloads); got != want {
			s.t.Fatalf("got %q, want %q", got, want)
		}
	}
}

// subscribed returns a stream that reads a/#, and a publisher.
func subscribed(t *testing.T, b *broker) (*stream, peer) {
	s, device := newStream(t, b.MQTT), b.join("")
	device.retain("a/state", "retained")
	s.start("a/#")
	s.expect("retained")
	return s, device
}

func TestSourceResumesWithoutRepeatingRetainedMessages(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start("persistence true")
	s, device := subscribed(t, b)
	device.publish("a/1", "one", "", "two")
	s.expect("one", "", "two")
	s.stop()

	device.publish("a/1", "while away")
	b.Stop()
	b.start("persistence true")
	s.start("a/#")
	s.expect("while away")
	b.join("").publish("a/1", "last")
	s.expect("last")
	s.stop()
	if mark := s.marks["mqtt:eddyq-readings"]; mark.Next != 6 || s.gaps != 0 {
		t.Errorf("the mark is %+v after %d gaps, want 6 messages and no gap", mark, s.gaps)
	}
}

func TestSourceAcknowledgesOnlyWhatIsLogged(t *testing.T) {
	t.Parallel()
	s, device := subscribed(t, newBroker(t).start())
	s.stop()
	s.stalled = true
	s.start("a/#")
	device.publish("a/1", "one", "two")
	s.expect("one", "two")
	s.stop()

	s.stalled = false
	s.start("a/#")
	s.expect("one", "two")
	s.stop()
	device.publish("a/1", "three")
	s.start("a/#")
	s.expect("three")
	s.stop()
}

func TestSourceReadsABacklogBeyondItsWindow(t *testing.T) {
	t.Parallel()
	s, device := subscribed(t, newBroker(t).start("max_queued_messages 0"))
	s.stop()
	var backlog []string
	for i := range 3 * mqtt.Unacknowledged {
		backlog = append(backlog, fmt.Sprint(i))
	}
	device.publish("a/1", backlog...)
	s.start("a/#")
	s.expect(backlog...)
	s.stop()
}

func TestRemovedFiltersStopFeeding(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	s, device := subscribed(t, b)
	s.stop()
	device.publish("a/1", "queued for the old filter")
	device.retain("b/state", "new")
	s.start("b/+")
	s.expect("new")
	device.publish("b/1", "kept")
	s.expect("kept")
	s.stop()

	// The broker has let go of the filter too, or this would be queued.
	device.publish("a/1", "unwanted")
	device.publish("b/1", "wanted")
	if got := b.join("eddyq-readings").next(); string(got.Payload) != "wanted" {
		t.Errorf("the session holds %q", got.Payload)
	}
}

func TestLatestPassesOverRetainedMessages(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	s, device := subscribed(t, b)
	s.stop()
	device.retain("b/state", "old")
	device.publish("a/1", "queued")
	s.settings.Latest = true
	s.start("a/#", "b/#")
	s.expect("queued")
	device.publish("b/1", "new")
	s.expect("new")
	s.stop()
}

func TestLostSessionIsAGapUntilSkipped(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	s, _ := subscribed(t, b)
	b.Kill()
	if err := receive(t, s.ended); err == nil || errors.Is(err, connect.ErrGap) {
		t.Fatalf("the reading ended with %v", err)
	}
	b.start()
	for range 2 { // the second finds the session that the first made
		s.start("a/#")
		wantError(t, receive(t, s.ended), `messages are missing: the broker has lost the session of the client "eddyq-readings"`)
	}
	device := b.join("")
	device.publish("a/1", "while stopped")
	s.settings.SkipGaps = true
	s.start("a/#")
	s.expect("while stopped")
	s.stop()

	s.settings.SkipGaps = false
	device.publish("a/1", "after")
	s.start("a/#")
	s.expect("after")
	s.stop()
	if s.gaps != 3 {
		t.Errorf("%d gaps were reported, want 3", s.gaps)
	}
}

func TestTwoSourcesWithOneIDAreTold(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	s, _ := subscribed(t, b)
	b.join("eddyq-readings")
	wantError(t, receive(t, s.ended), "another client has connected with the")
}

func TestSharedSubscription(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	s, device := newStream(t, b.MQTT), b.join("")
	device.retain("ready", "ready")
	s.start("$share/group/a/+", "ready")
	s.expect("ready")
	device.publish("a/1", "shared")
	s.expect("shared")
	s.stop()
}

func TestSubscriptionsThatAreTurnedDown(t *testing.T) {
	t.Parallel()
	for want, reasons := range map[string][]byte{
		`cannot subscribe to "b": the broker says 0x87, not authorized`: {1, packets.SubackNotauthorized},
		`grants "a" only QoS 0`: {0, 1},
		"for 1 filters of 2":    {1},
	} {
		s := newStream(t, pretend(t, func(conn net.Conn) {
			_, _ = (&packets.Connack{}).WriteTo(conn)
			_, _ = packets.ReadPacket(conn)
			_, _ = (&packets.Suback{PacketID: 1, Reasons: reasons}).WriteTo(conn)
			_, _ = packets.ReadPacket(conn)
		}))
		s.start("a", "b")
		wantError(t, receive(t, s.ended), want)
	}
}

func TestIdleSourcePingsAsOftenAsTheBrokerAsks(t *testing.T) {
	t.Parallel()
	heard := make(chan []byte, 1)
	s := newStream(t, pretend(t, func(conn net.Conn) {
		_, _ = (&packets.Connack{Properties: &packets.Properties{ServerKeepAlive: new(uint16(1))}}).WriteTo(conn)
		_, _ = packets.ReadPacket(conn)
		_, _ = (&packets.Suback{PacketID: 1, Reasons: []byte{1}}).WriteTo(conn)
		ping := make([]byte, 2)
		_, _ = io.ReadFull(conn, ping)
		heard <- ping
		_, _ = io.Copy(io.Discard, conn) // and it never hangs up
	}))
	s.start("a")
	if got := receive(t, heard); !slices.Equal(got, []byte{packets.PINGREQ << 4, 0}) {
		t.Errorf("the broker heard %x", got)
	}
	s.stop()
}
