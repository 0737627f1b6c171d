package machine

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/snap"
)

// A Layout names a declaration of a stream or table for every partition of a cluster, as a serial cannot.
// Rows that were read for one declaration fit any other with the same layout, and belong to the same partitions.
type Layout struct {
	Name   string
	Digest uint64
}

// LayoutOf returns the layout of a source.
func LayoutOf(s *catalog.Source) Layout {
	var c snap.Coder
	snap.List(&c, &s.Schema.Columns, func(col *codec.Column) {
		c.String(&col.Name)
		snap.Int(&c, &col.Type)
	})
	for _, key := range []*[]int{&s.Schema.Key, &s.PartitionBy} {
		snap.List(&c, key, func(col *int) { snap.Int(&c, col) })
	}
	snap.Int(&c, &s.Schema.Time)
	c.Bool(&s.Schema.Table)
	c.Bool(&s.Broadcast)
	return Layout{s.Name, xxhash.Sum64(c.Data())}
}

func (l *Layout) transfer(c *snap.Coder) {
	c.String(&l.Name)
	snap.Int(c, &l.Digest)
}

// laidOut returns the declaration in force if it has a layout, or else nil.
func (m *Machine) laidOut(l Layout) *catalog.Source {
	if s := m.Target(l.Name).Source; s != nil && LayoutOf(s).Digest == l.Digest {
		return s
	}
	return nil
}

// A Part is what one partition gets of a request with rows.
type Part struct {
	Layout  Layout
	Rows    *column.Batch // nil if it has none
	Deletes []bool
	Bad     BadRows
	Key     Key
	Arrived int64 // in nanoseconds since 1970, or 0
}

// Transfer writes or reads the part.
func (p *Part) Transfer(c *snap.Coder) {
	p.Layout.transfer(c)
	in := Input{Rows: p.Rows, Deletes: p.Deletes}
	if in.transferRows(c, nil); c.Reading() {
		p.Rows, p.Deletes = in.Rows, in.Deletes
	}
	snap.Int(c, &p.Bad.Count)
	snap.List(c, &p.Bad.Last, func(fault **codec.Error) { transferFault(c, fault) })
	p.Key.transfer(c)
	snap.Int(c, &p.Arrived)
}

func (p *Part) offerTo(s *catalog.Source) offer {
	c := offer{Input: Input{Source: s, Rows: p.Rows, Deletes: p.Deletes, Key: p.Key}, bad: p.Bad, keep: true}
	if p.Arrived != 0 {
		c.Arrived = time.Unix(0, p.Arrived)
	}
	return c
}

// Take is [Machine.Offer] for a part. It leaves [Machine.Blocked] to the caller, who knows what the other parts have come to.
func (m *Machine) Take(p *Part) (Memo, error) {
	for {
		s := m.laidOut(p.Layout)
		if s == nil {
			return Memo{}, ErrStale
		}
		got, err := submit[outcome](m, p.offerTo(s))
		if !errors.Is(got.err, ErrStale) { // its successor may have the same layout
			return got.memo(p.Key, p.Bad.Count), cmp.Or(err, got.err)
		}
	}
}

func (o *outcome) memo(key Key, rejected int) Memo {
	return Memo{Key: key, Accepted: o.Accepted, Late: o.Late, Pending: o.Pending, Rejected: rejected, Started: o.Started, Watermark: o.Watermark}
}

// BriefKey begins the name of a key that a node gives to a request that came with none, so that it can send a part
// again. No header holds this byte. Such keys are kept apart from those of clients, and only for [BriefKeyAge].
const (
	BriefKey    = "\x00"
	BriefKeyAge = 2 * time.Minute
)

func isBrief(key string) bool { return strings.HasPrefix(key, BriefKey) }
