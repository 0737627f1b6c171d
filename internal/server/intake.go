package server

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
)

const (
	// Short rows of a wide stream are far larger in columns than as text, so the limit on a body bounds that too.
	maxGrowth = 4
	minRoom   = 16 << 20

	maxPooled = 4 << 20 // a body that has grown past this is left to the collector
)

// An intake reads the bodies that come for one declaration of a stream or table, under one set of limits.
type intake struct {
	source *catalog.Source
	parser *codec.Parser
	limits catalog.Limits
	bodies sync.Pool
}

// A body is the rows of one request, with the memory for reading them.
type body struct {
	rows          *column.Batch
	deletes       []bool // empty if no row is a deletion
	rejected      int
	firstRejected *codec.Error
	lastRejected  []*codec.Error // as many as the machine keeps
	reader        *codec.Reader
}

func newIntake(source *catalog.Source, limits catalog.Limits) (*intake, error) {
	parser, err := codec.NewParser(codec.Options{
		Schemas: []*codec.Schema{source.Schema}, Live: true,
		Limits: codec.Limits{Row: limits.RowSize, Depth: limits.JSONDepth, Input: int64(limits.RequestSize)},
	})
	if err != nil {
		return nil, err
	}
	return &intake{source: source, limits: limits, parser: parser}, nil
}

func (in *intake) take() *body {
	if b, ok := in.bodies.Get().(*body); ok {
		return b
	}
	return &body{rows: column.NewBatch(in.source.Schema.Types()...), reader: in.parser.NewReader(nil, "")}
}

func (in *intake) release(b *body) {
	if b.rows.Size() <= maxPooled {
		b.rows.Reset()
		b.reader.Reset(nil, "")
		*b = body{rows: b.rows, deletes: b.deletes[:0], reader: b.reader}
		in.bodies.Put(b)
	}
}

// parse reads all of a request's text into b.
func (s *Server) parse(in *intake, b *body, text io.Reader, held *place) error {
	s.workers <- struct{}{}
	defer func() { <-s.workers }()
	b.reader.Reset(offDuty{text, s.workers}, "body")
	room := max(maxGrowth*min(int64(in.limits.RequestSize), 1<<40), minRoom)
	for {
		b.reader.Latest = s.options.Now().Add(in.limits.TimeAhead).UnixNano()
		rows, err := b.reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if b.add(rows); int64(b.rows.Size()) > room {
			return fmt.Errorf("%w: its rows take more than %d MiB of memory", codec.ErrInputSize, room>>20)
		}
		if err := held.grow(b.rows.Size()); err != nil {
			return err
		}
	}
}

func (b *body) add(rows *codec.Rows) {
	part, before := &rows.Parts[0], b.rows.Len
	b.rows.AppendRange(&part.Batch, 0, part.Batch.Len)
	if len(part.Deletes) > 0 {
		b.deletes = append(append(b.deletes, make([]bool, before-len(b.deletes))...), part.Deletes...)
	} else if len(b.deletes) > 0 {
		b.deletes = append(b.deletes, make([]bool, part.Batch.Len)...)
	}
	if b.rejected == 0 && len(rows.Bad) > 0 {
		b.firstRejected = rows.Bad[0]
	}
	b.rejected += len(rows.Bad)
	b.lastRejected = append(b.lastRejected, rows.Bad...)
	b.lastRejected = slices.Delete(b.lastRejected, 0, max(len(b.lastRejected)-machine.RejectedKept, 0))
}

// offDuty gives up a request's place among the workers while it waits for its client, so a slow one delays no other.
type offDuty struct {
	io.Reader
	workers chan struct{}
}

func (r offDuty) Read(p []byte) (int, error) {
	<-r.workers
	defer func() { r.workers <- struct{}{} }()
	return r.Reader.Read(p)
}
