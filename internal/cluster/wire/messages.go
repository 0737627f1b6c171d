package wire

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/eddyq/eddyq/internal/cluster"
)

var (
	errNobody  = errors.New("it is not connected to NATS")
	errLost    = errors.New("a message was lost in NATS")
	errNoLink  = errors.New("a message was lost in NATS, or came too late")
	errGarbled = errors.New("a message was malformed")
)

// A message waits to be published. It is a frame, or else a refusal, which has no address.
type message struct {
	subject string
	data    []byte
	address address
}

func pieceLimit(conn *nats.Conn) int {
	return max(min(int(conn.MaxPayload())-headerSize, pieceSize), 1)
}

// post and refuse need w.mu.
func (w *Wire) post(m message) {
	w.outbox = append(w.outbox, m)
	signal(w.posted)
}

func (w *Wire) refuse(subject string, why error) {
	w.post(message{subject: subject, data: append(order.AppendUint16(nil, cluster.Format), why.Error()...)})
}

// publish sends what is posted, in order, until the wire is closed and all is sent.
func (w *Wire) publish() {
	var batch []message
	for closed := false; !closed; {
		select {
		case <-w.posted:
		case <-w.open.Done():
			closed = true
		}
		limit := pieceLimit(w.cluster.Conn) // the next server's may differ
		w.mu.Lock()
		batch, w.outbox, w.maxPiece = w.outbox, batch[:0], limit
		w.mu.Unlock()
		for _, m := range batch {
			if m.address.node == "" {
				_ = w.cluster.Conn.Publish(m.subject, m.data) // without it, the peer finds out by a ping or by silence
			} else if err := w.cluster.Conn.PublishRequest(m.subject, m.address.subject(w.prefix), m.data); err != nil {
				w.unsent(m.address, err)
			}
		}
		clear(batch)
	}
}

func (w *Wire) unsent(frame address, err error) {
	refused := frame.number
	switch {
	case errors.Is(err, nats.ErrReconnectBufExceeded), errors.Is(err, nats.ErrConnectionClosed):
		err = fmt.Errorf("node %s is not connected to NATS", w.node)
	case !errors.Is(err, nats.ErrMaxPayload):
		refused = noneRefused // a write that fails may have got through
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if l := w.links[frame.link]; l != nil {
		l.end(err, refused)
	}
}

// receive takes every message for this node. It never waits for a reader or a handler.
func (w *Wire) receive(m *nats.Msg) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open.Err() != nil {
		return
	}
	if m.Reply != "" {
		w.receiveFrame(m)
	} else if frame, ok := parseAddress(w.prefix, m.Subject); ok && w.links[frame.link] != nil {
		w.links[frame.link].end(reason(m.Data), frame.number)
	}
}

func reason(refusal []byte) error {
	if len(refusal) < formatSize {
		return errNobody
	} else if format := order.Uint16(refusal); format != cluster.Format {
		return fmt.Errorf("it has format %d, and this eddyq knows only %d: run the same version on all nodes", format, cluster.Format)
	}
	return errors.New(string(refusal[formatSize:]))
}

func (w *Wire) receiveFrame(m *nats.Msg) {
	from, addressed := parseAddress(w.prefix, m.Reply)
	f, decoded := decodeFrame(m.Data)
	l := w.links[from.link]
	switch {
	case !addressed || !decoded:
		w.refuse(m.Reply, errGarbled) // a node of another format sees ours, and says so
	case l != nil && from.number != l.received+1:
		l.hangUp(errLost)
	case l != nil:
		l.take(f)
	case from.number == 1 && f.kind.isRequest():
		w.newLink(from.link, from.node).take(f)
	default:
		w.refuse(m.Reply, errNoLink)
	}
}
