package feed

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

const parcelOverhead = 512 // bytes

// limits are those that bear on decoding.
type limits struct {
	codec.Limits
	ahead time.Duration
}

func limitsOf(t machine.Target) limits {
	return limits{codec.Limits{Row: t.Limits.RowSize, Depth: t.Limits.JSONDepth, Input: int64(t.Limits.RequestSize)}, t.Limits.TimeAhead}
}

// A decoder turns batches into parcels, on one goroutine. Only recycle may be called on another.
type decoder struct {
	schema     *codec.Schema
	limits     limits
	places     []int // of the columns that are in a message's data
	meta       []metaColumn
	tombstones bool // whether a message with no data deletes a row
	skipGaps   bool
	spare      sync.Pool

	alone *codec.Reader // for a message that is an input of its own
	text  *codec.Parser // for the records of a text, which has no limit on its size
	lines *codec.Decoder
	chunk codec.Chunk
	rows  codec.Rows
	joint []byte

	// The batch in hand.
	batch   *connect.Batch
	parcel  *parcel
	spoiled []*codec.Error // by message: a fault in its metadata
}

func newDecoder(t machine.Target, skipGaps bool) (*decoder, error) {
	d := &decoder{schema: t.Source.Schema, limits: limitsOf(t), skipGaps: skipGaps}
	data, places, meta, err := divide(d.schema)
	if err != nil {
		return nil, err
	}
	d.places, d.meta, d.tombstones = places, meta, d.schema.Table && len(d.schema.Key) > 0 && len(data.Key) == 0
	options := codec.Options{Schemas: []*codec.Schema{data}, Live: true, Limits: d.limits.Limits}
	parser, err := codec.NewParser(options)
	if err != nil {
		return nil, err
	}
	options.Limits.Input = 0
	if d.text, err = codec.NewParser(options); err != nil {
		return nil, err
	}
	d.alone, d.lines = parser.NewReader(nil, ""), d.text.NewDecoder()
	d.spare.New = func() any { return &parcel{rows: column.NewBatch(d.schema.Types()...)} }
	return d, nil
}

func (d *decoder) recycle(p *parcel) {
	if p.size <= recordSize {
		p.reset()
		d.spare.Put(p)
	}
}

// decode fails only for a text whose beginning cannot be read.
func (d *decoder) decode(b *connect.Batch) (*parcel, error) {
	p := d.spare.Get().(*parcel)
	p.mark, p.logged, p.read = b.Mark, b.Logged, time.Now()
	d.batch, d.parcel = b, p
	latest := p.read.Add(d.limits.ahead).UnixNano()
	d.alone.Latest, d.lines.Latest = latest, latest
	d.readMetadata(latest)
	if b.Head == nil {
		d.readMessages()
	} else if err := d.readText(); err != nil {
		return nil, err
	}
	for i := range d.meta {
		p.rows.Columns[d.meta[i].at].AppendRows(&d.meta[i].values, p.owners)
	}
	p.rows.Len = len(p.owners)
	p.size = parcelOverhead + p.rowBytes() + 8*len(p.offsets)
	for _, f := range p.faults {
		p.size += parcelOverhead + len(f.first.Record)
	}
	return p, nil
}

func (p *parcel) rowBytes() (size int) {
	for i := range p.rows.Columns {
		size += 8*len(p.owners) + len(p.rows.Columns[i].Bytes)
	}
	return size
}

func (d *decoder) readMetadata(latest int64) {
	messages, now := d.batch.Messages, d.parcel.read.UnixNano()
	d.spoiled = append(d.spoiled[:0], make([]*codec.Error, len(messages))...)
	for i := range messages {
		d.parcel.offsets = append(d.parcel.offsets, messages[i].Offset)
	}
	for k := range d.meta {
		c := &d.meta[k]
		c.values.Reset(c.Type)
		for i := range messages {
			if e := c.add(&messages[i], now, latest); e != nil {
				e.Record = excerpt(messages[i].Data)
				d.spoiled[i] = e
			}
		}
	}
}

// keep adds rows [from, to) of a part to the parcel. The caller adds their owners.
func (d *decoder) keep(part *codec.Part, from, to int) {
	p := d.parcel
	for i, at := range d.places {
		p.rows.Columns[at].AppendRange(&part.Batch.Columns[i], from, to)
	}
	if len(part.Deletes) > 0 {
		p.deletes = append(p.deletes, part.Deletes[from:to]...)
	} else if d.schema.Table {
		p.deletes = append(p.deletes, make([]bool, to-from)...)
	}
}

// reject adds a bad row to the parcel, with its place and the way out.
func (d *decoder) reject(message int, e *codec.Error) {
	m, hint := &d.batch.Messages[message], ""
	switch {
	case errors.Is(e, codec.ErrFuture):
		hint = "; a time may be at most " + literal.FormatDuration(int64(d.limits.ahead)) + " ahead, unless time_ahead is raised under limits"
	case errors.Is(e, codec.ErrRowSize):
		hint = "; raise row_size under limits"
	case errors.Is(e, codec.ErrInputSize):
		hint = "; raise request_size under limits"
	}
	if d.batch.Head == nil {
		e.Reason = fmt.Errorf("%w (topic %q, partition %d, offset %d%s)", e.Reason, m.Topic, m.Partition, m.Offset, hint)
	} else {
		e.Reason, e.Line = fmt.Errorf("%w (%s, offset %d%s)", e.Reason, m.Topic, m.Offset, hint), 0
	}
	if e.Record == "" {
		e.Record = excerpt(m.Data)
	}
	d.parcel.reject(message, e)
}

// excerpt returns a little more of a message than the rejected rows keep.
func excerpt(data []byte) string { return string(data[:min(len(data), 5<<10)]) }

func faultOf(err error) *codec.Error {
	if e, ok := errors.AsType[*codec.Error](err); ok {
		return e
	}
	return &codec.Error{Reason: err}
}

func (p *parcel) own(message, rows int) {
	p.owners = slices.Grow(p.owners, rows)
	for range rows {
		p.owners = append(p.owners, int32(message))
	}
}
