package mqtt

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/queries/connectors"
)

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
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func program(t *testing.T, name string) string {
	t.Helper()
	for _, place := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

// A broker is a Mosquitto on loopback. It keeps its port and its folder when it is started again.
type broker struct {
	connectors.MQTT
	t         *testing.T
	port, dir string
	process   *exec.Cmd
}

func newBroker(t *testing.T) *broker {
	t.Helper()
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	defer free.Close()
	b := &broker{t: t, dir: t.TempDir()}
	_, b.port, _ = net.SplitHostPort(free.Addr().String())
	b.URL = "mqtt://127.0.0.1:" + b.port
	t.Cleanup(b.kill)
	return b
}

// start returns once the broker listens, with some more lines of configuration.
func (b *broker) start(lines ...string) *broker {
	b.t.Helper()
	config := fmt.Sprintf("user %s\npersistence_location %s/\nlistener %s 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n%s\n",
		must(user.Current()).Username, b.dir, b.port, strings.Join(lines, "\n"))
	process := exec.Command(program(b.t, "mosquitto"), "-c", writeFile(b.t, config))
	log := bufio.NewScanner(must(process.StderrPipe()))
	check(b.t, process.Start())
	b.process = process
	for said := ""; !strings.HasSuffix(log.Text(), " running"); said += log.Text() + "\n" {
		if !log.Scan() {
			b.t.Fatalf("mosquitto did not start:\n%s", said)
		}
	}
	go func() {
		for log.Scan() {
		}
	}()
	return b
}

func (b *broker) kill() { b.end(syscall.SIGKILL) }
func (b *broker) stop() { b.end(syscall.SIGTERM) }

func (b *broker) end(how os.Signal) {
	if b.process != nil {
		_ = b.process.Process.Signal(how)
		_ = b.process.Wait()
		b.process = nil
	}
}

// A peer is another client of a broker.
type peer struct {
	t *testing.T
	*link
}

// join connects a peer. One with an id has a lasting session.
func (b *broker) join(id string, filters ...string) peer {
	b.t.Helper()
	hello := &packets.Connect{ClientID: id, CleanStart: id == "", Properties: &packets.Properties{ReceiveMaximum: new(uint16(10000))}}
	if id != "" {
		hello.Properties.SessionExpiryInterval = new(uint32(3600))
	}
	l, err := dial(b.t.Context(), &b.MQTT, hello)
	check(b.t, err)
	b.t.Cleanup(l.cut)
	p := peer{b.t, l}
	for _, filter := range filters {
		p.call(&packets.Subscribe{PacketID: 1, Subscriptions: []packets.SubOptions{{Topic: filter, QoS: 1}}})
	}
	return p
}

func (p peer) call(request packets.Packet) {
	p.t.Helper()
	check(p.t, p.send(request))
	_, err := p.receive(patience)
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
	packet, err := p.receive(patience)
	check(p.t, err)
	m := packet.(*packets.Publish)
	check(p.t, p.send(&packets.Puback{PacketID: m.PacketID}))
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
