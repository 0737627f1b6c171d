package wire

import (
	"fmt"
	"io"
	"math"
)

const (
	pieceSize = 128 << 10
	// linkWindow bounds the cost of the frames that are on their way in one direction.
	linkWindow = 1 << 20

	noneRefused = math.MaxUint64
)

var errSilent = fmt.Errorf("there was no sign of life for %v", silentBeats*beat)

// A link carries the calls that one node makes to another. Each of the two has one of these, under its wire's lock.
//
// Frames are taken only in order, and a handler starts only once all of its request is there. So when frame n is
// refused, by whomever, a request whose last frame is n or later has surely not run. Its link cannot come back,
// as only frame 1 opens one and NATS delivers nothing twice.
type link struct {
	wire          *Wire
	id            uint64
	peer, subject string

	sent, received uint64 // the numbers of the latest frames
	silence        int    // in beats

	spent, repaid uint64  // the cost of what was sent, and of as much as the peer is known to have taken
	taken, told   uint64  // the cost of what was received, and of as much as the peer knows of
	backlog       []frame // waits for the window; a piece here may be of any size

	lastCall uint64
	calls    map[uint64]*call  // at the caller's end
	visits   map[uint64]*visit // at the other
}

func (w *Wire) newLink(id uint64, peer string) *link {
	l := &link{wire: w, id: id, peer: peer, subject: w.prefix + peer + "." + inlet, calls: map[uint64]*call{}, visits: map[uint64]*visit{}}
	w.links[id] = l
	return l
}

func (l *link) isDialed() bool { return l.wire.dialed[l.peer] == l }

func (l *link) send(f frame) {
	l.sent++
	l.spent += f.cost()
	f.taken, l.told = l.taken, l.taken
	l.wire.post(message{subject: l.subject, data: f.encode(), address: address{l.wire.node, l.id, l.sent}})
}

// queue sends a call's bytes as the window allows.
func (l *link) queue(f frame) {
	l.backlog = append(l.backlog, f)
	l.drain()
}

func (l *link) drain() {
	for len(l.backlog) > 0 && l.spent-l.repaid < linkWindow {
		if l.backlog[0].kind.isRequest() {
			l.sendRequest(l.pop().call)
		} else if f, limit := &l.backlog[0], l.wire.maxPiece; len(f.piece) > limit {
			l.send(frame{kind: answerPiece, call: f.call, piece: f.piece[:limit]})
			f.piece = f.piece[limit:]
		} else {
			l.send(l.pop())
		}
	}
}

func (l *link) pop() frame {
	f := l.backlog[0]
	l.backlog[0] = frame{}
	l.backlog = l.backlog[1:]
	return f
}

// take acts on the next frame.
func (l *link) take(f frame) {
	l.received++
	l.taken += f.cost()
	l.repaid, l.silence = f.taken, 0
	switch f.kind {
	case requestPiece, requestEnd:
		l.takeRequest(f)
	case answerPiece:
		l.takeAnswer(f, nil)
	case answerEnd:
		l.takeAnswer(f, io.EOF)
	case answerBroken:
		l.takeAnswer(f, errBroken)
	case credit:
		if v := l.visits[f.call]; v != nil {
			v.response.grant()
		}
	case cancel:
		if v := l.visits[f.call]; v != nil {
			delete(l.visits, f.call)
			v.response.cancel(errLeft)
		}
	case ping, pong:
	}
	if l.drain(); f.kind == ping || l.taken-l.told >= linkWindow/2 {
		l.send(frame{kind: pong})
	}
}

// beat looks after an idle or silent link. One that has no calls is dropped without a word, by each end in its own time.
func (l *link) beat() {
	l.silence++
	switch idle := len(l.calls)+len(l.visits) == 0; {
	case idle && (l.isDialed() || l.silence > silentBeats):
		l.end(nil, noneRefused)
	case l.silence > silentBeats:
		l.hangUp(errSilent)
	case l.isDialed():
		l.send(frame{kind: ping})
	}
}

// hangUp ends the link at both ends.
func (l *link) hangUp(why error) {
	l.wire.refuse(address{l.peer, l.id, l.received + 1}.subject(l.wire.prefix), why)
	l.end(why, noneRefused)
}

// end forgets the link and fails its calls. The peer takes no frame from the number refused on.
func (l *link) end(why error, refused uint64) {
	if delete(l.wire.links, l.id); l.isDialed() {
		delete(l.wire.dialed, l.peer)
	}
	for _, c := range l.calls {
		if c.lastFrame >= refused || c.lastFrame == 0 {
			c.answer.put(nil, fmt.Errorf("%w: %w", ErrUnreached, why))
		} else {
			c.answer.put(nil, why)
		}
	}
	for _, v := range l.visits {
		v.response.cancel(fmt.Errorf("node %s: %w", l.peer, why))
	}
	l.calls, l.visits, l.backlog = nil, nil, nil
}
