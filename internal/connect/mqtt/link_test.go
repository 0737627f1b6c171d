package mqtt_test

import (
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/queries/connectors"
)

func tend(t *testing.T, broker connectors.MQTT) error {
	_, err := newSink(t, broker, "out").Tend(t.Context())
	return err
}

func TestTLSWithAClientCertificate(t *testing.T) {
	t.Parallel()
	c := connecttest.NewCertificates(t)
	b := newBroker(t).start("certfile "+c.ServerCert, "keyfile "+c.ServerKey, "cafile "+c.CA, "require_certificate true")
	wantError(t, tend(t, b.MQTT), "wants TLS")
	b.URL = strings.Replace(b.URL, "mqtt:", "mqtts:", 1)
	wantError(t, tend(t, b.MQTT), "failed to verify certificate")
	b.TLS = &connectors.TLS{CAFile: c.CA}
	wantError(t, tend(t, b.MQTT), "client certificate")

	b.TLS.CertFile, b.TLS.KeyFile = c.ClientCert, c.ClientKey
	s, _ := subscribed(t, b)
	results := resultsOf(1)
	deliver(t, newSink(t, b.MQTT, "a/1"), results)
	s.expect(strings.TrimSpace(string(results[0].Line)))
	s.stop()
}

func TestPasswordIsReadAtEachConnection(t *testing.T) {
	t.Parallel()
	users := writeFile(t, "")
	check(t, exec.Command(connecttest.Need(t, "mosquitto_passwd"), "-b", users, "eddyq", "right-secret").Run())
	b := newBroker(t).start("allow_anonymous false", "password_file "+users)
	b.Login = connectors.Login{Username: "eddyq", PasswordFile: writeFile(t, "wrong-secret\n")}
	s := newSink(t, b.MQTT, "out")
	_, err := s.Tend(t.Context())
	if wantError(t, err, "not authorized"); strings.Contains(err.Error(), "secret") {
		t.Errorf("the password is in %q", err)
	}
	check(t, os.WriteFile(b.PasswordFile, []byte("right-secret\n"), 0o600))
	_, err = s.Tend(t.Context())
	check(t, err)
	source, _ := subscribed(t, b)
	source.stop()
}

func TestBrokersThatWillNotDo(t *testing.T) {
	t.Parallel()
	answering := func(text string) connectors.MQTT {
		return pretend(t, func(conn net.Conn) { _, _ = io.WriteString(conn, text) })
	}
	wantError(t, tend(t, answering("\x20\x02\x00\x01")), "does not speak MQTT 5")
	wantError(t, tend(t, answering("HTTP/1.1 400 Bad Request\r\n\r\n")), "not MQTT")
	wantError(t, tend(t, newBroker(t).start("max_qos 0").MQTT), "only QoS 0")
	wantError(t, tend(t, pretend(t, func(conn net.Conn) {
		_, _ = (&packets.Connack{ReasonCode: packets.ConnackBanned, Properties: &packets.Properties{ReasonString: "go\naway"}}).WriteTo(conn)
	})), `the client is banned ("go\naway")`)

	err := tend(t, connectors.MQTT{URL: strings.Replace(newBroker(t).URL, "//", "//user:secret@", 1)})
	if wantError(t, err, "the url must be"); strings.Contains(err.Error(), "secret") {
		t.Errorf("the password is in %q", err)
	}
}
