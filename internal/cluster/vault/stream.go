package vault

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/wal"
)

// A message with this header is a chunk of a group. It gives the group's position and size, and the chunk's offset in it.
// Any other message is a fence: whoever wrote it, the owner cannot append after it.
const (
	chunkHeader = "Eddyq-Chunk"
	chunkFormat = "%d %d %d"
)

// A stream is a partition's log in JetStream. One goroutine at a time appends, while others may read and purge.
type stream struct {
	source
	token []byte // in this owner's fence
	epoch uint64 // the fence's sequence
	last  uint64 // the sequence of this owner's last message
}

// openStream creates the stream only if the partition has never had an owner. It refuses one that falls short of
// the pointer, before fences can make up the difference.
func openStream(ctx context.Context, c *cluster.Cluster, partition string, p pointer) (*stream, error) {
	s := &stream{source: source{c, c.StreamName("log_" + partition), c.Subject("log." + partition)}, token: []byte("fence " + rand.Text())}
	if p.Owner > 0 {
		return s, cluster.Retry(ctx, func(ctx context.Context) error { return s.checkReaches(ctx, max(p.Owner, p.Resume.Seq-1)) })
	}
	_, err := c.Stream(ctx, jetstream.StreamConfig{
		Name: s.name, Subjects: []string{s.subject}, AllowDirect: true, DenyDelete: true,
		Discard: jetstream.DiscardNew, // a limit that an operator sets must refuse records, and not drop them
	})
	return s, err
}

// fence expects no sequence, or an owner that is still busy could keep it out.
func (s *stream) fence(ctx context.Context, held func() bool) error {
	return refused(cluster.Retry(ctx, func(ctx context.Context) error {
		if !held() {
			return errNotHeld
		}
		ack, err := publish(ctx, s.cluster, &nats.Msg{Subject: s.subject, Data: s.token})
		if err == nil {
			s.epoch, s.last = ack.Sequence, ack.Sequence
		}
		return err
	}))
}

// append stores a group. After a [refusal] it is at most torn, and another can take its position.
//
// Each chunk waits for the one before it. Were they sent together, and a fence took the place of the first,
// the second would find just the sequence that it expects.
func (s *stream) append(ctx context.Context, at wal.Position, group []byte) error {
	for offset, most := 0, chunkSize(s.cluster); offset < len(group); offset += most {
		chunk := &nats.Msg{
			Subject: s.subject, Data: group[offset:min(offset+most, len(group))],
			Header: nats.Header{chunkHeader: {fmt.Sprintf(chunkFormat, at, len(group), offset)}},
		}
		err := writeOnce(ctx, func(ctx context.Context) error {
			_, err := publish(ctx, s.cluster, chunk, jetstream.WithExpectLastSequence(s.last))
			return err
		}, func(ctx context.Context) error { return s.look(ctx, chunk) })
		if err != nil {
			return err
		}
		s.last++
	}
	return nil
}

// look finds out what has the place of a chunk, for [writeOnce].
func (s *stream) look(ctx context.Context, chunk *nats.Msg) error {
	m, err := s.next(ctx, s.last+1)
	switch {
	case errors.Is(err, errGone):
		return cmp.Or(s.checkReaches(ctx, s.last), errUnsettled)
	case err != nil:
		return err
	case m.seq > s.last+1: // only a later owner purges that far
		return ErrFenced
	case m.header.Get(chunkHeader) == chunk.Header.Get(chunkHeader) && bytes.Equal(m.data, chunk.Data):
		return nil
	case bytes.Equal(m.data, s.token): // a try at this owner's fence, which has come late
		s.last++
		return errUnsettled
	}
	return ErrFenced
}

// checkReaches returns an error if the stream has lost messages up to a sequence that was acknowledged.
func (s *stream) checkReaches(ctx context.Context, seq uint64) error {
	state, err := s.state(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) || err == nil && (state.LastSeq < seq || state.Msgs == 0) {
		return fmt.Errorf("message %d of %s was stored, but %w", seq, s.name, errGone)
	}
	return err
}

// read gives visit each whole group that lies from a mark up to a sequence, and the mark after it.
func (s *stream) read(ctx context.Context, from mark, until uint64, visit func(group []byte, after mark) error) error {
	if from.Seq >= until {
		return nil
	}
	var group []byte
	next, position := from.Seq, from.Position
	err := s.scan(ctx, next, func(m message) error {
		if m.seq != next {
			return errSkipped
		}
		if header := m.header.Get(chunkHeader); header != "" {
			var at wal.Position
			var size, offset int
			if _, err := fmt.Sscanf(header, chunkFormat, &at, &size, &offset); err != nil || at != position || offset != 0 && offset != len(group) {
				return fmt.Errorf("its header %q does not follow position %d: restore JetStream's storage from a backup", header, position)
			}
			if group = append(group[:offset], m.data...); len(group) == size { // a first chunk replaces a group that was torn
				var err error
				if position, err = eachRecord(group, position, nil); err == nil {
					err = visit(group, mark{position, m.seq + 1})
				}
				if group = group[:0]; err != nil {
					return err
				}
			}
		}
		if next++; next == until {
			return errEnough
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("cannot copy message %d of %s: %w", next, s.name, err)
	}
	return nil
}

// purgeBefore keeps the message before a mark too, so that a stream which is empty has been tampered with.
func (s *stream) purgeBefore(ctx context.Context, first mark) error {
	if first.Seq <= 2 { // JetStream would take a sequence of 0 or 1 for none, and purge all
		return nil
	}
	return s.purge(ctx, jetstream.StreamPurgeRequest{Sequence: first.Seq - 1})
}
