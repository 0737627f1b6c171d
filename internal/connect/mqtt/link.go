// Package mqtt reads from and publishes to an MQTT 5 broker, at QoS 1.
//
// It uses Paho's packets and not its client, which acknowledges on a timer, and resends by itself from a store of its own.
// Here the log decides when to acknowledge, and the sink's queue what to resend.
package mqtt

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

const (
	keepAlive  = 30 * time.Second
	patience   = 20 * time.Second // for a broker to answer, or to take what is written
	farewell   = time.Second      // for each step of an orderly close
	bufferSize = 64 << 10
)

// A link is one connection to a broker. One goroutine may read it while another writes.
type link struct {
	conn      net.Conn
	in        *bufio.Reader
	out       *bufio.Writer
	welcome   *packets.Connack
	pingEvery time.Duration
}

// dial connects, and introduces a client whose id and session are set in hello.
// That throws off any other client with the id, which may be the partition's next owner.
func dial(ctx context.Context, s *connectors.MQTT, seat connect.Seat, hello *packets.Connect) (*link, error) {
	password, err := connect.ReadSecret("password_file", s.PasswordFile)
	if err != nil {
		return nil, err
	}
	hello.ProtocolName, hello.ProtocolVersion, hello.KeepAlive = "MQTT", 5, uint16(keepAlive/time.Second)
	hello.Username, hello.UsernameFlag = s.Username, s.Username != ""
	hello.Password, hello.PasswordFlag = []byte(password), password != ""

	conn, err := reach(ctx, s)
	if err != nil {
		return nil, err
	}
	l := &link{conn: conn, in: bufio.NewReaderSize(conn, bufferSize), out: bufio.NewWriterSize(conn, bufferSize)}
	defer context.AfterFunc(ctx, l.cut)()
	if err := seat.Check(); err != nil {
		l.cut()
		return nil, err
	}
	if err := l.greet(hello); err != nil {
		l.cut()
		return nil, fmt.Errorf("cannot connect to %s as the client %q: %w", s.URL, hello.ClientID, err)
	}
	return l, nil
}

func reach(ctx context.Context, s *connectors.MQTT) (net.Conn, error) {
	u, err := url.Parse(s.URL)
	if err != nil || u.User != nil || u.Hostname() == "" || u.Scheme != "mqtt" && u.Scheme != "mqtts" {
		return nil, errors.New("the url must be mqtt://HOST:PORT or mqtts://HOST:PORT") // not quoted, as it may hold a password
	}
	config, err := connect.TLSConfig(s.TLS)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	dial, port := new(net.Dialer).DialContext, "1883"
	if config != nil || u.Scheme == "mqtts" {
		dial, port = (&tls.Dialer{Config: config}).DialContext, "8883"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", s.URL, err)
	}
	return conn, nil
}

// oldRefusal is how a broker of MQTT 3 answers a later version. It is too short to be a packet of MQTT 5.
var oldRefusal = []byte{packets.CONNACK << 4, 2, 0, 1}

func (l *link) greet(hello *packets.Connect) error {
	// If the broker has hung up already, reading tells why.
	_ = l.send(hello)
	_ = l.conn.SetReadDeadline(time.Now().Add(patience))
	switch start, err := l.in.Peek(len(oldRefusal)); {
	case err != nil:
		return fmt.Errorf("%w: check whether the port wants TLS, or a client certificate", broken(err))
	case bytes.Equal(start, oldRefusal):
		return errors.New("the broker does not speak MQTT 5: upgrade it, or bridge it to one that does")
	case start[0] != packets.CONNACK<<4:
		return errors.New("the answer is not MQTT: check the port, and whether it wants TLS")
	}
	p, err := l.receive(patience)
	if err != nil {
		return err
	}
	l.welcome, _ = p.(*packets.Connack)
	if err := verdictOf(l.welcome.ReasonCode, l.welcome.Properties); err != nil {
		return err
	}
	if most := l.welcome.Properties.MaximumQOS; most != nil && *most == 0 {
		return errors.New("the broker allows only QoS 0, which loses messages: let it allow QoS 1")
	}
	l.pingEvery = keepAlive / 2
	if seconds := l.welcome.Properties.ServerKeepAlive; seconds != nil && *seconds > 0 {
		l.pingEvery = min(l.pingEvery, time.Duration(*seconds)*time.Second/2)
	}
	return nil
}

// write buffers a packet. The buffer keeps a failure to write it, for flush to return.
func (l *link) write(p packets.Packet) {
	_ = l.conn.SetWriteDeadline(time.Now().Add(patience))
	_, _ = p.WriteTo(l.out)
}

func (l *link) flush() error { return broken(l.out.Flush()) }

func (l *link) send(p packets.Packet) error {
	l.write(p)
	return l.flush()
}

// receive returns the next packet. The broker's DISCONNECT is an error.
func (l *link) receive(within time.Duration) (packets.Packet, error) {
	_ = l.conn.SetReadDeadline(time.Now().Add(within))
	p, err := packets.ReadPacket(l.in)
	if err != nil {
		return nil, broken(err)
	}
	if bye, ok := p.Content.(*packets.Disconnect); ok {
		if err := verdictOf(bye.ReasonCode, bye.Properties); err != nil {
			return nil, fmt.Errorf("disconnected: %w", err)
		}
		return nil, errHungUp
	}
	return p.Content, nil
}

var errHungUp = errors.New("the broker closed the connection")

func broken(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errHungUp
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errors.New("the broker does not answer")
	}
	return fmt.Errorf("the connection to the broker failed: %w", err)
}

// cut ends any read or write at once.
func (l *link) cut() { _ = l.conn.Close() }

// drain closes the link after a DISCONNECT, and gives the broker a moment to hang up first. Closing with packets unread
// would reset the connection, and the broker might never see the last acknowledgements.
func (l *link) drain() {
	_ = l.conn.SetReadDeadline(time.Now().Add(farewell))
	_, _ = io.Copy(io.Discard, l.conn)
	l.cut()
}
