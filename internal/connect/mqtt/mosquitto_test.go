package mqtt_test

import (
	"io"
	"net"
	"strings"
	"testing"
)

// These tests hold what the manual says of the broker itself.

func TestDevicesOfOlderVersions(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start()
	s, _ := subscribed(t, b)
	for version, hello := range map[string]string{
		"3.1":   "\x10\x0f\x00\x06MQIsdp\x03\x02\x00\x00\x00\x01d",
		"3.1.1": "\x10\x0d\x00\x04MQTT\x04\x02\x00\x00\x00\x01d",
	} {
		conn := must(net.Dial("tcp", strings.TrimPrefix(b.URL, "mqtt://")))
		publish := "\x00\x03a/1" + version // at QoS 0
		must(io.WriteString(conn, hello+"\x30"+string(rune(len(publish)))+publish))
		s.expect(version)
		conn.Close()
	}
	s.stop()
}

func TestFullQueueDropsTheNewestUnseen(t *testing.T) {
	t.Parallel()
	s, device := subscribed(t, newBroker(t).start("max_queued_messages 2"))
	s.stop()
	device.publish("a/1", "1", "2", "3", "4")
	s.start("a/#")
	s.expect("1", "2")
	device.publish("a/1", "5")
	s.expect("5")
	if s.stop(); s.gaps != 0 {
		t.Errorf("%d gaps were reported", s.gaps)
	}
}

func TestKilledBrokerGoesBackToItsLastSave(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start("persistence true")
	s, device := subscribed(t, b)
	s.stop()
	device.publish("a/1", "saved")
	b.Stop()

	b.start("persistence true")
	s.start("a/#")
	s.expect("saved")
	s.stop()
	b.join("").publish("a/1", "not saved")
	b.Kill()

	b.start("persistence true")
	b.join("").publish("a/1", "later")
	s.start("a/#")
	s.expect("saved", "later")
	if s.stop(); s.gaps != 0 {
		t.Errorf("%d gaps were reported", s.gaps)
	}
}

func TestForbiddenFilterIsSilent(t *testing.T) {
	t.Parallel()
	b := newBroker(t).start("acl_file " + writeFile(t, "topic a/#\ntopic write b\n"))
	s, device := newStream(t, b.MQTT), b.join("")
	device.retain("a/state/now", "ready")
	s.start("b", "a/#")
	s.expect("ready")
	device.publish("b", "forbidden")
	device.publish("a/1", "one", "two")
	s.expect("one", "two")
	s.stop()
}
