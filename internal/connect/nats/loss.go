package nats

import (
	"context"
	"fmt"
	"math"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/queries/connectors"
)

// A loss is the sequences that a haul passed over, and that were or may have been messages to read.
type loss struct {
	count, first, last int64
	at                 int // how many of the haul's messages came before
}

// findLoss judges the holes in a haul.
//
// A consumer passes over a removed message as silently as over one that its filter rejects. But limits and purges
// remove from the front, so a hole that is still inside the stream afterwards was not their work. Say that a filter
// gives 10 and 14. If the stream then starts at 11 or below, 11 to 13 were there to be rejected. If it starts at 13,
// nobody can tell what 11 and 12 were, and they count as lost.
func (r *reader) findLoss(ctx context.Context, h haul) (lost loss, err error) {
	if h.next-r.next == int64(len(h.messages)) {
		return lost, nil
	}
	info, err := r.describe(ctx)
	if err != nil {
		return lost, err
	}
	front, inside := r.suspects(info)
	from := r.next
	for i := range len(h.messages) + 1 {
		to := h.next
		if i < len(h.messages) {
			to = h.messages[i].Offset
		}
		lost.add(i, from, min(to, front))
		lost.add(i, max(from, front, inside), to)
		from = to + 1
	}
	return lost, nil
}

// suspects returns where a hole is a loss: below front, and from inside on.
func (r *reader) suspects(info *jetstream.StreamInfo) (front, inside int64) {
	c := &info.Config
	front, inside = int64(info.State.FirstSeq), r.epoch.ragged
	if len(r.settings.Subjects) > 0 || c.MaxMsgsPerSubject > 0 || c.AllowRollup || c.Mirror != nil {
		inside = math.MaxInt64
	}
	// A stream that keeps just each subject's latest message loses its front by replacement, which never empties it.
	if c.MaxMsgsPerSubject == 1 && c.MaxAge == 0 && c.MaxMsgs <= 0 && c.MaxBytes <= 0 && info.State.Msgs > 0 {
		front = 0
	}
	return front, inside
}

// add counts the sequences from one up to another, which lie before a message of the haul.
func (l *loss) add(at int, from, to int64) {
	if from >= to {
		return
	}
	if l.count == 0 {
		l.at, l.first = at, from
	}
	l.count, l.last = l.count+to-from, to-1
}

func (l *loss) describe(s *connectors.NATSSource) string {
	text := fmt.Sprintf("the JetStream stream %s removed %d of the sequences %d to %d before they were read", s.Stream, l.count, l.first, l.last)
	if len(s.Subjects) > 0 {
		text += ", and their subjects cannot be known"
	}
	return text
}
