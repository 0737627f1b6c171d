package mqtt_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
)

func TestExample(t *testing.T) {
	t.Parallel()
	read := func(name string) string { return string(must(os.ReadFile("../../../examples/connect-mqtt/" + name))) }
	b := newBroker(t)
	s := connecttest.Start(t, strings.ReplaceAll(read("rules.yaml"), "mqtt://localhost:1883", b.URL))
	s.AwaitLog("connection refused")

	_, config, _ := strings.Cut(read("mosquitto.conf"), "listener 1883 127.0.0.1\n")
	reader, device := b.start(config).join("", "alerts/#"), b.join("")
	device.retain("plant/north/temperature", `{"ts":"2026-03-04T05:00:00Z","device":"first","celsius":99}`)
	if got := reader.next().Topic; got != "alerts/hot/first" {
		t.Fatalf("the retained reading gave %s", got)
	}
	device.publish("plant/north/temperature", `{"celsius":"unreadable"}`)
	device.publish("plant/north/temperature", strings.Fields(read("readings.ndjson"))...)
	for _, want := range [][2]string{
		{"alerts/hot/pump-1", `{"device":"pump-1","celsius":84,"topic":"plant/north/temperature"}`},
		{"alerts/hot/oven%2F2", `{"device":"oven/2","celsius":230,"topic":"plant/north/temperature"}`},
	} {
		if got := reader.next(); got.Topic != want[0] || !strings.Contains(string(got.Payload), want[1]) {
			t.Errorf("got %s on %s, want %s", got.Payload, got.Topic, want)
		}
	}
	if rejected := s.Get("/v1/streams/readings/rejected"); !strings.Contains(rejected, "unreadable") {
		t.Errorf("the rejected rows are %s", rejected)
	}
}

// echo returns rules that publish each number that they read.
func echo(b *broker, onGap string) string {
	return fmt.Sprintf(`
streams:
  numbers: {columns: {n: int}, source: {mqtt: {url: %[1]q, topics: in}, on_gap: %s}}
queries:
  - {name: echo, sql: SELECT n FROM numbers, to: out}
sinks:
  out: {mqtt: {url: %[1]q, topic: out}}
`, b.URL, onGap)
}

func number(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }

func numberOf(t *testing.T, m *packets.Publish) int {
	var result struct{ Row struct{ N int } }
	check(t, json.Unmarshal(m.Payload, &result))
	return result.Row.N
}

func TestServiceAndBrokerAreKilled(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start("persistence true")
	b.join("reader", "out").Cut()
	b.join("").retain("in", number(0))
	s := connecttest.Start(t, echo(b, "stop"))
	sent, seen := 0, -1
	// A number may come again, but none before the one that it follows.
	see := func(p packets.Packet) {
		n := numberOf(t, p.(*packets.Publish))
		if n > seen+1 {
			t.Fatalf("%d came after %d", n, seen)
		}
		seen = max(seen, n)
	}
	publish := func() {
		device := b.join("")
		for range 300 {
			sent++
			device.publish("in", number(sent))
		}
	}
	reader := b.join("reader")
	catchUp := func() {
		for seen < sent {
			see(reader.next())
		}
	}
	catchUp()

	publish()
	s.Kill()
	publish()
	s.Restart()
	catchUp()

	publish()
	b.Stop()
	reader = b.start("persistence true", "autosave_on_changes true", "autosave_interval 1").join("reader")
	catchUp()

	// Mosquitto itself loses what it has not saved. It saves after each turn of its loop, and a client takes two to join.
	publish()
	b.join("")
	b.Kill()
	for p, err := reader.Receive(patience); err == nil; p, err = reader.Receive(patience) {
		see(p)
	}
	reader = b.start("persistence true").join("reader")
	publish()
	catchUp()
}

func TestGapOutlastsARestartAndEndsWithAReload(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	reader := b.join("", "out")
	b.join("").retain("in", number(1))
	s := connecttest.Start(t, echo(b, "stop"))
	reader.next()
	b.Kill()
	reader = b.start().join("", "out")
	s.AwaitLog("has lost the session")

	s.Kill()
	b.join("").publish("in", number(2))
	s.Restart()
	s.AwaitLog("set on_gap: skip")
	s.Reload(echo(b, "skip"))
	for numberOf(t, reader.next()) != 2 { // 1 may come again
	}
}

func TestEmptyMessageDeletesATableRow(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	reader, device := b.join("", "out"), b.join("")
	device.retain("state/a", number(1))
	connecttest.Start(t, fmt.Sprintf(`
tables:
  states: {columns: {topic: {type: string, from: _topic}, n: int}, key: [topic], source: {mqtt: {url: %[1]q, topics: state/+}}}
queries:
  - {name: states_now, sql: "SELECT topic, n FROM states", to: out}
sinks:
  out: {mqtt: {url: %[1]q, topic: out}}
`, b.URL))
	reader.next()
	device.retain("state/a", "")
	if got := string(reader.next().Payload); !strings.Contains(got, `"op":"-"`) || !strings.Contains(got, `{"topic":"state/a","n":1}`) {
		t.Errorf("got %s", got)
	}
}
