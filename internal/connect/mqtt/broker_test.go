package mqtt_test

import (
	"fmt"
	"net"
	"os/user"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/mqtt"
	"github.com/eddyq/eddyq/internal/connect/porttest"
	"github.com/eddyq/eddyq/queries/connectors"
)

const patience = time.Minute

func TestMain(m *testing.M) { connecttest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	return connecttest.WriteFile(t, t.TempDir(), "file", text)
}

// A broker is a Mosquitto on loopback. It keeps its port and its folder when it is started again.
type broker struct {
	connectors.MQTT
	*connecttest.Process
	t    *testing.T
	port int
	dir  string
}

func newBroker(t *testing.T) *broker {
	b := &broker{t: t, port: porttest.Free(t), dir: t.TempDir()}
	b.URL = fmt.Sprint("mqtt://127.0.0.1:", b.port)
	return b
}

// start returns once the broker listens, with some more lines of configuration.
func (b *broker) start(lines ...string) *broker {
	b.t.Helper()
	config := fmt.Sprintf("user %s\npersistence_location %s/\nlistener %d 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n%s\n",
		must(user.Current()).Username, b.dir, b.port, strings.Join(lines, "\n"))
	b.Process = connecttest.Launch(b.t, "mosquitto", "-c", writeFile(b.t, config))
	b.AwaitLog(" running")
	return b
}

// A peer is another client of a broker.
type peer struct {
	t *testing.T
	*mqtt.Link
}

// join connects a peer. One with an id has a lasting session.
func (b *broker) join(id string, filters ...string) peer {
	b.t.Helper()
	hello := &packets.Connect{ClientID: id, CleanStart: id == "", Properties: &packets.Properties{ReceiveMaximum: new(uint16(10000))}}
	if id != "" {
		hello.Properties.SessionExpiryInterval = new(uint32(3600))
	}
	l, err := mqtt.Dial(b.t.Context(), &b.MQTT, hello)
	check(b.t, err)
	b.t.Cleanup(l.Cut)
	p := peer{b.t, l}
	for _, filter := range filters {
		p.call(&packets.Subscribe{PacketID: 1, Subscriptions: []packets.SubOptions{{Topic: filter, QoS: 1}}})
	}
	return p
}

func (p peer) call(request packets.Packet) {
	p.t.Helper()
	check(p.t, p.Send(request))
	_, err := p.Receive(patience)
	check(p.t, err)
}

func (p peer) publish(topic string, payloads ...string) {
	p.t.Helper()
	for _, payload := range payloads {
		p.call(&packets.Publish{PacketID: 1, QoS: 1, Topic: topic, Payload: []byte(payload)})
	}
}

func (p peer) retain(topic, payload string) {
	p.t.Helper()
	p.call(&packets.Publish{PacketID: 1, QoS: 1, Topic: topic, Payload: []byte(payload), Retain: true})
}

func (p peer) next() *packets.Publish {
	p.t.Helper()
	packet, err := p.Receive(patience)
	check(p.t, err)
	m := packet.(*packets.Publish)
	check(p.t, p.Send(&packets.Puback{PacketID: m.PacketID}))
	return m
}

// pretend plays a broker that does what Mosquitto cannot be made to. It calls serve with each connection, after the CONNECT.
func pretend(t *testing.T, serve func(net.Conn)) connectors.MQTT {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			if _, err := packets.ReadPacket(conn); err == nil {
				serve(conn)
			}
			conn.Close()
		}
	}()
	return connectors.MQTT{URL: "mqtt://" + listener.Addr().String()}
}
