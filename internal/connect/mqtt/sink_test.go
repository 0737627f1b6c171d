package mqtt_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/mqtt"
	"github.com/eddyq/eddyq/queries/connectors"
)

func newSink(t *testing.T, broker connectors.MQTT, topic connectors.Pattern) *mqtt.Sink {
	s := mqtt.NewSink("out", &connectors.MQTTSink{MQTT: broker, Topic: topic}, connect.Seat{})
	t.Cleanup(s.Close)
	return s
}

// resultsOf returns a result for each value of the column v.
func resultsOf(values ...any) (results []connect.Result) {
	for i, v := range values {
		line := fmt.Appendf(nil, `{"query":"q","seq":%d,"row":{"v":%s}}`+"\n", i, must(json.Marshal(v)))
		results = append(results, connect.Result{Line: line, Number: uint64(i)})
	}
	return results
}

// deliver sends all, and returns the numbers of those that were refused.
func deliver(t *testing.T, s *mqtt.Sink, results []connect.Result) (refused []uint64) {
	t.Helper()
	for len(results) > 0 {
		taken, err := s.Send(t.Context(), results)
		if refusal, ok := errors.AsType[*connect.Refusal](err); ok && !refusal.Vague {
			refused, taken, err = append(refused, results[taken].Number), taken+1, nil
		}
		check(t, err)
		results = results[taken:]
	}
	return refused
}

func (p peer) expect(results ...connect.Result) {
	p.t.Helper()
	for _, want := range results {
		got := p.next()
		if string(got.Payload)+"\n" != string(want.Line) || !slices.Equal(got.Properties.User, []packets.User{{Key: "eddyq-id", Value: want.ID(connect.Seat{})}}) {
			p.t.Fatalf("got %.200s with %v, want %.200s", got.Payload, got.Properties.User, want.Line)
		}
	}
}

func TestSinkKeepsOrder(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start("max_inflight_messages 7", "max_queued_messages 0")
	reader := b.join("", "#")
	var values []any
	for i := range 500 {
		values = append(values, i*i%11)
	}
	results := resultsOf(values...)
	if refused := deliver(t, newSink(t, b.MQTT, "out/{v}"), results); refused != nil {
		t.Fatalf("refused %v", refused)
	}
	reader.expect(results...)
}

func TestValuesStayWithinTheirLevel(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	reader, s := b.join("", "+/x"), newSink(t, b.MQTT, "{v}/x")
	long := strings.Repeat("a", 65533)
	for value, want := range map[any]string{
		nil: "", "": "", 1.5: "1.5", "a/b": "a%2Fb", "+": "%2B", "#": "%23", "%2F": "%252F", "$SYS": "%24SYS", "a$ b": "a$ b", long: long,
		"\x00\n\x7f\u0085": "%00%0A%7F%C2%85", "Zürich 東京 🌊": "Zürich 東京 🌊", "\uFFFF\uFDD0\U0001FFFE": "%EF%BF%BF%EF%B7%90%F0%9F%BF%BE",
	} {
		if deliver(t, s, resultsOf(value)) != nil {
			t.Fatalf("%.20q was refused", value)
		}
		if got := reader.next().Topic; got != want+"/x" {
			t.Errorf("%.20q went to %.80q", value, got)
		}
	}
}

func TestRefusalsRepeatNothing(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", 1000)
	for _, c := range []struct {
		config string
		topic  connectors.Pattern
		bad    any
	}{
		{"max_packet_size 500", "out", large},
		{"message_size_limit 500", "out", large},
		{"", "{v}", nil},
		{"", "{v}", strings.Repeat("/", 22000)},
	} {
		b := newBroker(t).start(c.config)
		reader, r := b.join("", "#"), resultsOf(1, 1, c.bad, 1, c.bad, 1, 1, 2)
		if refused := deliver(t, newSink(t, b.MQTT, c.topic), r); !slices.Equal(refused, []uint64{2, 4}) {
			t.Fatalf("with %q, refused %v", c.config, refused)
		}
		reader.expect(r[0], r[1], r[3], r[5], r[6], r[7])
	}
}

func TestForbiddenTopicIsRetriedAndNotOvertaken(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start("persistence true", "acl_file "+writeFile(t, "topic read #\ntopic write open\n"))
	b.join("reader", "#").Cut()
	s, results := newSink(t, b.MQTT, "{v}"), resultsOf("open", "open", "shut", "open")
	rest := results
	for _, want := range []int{2, 0} {
		taken, err := s.Send(t.Context(), rest)
		wantError(t, err, `cannot publish to "shut": the broker says 0x87, not authorized`)
		if _, refused := errors.AsType[*connect.Refusal](err); refused || taken != want {
			t.Fatalf("%d were taken, want %d; refused: %t", taken, want, refused)
		}
		rest = rest[taken:]
	}
	b.Stop()
	b.start("persistence true")
	deliver(t, s, rest)
	b.join("reader").expect(results...)
}

func TestSinkRetains(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	s, results := mqtt.NewSink("out", &connectors.MQTTSink{MQTT: b.MQTT, Topic: "out", Retain: true}, connect.Seat{}), resultsOf(1, 2)
	deliver(t, s, results)
	b.join("", "out").expect(results[1])

	b.Kill()
	_, err := s.Tend(t.Context())
	wantError(t, err, "connection")
	b.start("retain_available false")
	_, err = s.Tend(t.Context())
	wantError(t, err, "retains no messages")
}

// The broker answers only whole flights, so a sink that waited for each answer would get none.
func TestSinkFillsTheReceiveMaximumAndNoMore(t *testing.T) {
	t.Parallel()
	s := newSink(t, pretend(t, func(conn net.Conn) {
		_, _ = (&packets.Connack{Properties: &packets.Properties{ReceiveMaximum: new(uint16(3))}}).WriteTo(conn)
		for _, flight := range []int{1, 3, 3} {
			for i := range flight {
				if p, err := packets.ReadPacket(conn); err != nil || int(p.PacketID()) != i+1 {
					return
				}
			}
			for i := range flight {
				_, _ = (&packets.Puback{PacketID: uint16(i + 1)}).WriteTo(conn)
			}
		}
		_, _ = packets.ReadPacket(conn)
		_, _ = (&packets.Disconnect{ReasonCode: packets.DisconnectPacketTooLarge}).WriteTo(conn)
		_, _ = io.Copy(io.Discard, conn)
	}), "out")
	taken, err := s.Send(t.Context(), resultsOf(0, 1, 2, 3, 4, 5, 6, 7, 8))
	if refusal, ok := errors.AsType[*connect.Refusal](err); taken != 7 || !ok || !refusal.Vague {
		t.Errorf("%d were taken, with %#v; want 7, and a vague refusal", taken, err)
	}
}

func TestSendEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	s := newSink(t, pretend(t, func(conn net.Conn) {
		_, _ = (&packets.Connack{}).WriteTo(conn)
		_, _ = packets.ReadPacket(conn)
		cancel()
		_, _ = io.Copy(io.Discard, conn)
	}), "out")
	taken, err := s.Send(ctx, resultsOf(1))
	if taken != 0 || !errors.Is(err, net.ErrClosed) {
		t.Errorf("%d were taken, with %v", taken, err)
	}
}
