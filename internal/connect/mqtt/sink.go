package mqtt

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

const (
	idProperty    = "eddyq-id"
	widestFlight  = 1000 // whose acknowledgements fit in a socket's buffer, so that writing never waits on reading
	largestPacket = 1<<28 - 1
	provenBytes   = 4 << 20
)

// A Sink publishes results, several at a time.
//
// A broker keeps the order of one connection's messages, but may turn one down and take the next, which then overtakes it.
// Access is by topic, so a flight ends at a topic that the broker has not yet taken on this connection.
type Sink struct {
	settings *connectors.MQTTSink
	seat     connect.Seat
	clientID string
	topic    connect.Template

	link       *link // nil until it connects
	proven     map[string]bool
	provenSize int
	ahead      map[uint64]bool // the numbers of results that were taken behind a refused one, and need not be sent again
}

// NewSink returns the sink with a name. Its default id differs between services, but not between its connections,
// so that each of those ends the one before.
func NewSink(name string, s *connectors.MQTTSink, seat connect.Seat) *Sink {
	id := seat.Own(cmp.Or(s.ClientID, seat.Program()+"-"+strings.ToLower(name+"-"+rand.Text()[:8])))
	return &Sink{
		settings: s, seat: seat, clientID: id, topic: connect.NewTemplate(s.Topic, escapeLevel), proven: map[string]bool{}, ahead: map[uint64]bool{},
	}
}

// Send implements [connect.Sink].
func (s *Sink) Send(ctx context.Context, results []connect.Result) (taken int, err error) {
	err = s.use(ctx, func() (err error) {
		for n := 0; err == nil && taken < len(results); taken += n {
			n, err = s.fly(results[taken:])
		}
		return err
	})
	return taken, err
}

// Tend keeps an idle connection alive, and shows a broker that is down before there is anything to send.
func (s *Sink) Tend(ctx context.Context) (pause time.Duration, err error) {
	err = s.use(ctx, func() error {
		if err := s.link.send(&packets.Pingreq{}); err != nil {
			return err
		}
		pause = s.link.pingEvery
		_, err := s.link.receive(patience)
		return err
	})
	return pause, err
}

// Close implements [connect.Sink].
func (s *Sink) Close() {
	if s.link != nil {
		_ = s.link.send(&packets.Disconnect{}) // a courtesy
		s.hangUp()
	}
}

func (s *Sink) hangUp() {
	s.link.cut()
	s.link, s.provenSize = nil, 0
	clear(s.proven)
}

// use does some work with the link, which it drops after any failure but the refusal of one result.
func (s *Sink) use(ctx context.Context, work func() error) (err error) {
	if s.link == nil {
		if s.link, err = dial(ctx, &s.settings.MQTT, s.seat, &packets.Connect{ClientID: s.clientID, CleanStart: true}); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, s.link.cut)()
	if can := s.link.welcome.Properties.RetainAvailable; s.settings.Retain && can != nil && *can == 0 {
		err = errors.New("the broker retains no messages: let it, or remove retain")
	} else {
		err = work()
	}
	if refusal, ok := errors.AsType[*connect.Refusal](err); err != nil && (!ok || refusal.Vague) {
		s.hangUp()
		clear(s.ahead) // so that the latest result is also the last to arrive
	}
	return err
}

// fly publishes as many results as may be in flight together, and returns how many in a row the broker took.
func (s *Sink) fly(results []connect.Result) (taken int, err error) {
	if s.ahead[results[0].Number] {
		delete(s.ahead, results[0].Number)
		return 1, nil
	}
	if err := s.seat.Check(); err != nil {
		return 0, err
	}
	width := widestFlight
	if most := s.link.welcome.Properties.ReceiveMaximum; most != nil {
		width = max(1, min(width, int(*most)))
	}
	var topics []string
	for i := range min(width, len(results)) {
		p, err := s.packet(&results[i])
		if err != nil && i == 0 {
			return 0, err
		}
		if err != nil || s.ahead[results[i].Number] {
			break
		}
		p.PacketID = uint16(i + 1)
		s.link.write(p)
		if topics = append(topics, p.Topic); !s.proven[p.Topic] {
			break
		}
	}
	if s.link.flush() != nil {
		// The answers still tell how far it got, and perhaps why.
		defer time.AfterFunc(farewell, s.link.cut).Stop()
	}
	return s.land(results, topics)
}

// land reads the answers to a flight, which come in its order.
func (s *Sink) land(results []connect.Result, topics []string) (taken int, refusal error) {
	for i, topic := range topics {
		ack, err := s.answer(uint16(i + 1))
		if err != nil {
			return taken, refusalOf(err, true)
		}
		switch err := verdictOf(ack.ReasonCode, ack.Properties); {
		case err == nil && refusal == nil:
			s.prove(topic)
			taken++
		case err == nil:
			s.ahead[results[i].Number] = true
		case refusal == nil:
			refusal = refusalOf(fmt.Errorf("cannot publish to %.200q: %w", topic, err), false)
		}
	}
	return taken, refusal
}

func (s *Sink) answer(id uint16) (*packets.Puback, error) {
	p, err := s.link.receive(patience)
	if err != nil {
		return nil, err
	}
	if ack, ok := p.(*packets.Puback); ok && ack.PacketID == id {
		return ack, nil
	}
	return nil, errors.New("the broker answered out of turn")
}

// refusalOf makes a refusal of an error that blames a message.
func refusalOf(err error, vague bool) error {
	if v, ok := errors.AsType[*verdict](err); ok && v.blamesMessage() {
		return &connect.Refusal{Err: err, Vague: vague}
	}
	return err
}

func (s *Sink) prove(topic string) {
	if s.proven[topic] {
		return
	}
	if s.provenSize += len(topic); s.provenSize > provenBytes {
		s.provenSize = len(topic)
		clear(s.proven)
	}
	s.proven[topic] = true
}

// packet returns a result's message, or a refusal if the broker could only hang up on it.
func (s *Sink) packet(r *connect.Result) (p *packets.Publish, err error) {
	var fields *connect.Fields
	if !s.topic.IsFixed() {
		if fields, err = r.Fields(); err != nil {
			return nil, err
		}
	}
	topic := s.topic.Fill(fields)
	if strings.HasPrefix(topic, "$") && !strings.HasPrefix(string(s.settings.Topic), "$") {
		topic = escapeAll("$") + topic[1:] // such topics are the broker's own
	}
	if topic == "" || len(topic) > math.MaxUint16 {
		return nil, &connect.Refusal{Err: fmt.Errorf("its topic has %d bytes, and MQTT allows from 1 to %d", len(topic), math.MaxUint16)}
	}
	p = &packets.Publish{
		Topic: topic, QoS: 1, Retain: s.settings.Retain, Payload: bytes.TrimSuffix(r.Line, []byte("\n")),
		Properties: &packets.Properties{ContentType: "application/json", User: []packets.User{{Key: idProperty, Value: r.ID(s.seat)}}},
	}
	limit := int64(largestPacket)
	if most := s.link.welcome.Properties.MaximumPacketSize; most != nil {
		limit = int64(*most)
	}
	if size, err := p.WriteTo(io.Discard); err != nil || size > limit {
		return nil, &connect.Refusal{Err: fmt.Errorf("with its topic and headers, a result of %d bytes is over the broker's limit of %d for a packet", len(p.Payload), limit)}
	}
	return p, nil
}
