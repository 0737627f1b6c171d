package nats

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

// A Source reads one JetStream stream, as one partition whose offsets are the stream's sequences.
type Source struct {
	settings *connectors.NATSSource
	latest   bool
}

// NewSource returns a source that has not connected.
func NewSource(s *connectors.Source) *Source { return &Source{s.NATS, s.Latest} }

// A reader is a source for the life of one connection.
type reader struct {
	*Source
	link *link
	to   connect.Inlet

	partition string
	epoch     epoch
	next      int64 // the first sequence that has not been read
	// unplaced is true until a source that starts at the earliest message has met it. A full stream drops its earliest
	// all the time, and those that go before the first is read are no gap.
	unplaced bool
	behind   int64
}

// An epoch is what a mark remembers of its stream.
type epoch struct {
	created string
	// ragged is the sequence below which the stream had holes before it was first read; 0 if it had none.
	ragged int64
}

func (e epoch) String() string { return e.created + " " + strconv.FormatInt(e.ragged, 10) }

func parseEpoch(text string) (e epoch) {
	e.created, text, _ = strings.Cut(text, " ")
	e.ragged, _ = strconv.ParseInt(text, 10, 64)
	return e
}

func created(info *jetstream.StreamInfo) string { return info.Created.UTC().Format(time.RFC3339Nano) }

// Read implements [connect.Source].
func (s *Source) Read(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error {
	l, err := dial(ctx, &s.settings.NATS)
	if err != nil {
		return err
	}
	defer l.Close()
	r := &reader{Source: s, link: l, to: to, partition: "nats:" + s.settings.Stream}
	info, err := r.describe(ctx)
	if err != nil {
		return err
	}
	if err := r.place(info, from); err != nil {
		return err
	}
	p, err := newPuller(ctx, l, s.settings.Stream, s.settings.Subjects, r.next)
	if err != nil {
		return err
	}
	defer p.close()
	if _, err := r.describe(ctx); err != nil { // the consumer could be of a stream that has just been made again
		return err
	}
	to.Open(r.partition)
	if !r.unplaced {
		if err := r.put(ctx, nil, r.next, max(0, int64(info.State.LastSeq)+1-r.next)); err != nil {
			return err
		}
	}
	return r.follow(ctx, p)
}

// describe asks about the stream, and checks that it can be read, and is still the same one.
func (r *reader) describe(ctx context.Context) (*jetstream.StreamInfo, error) {
	name := r.settings.Stream
	stream, err := ask(ctx, r.link, func(ctx context.Context) (jetstream.Stream, error) { return r.link.js.Stream(ctx, name) })
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, fmt.Errorf("JetStream has no stream %s: create it, or correct the source's stream", name)
	} else if err != nil {
		return nil, fmt.Errorf("cannot look up the JetStream stream %s: %w", name, err)
	}
	switch info := stream.CachedInfo(); {
	case info.Config.Retention != jetstream.LimitsPolicy:
		return nil, fmt.Errorf("the JetStream stream %s has %s retention, which removes a message before its rows are safe: "+
			"read a stream with Limits retention, which may have this one as its source", name, info.Config.Retention)
	case info.Config.Replicas > 1 && info.Cluster != nil && info.Cluster.Leader == "": // the answer may be stale
		return nil, fmt.Errorf("the JetStream stream %s has no leader", name)
	case r.epoch.created != "" && r.epoch.created != created(info):
		return nil, fmt.Errorf("the JetStream stream %s was replaced while it was read", name)
	default:
		return info, nil
	}
}

// place decides where reading starts.
func (r *reader) place(info *jetstream.StreamInfo, from map[string]connect.Mark) error {
	mark, resumed := from[r.partition]
	end := int64(info.State.LastSeq) + 1
	if r.epoch, r.next = parseEpoch(mark.Epoch), mark.Next; r.epoch.created == created(info) {
		if r.next <= end {
			return nil
		}
		r.next = end
		return r.to.Gap(fmt.Sprintf("the JetStream stream %s was read up to sequence %d, but now ends at %d: its server has lost messages",
			r.settings.Stream, mark.Next-1, end-1))
	}
	r.epoch, r.next = epoch{created: created(info)}, end
	if info.State.Msgs > 0 && (resumed || !r.latest) {
		r.next, r.unplaced = int64(info.State.FirstSeq), true
		if info.State.NumDeleted > 0 {
			r.epoch.ragged = end
		}
	}
	if !resumed {
		return nil
	}
	return r.to.Gap(fmt.Sprintf("the JetStream stream %s was deleted and created again, after it was read up to sequence %d",
		r.settings.Stream, mark.Next-1))
}

// follow reads until something fails. The server fills each pull while the inlet takes the one before.
func (r *reader) follow(ctx context.Context, p *puller) error {
	if err := p.request(); err != nil {
		return err
	}
	for ctx.Err() == nil {
		h, err := p.collect(ctx)
		if err != nil {
			return fmt.Errorf("cannot read the JetStream stream %s: %w", r.settings.Stream, err)
		}
		if r.unplaced && h.next > 0 {
			if r.next, r.unplaced = h.next, false; len(h.messages) > 0 {
				r.next = h.messages[0].Offset
			}
			r.behind = -1 // so that the mark is put
		}
		h.next = max(h.next, r.next)
		lost, err := r.findLoss(ctx, h)
		if err != nil {
			return err
		}
		if err := p.request(); err != nil {
			return err
		}
		if err := r.hand(ctx, h, lost); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// hand gives the inlet a haul. What came before a loss is put first, so that a source which stops has all that it can.
func (r *reader) hand(ctx context.Context, h haul, lost loss) error {
	if lost.count > 0 {
		before := h.messages[:lost.at]
		if h.messages = h.messages[lost.at:]; len(before) > 0 {
			if err := r.put(ctx, before, before[len(before)-1].Offset+1, h.pending+int64(len(h.messages))); err != nil {
				return err
			}
		}
		if err := r.to.Gap(lost.describe(r.settings)); err != nil {
			return err
		}
	}
	if r.unplaced || len(h.messages) == 0 && h.next == r.next && h.pending == r.behind {
		return nil
	}
	return r.put(ctx, h.messages, h.next, h.pending)
}

func (r *reader) put(ctx context.Context, messages []connect.Message, next, behind int64) error {
	r.next, r.behind = next, behind
	return r.to.Put(ctx, &connect.Batch{
		Mark: connect.Mark{Partition: r.partition, Epoch: r.epoch.String(), Next: next}, Messages: messages, Behind: behind,
	})
}
