package server

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
)

const (
	maxAhead = time.Hour // of an event, over the wall clock

	// Short rows of a wide stream are far larger in columns than as text, so the limit on a body bounds that too.
	maxGrowth = 4
	minRoom   = 16 << 20

	maxPooled = 4 << 20 // a body that has grown past this is left to the collector
)

// An intake reads the bodies that come for one stream or table.
type intake struct {
	source *catalog.Source
	parser *codec.Parser
	limit  int64
	bodies sync.Pool
}

// A body is the rows of one request, with the memory for reading them.
type body struct {
	rows          *column.Batch
	deletes       []bool // empty if no row is a deletion
	rejected      int
	firstRejected *codec.Error
	reader        *codec.Reader
}

func (s *Server) intake(source *catalog.Source) (*intake, error) {
	in, found := s.intakes.Load(source)
	if !found {
		limits := s.options.Machine.Limits()
		parser, err := codec.NewParser(codec.Options{
			Schemas: []*codec.Schema{source.Schema}, Live: true,
			Limits: codec.Limits{Row: limits.RowSize, Depth: limits.JSONDepth, Input: int64(limits.RequestSize)},
		})
		if err != nil {
			return nil, err
		}
		in, _ = s.intakes.LoadOrStore(source, &intake{source: source, parser: parser, limit: int64(limits.RequestSize)})
	}
	return in.(*intake), nil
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
func (s *Server) parse(in *intake, b *body, text io.Reader) error {
	s.workers <- struct{}{}
	defer func() { <-s.workers }()
	b.reader.Reset(offDuty{text, s.workers}, "body")
	room := max(maxGrowth*min(in.limit, 1<<40), minRoom)
	for {
		b.reader.Latest = s.options.Now().Add(maxAhead).UnixNano()
		rows, err := b.reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if b.add(rows); int64(b.rows.Size()) > room {
			return fmt.Errorf("%w: its rows take more than %d MiB of memory", codec.ErrInputSize, room>>20)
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
