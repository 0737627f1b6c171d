package nats

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect"
)

const (
	pullMessages = 8192
	pullBytes    = 4 << 20
	pullWait     = 500 * time.Millisecond
	heartbeat    = 200 * time.Millisecond // a server wants two in each wait
	abandonAfter = time.Minute            // when a server removes a consumer that nobody pulls from
)

// A puller fetches batches from a consumer of its own, which keeps no position worth having and wants no acknowledgements.
//
// It speaks the pull protocol itself, as the client's consumers hide the heartbeats that tell how far a filter has looked,
// and replace a consumer without a word.
type puller struct {
	link     *link
	consumer string // as the API's subjects end: STREAM.NAME
	inbox    string
	arrivals chan *nats.Msg
	maxBytes int

	pulls     int
	replyTo   string // of the current pull
	delivered int64  // by the consumer's own count
	messages  []connect.Message
}

// A haul is what one pull brought. A message's Offset is its stream sequence.
type haul struct {
	messages []connect.Message
	next     int64 // the consumer has passed every sequence below this; 0 if it did not say
	pending  int64
}

func newPuller(ctx context.Context, l *link, stream string, subjects []string, from int64) (*puller, error) {
	config := jetstream.ConsumerConfig{
		Description: "eddyq", DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(from),
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: abandonAfter,
	}
	if len(subjects) == 1 {
		config.FilterSubject = subjects[0] // which becomes part of the request's subject, where permissions can see it
	} else {
		config.FilterSubjects = subjects
	}
	consumer, err := ask(ctx, l, func(ctx context.Context) (jetstream.Consumer, error) { return l.js.CreateConsumer(ctx, stream, config) })
	if err != nil {
		return nil, fmt.Errorf("cannot create a consumer of the JetStream stream %s: %w", stream, err)
	}
	const spare = 64 // for statuses, and in KiB for a message's subjects
	p := &puller{
		link: l, consumer: stream + "." + consumer.CachedInfo().Name, inbox: l.NewInbox() + ".",
		arrivals: make(chan *nats.Msg, pullMessages+spare), maxBytes: max(pullBytes, int(l.MaxPayload())+spare<<10),
	}
	_, err = l.ChanSubscribe(p.inbox+"*", p.arrivals)
	return p, err
}

// close asks for the consumer's removal, and does not wait: the server would get to it anyway.
func (p *puller) close() {
	_ = p.link.PublishRequest("$JS.API.CONSUMER.DELETE."+p.consumer, p.inbox+"closed", nil)
}

// request starts a pull, which ends as soon as it has brought something and the consumer has no more.
func (p *puller) request() error {
	p.pulls++
	p.replyTo = p.inbox + strconv.Itoa(p.pulls)
	return p.link.PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+p.consumer, p.replyTo,
		fmt.Appendf(nil, `{"batch":%d,"max_bytes":%d,"no_wait":true,"expires":%d,"idle_heartbeat":%d}`, pullMessages, p.maxBytes, pullWait, heartbeat))
}

// collect waits for the end of the pull. The haul is valid until the next call.
func (p *puller) collect(ctx context.Context) (haul, error) {
	clear(p.messages)
	h := haul{messages: p.messages[:0]}
	for bytes, over := 0, false; !over; {
		m, err := p.receive(ctx)
		switch {
		case err != nil:
		case m.Reply == "":
			over, err = p.readStatus(m, &h)
		default:
			err = p.readMessage(m, &h)
			bytes += m.Size()
			over = len(h.messages) == pullMessages || bytes >= p.maxBytes
		}
		if err != nil {
			return haul{}, err
		}
	}
	p.messages = h.messages
	return h, nil
}

func (p *puller) receive(ctx context.Context) (*nats.Msg, error) {
	select {
	case m := <-p.arrivals:
		return m, nil
	default:
	}
	ctx, done := p.link.await(ctx)
	defer done()
	select {
	case m := <-p.arrivals:
		return m, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

var errDropped = errors.New("messages were dropped on their way from the server, and will be read again")

func (p *puller) readMessage(m *nats.Msg, h *haul) error {
	d, ok := parseDelivery(m.Reply)
	if !ok {
		return fmt.Errorf("a message came with the reply subject %q, which is not JetStream's", m.Reply)
	}
	if p.delivered++; d.number != p.delivered {
		return errDropped
	}
	h.messages = append(h.messages, connect.Message{Data: m.Data, Offset: d.sequence, Topic: m.Subject, Time: d.time})
	h.next, h.pending = d.sequence+1, d.pending
	return nil
}

// readStatus reports whether a status ends the pull.
func (p *puller) readStatus(m *nats.Msg, h *haul) (over bool, err error) {
	status, description := m.Header.Get("Status"), m.Header.Get("Description")
	switch {
	case m.Subject != p.replyTo: // the end of a pull that was already full
		return false, nil
	case status == "100":
		if m.Header.Get("Nats-Last-Consumer") != strconv.FormatInt(p.delivered, 10) {
			return false, errDropped
		}
		last, err := strconv.ParseInt(m.Header.Get("Nats-Last-Stream"), 10, 64)
		h.next = max(h.next, last+1)
		return false, err
	case status == "404", status == "408":
		return true, nil
	case status == "409" && strings.Contains(description, "Exceeds MaxBytes") && len(h.messages) > 0:
		return true, nil
	case status == "409" && strings.Contains(description, "Exceeds MaxBytes"): // stored when max_payload was higher
		p.maxBytes *= 2
		return true, nil
	}
	return false, fmt.Errorf("JetStream ended the consumer: %s", strings.TrimSpace(status+" "+description))
}

// A delivery is what a message's reply subject says of it.
type delivery struct{ sequence, number, time, pending int64 }

// parseDelivery reads $JS.ACK.[DOMAIN.ACCOUNT.]STREAM.CONSUMER.TRIES.SEQUENCE.NUMBER.TIME.PENDING[.MORE], without allocating.
func parseDelivery(reply string) (d delivery, ok bool) {
	const shortDots = 8
	skip := 5
	if strings.Count(reply, ".") > shortDots {
		skip += 2
	}
	for range skip {
		reply = reply[strings.IndexByte(reply, '.')+1:]
	}
	var numbers [4]int64
	at := 0
	for i := range numbers {
		start, n := at, int64(0)
		for ; at < len(reply) && reply[at]-'0' <= 9; at++ {
			n = n*10 + int64(reply[at]-'0')
		}
		if at == start || at < len(reply) && reply[at] != '.' {
			return d, false
		}
		numbers[i], at = n, at+1
	}
	return delivery{numbers[0], numbers[1], numbers[2], numbers[3]}, true
}
