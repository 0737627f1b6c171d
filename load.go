package eddyq

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
)

// Load gives a stream or a table the rows in r, until r ends. They are CSV with a header, or NDJSON, plain or
// compressed with gzip or zstd. With "" for a source, each row names its stream in `_stream`, unless there is only one.
//
// Rows are applied as they are read, so r may be endless; close it to stop. A bad row is a [*RowError]. It ends the
// call, with the rows before it applied and counted in the receipt, unless the source has `on_error: skip`.
func (e *Engine) Load(source string, r io.Reader) (Receipt, error) {
	if r == nil {
		return Receipt{}, errors.New("the reader is nil")
	}
	l, err := e.findLoader(source)
	if err != nil {
		return Receipt{}, err
	}
	reader, _ := l.readers.Get().(*codec.Reader)
	if reader == nil {
		reader = l.parser.NewReader(nil, "")
	}
	defer func() {
		reader.Reset(nil, "")
		l.readers.Put(reader)
	}()
	name := cmp.Or(source, "input")
	if file, ok := r.(interface{ Name() string }); ok {
		name = file.Name()
	}
	reader.Reset(&timedReader{r, e, reader.Decoder}, name)

	var outcome outcome
	for {
		rows, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return outcome.Receipt, nil
		} else if err != nil {
			return outcome.Receipt, inputError(err)
		}
		if len(rows.Bad) > 0 && outcome.Rejected == 0 {
			e.options.Logger.Warn("eddyq: skipping bad rows", "first", rows.Bad[0].Error())
		}
		err = e.feed(func() error {
			l.apply(e, rows, &outcome)
			return nil
		})
		e.warnOfLateness(&outcome)
		if outcome.firstLate = nil; err != nil {
			return outcome.Receipt, err
		}
	}
}

// A timedReader tells a decoder the time after each read, as any read may wait for long.
type timedReader struct {
	io.Reader
	engine  *Engine
	decoder *codec.Decoder
}

func (r *timedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.engine.mu.Lock()
	defer r.engine.mu.Unlock()
	r.decoder.Latest = r.engine.latest()
	return n, err
}

// A loader reads text for some sources. Its readers keep their memory and the layouts that they have learned,
// which pays where each call brings one small message.
type loader struct {
	sources []*catalog.Source
	parser  *codec.Parser
	readers sync.Pool
}

func (e *Engine) findLoader(name string) (*loader, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.refusal != nil {
		return nil, e.refusal
	}
	key := strings.ToLower(name)
	if l := e.loaders[key]; l != nil {
		return l, nil
	}
	l := &loader{}
	if name != "" {
		s, err := e.declared(name)
		if err != nil {
			return nil, err
		}
		l.sources = append(l.sources, s)
	} else {
		l.sources = slices.DeleteFunc(e.machine.Sources(), func(s *catalog.Source) bool { return s.Table != nil })
	}
	if len(l.sources) == 0 {
		return nil, fmt.Errorf("stream %w: the rules declare none, so name a table", ErrNotFound)
	}
	var err error
	if l.parser, err = newParser(e.machine, !e.options.Recorded, l.sources...); err != nil {
		return nil, err
	}
	e.loaders[key] = l
	return l, nil
}

func newParser(m *machine.Machine, live bool, sources ...*catalog.Source) (*codec.Parser, error) {
	limits := m.Limits()
	o := codec.Options{Live: live, Limits: codec.Limits{Row: limits.RowSize, Depth: limits.JSONDepth}}
	for _, s := range sources {
		o.Schemas = append(o.Schemas, s.Schema)
	}
	return codec.NewParser(o)
}

func (l *loader) apply(e *Engine, rows *codec.Rows, o *outcome) {
	// Rows with no time of their own take their instants from their order, even across streams.
	var view column.Batch
	for _, run := range rows.Runs {
		if s := l.sources[run.Schema]; s.Stream != nil && s.Schema.Time < 0 {
			view.ViewOf(&rows.Parts[run.Schema].Batch, run.From, run.To)
			e.apply(s, &view, nil, o)
		}
	}
	for i, s := range l.sources {
		if s.Table != nil || s.Schema.Time >= 0 {
			e.apply(s, &rows.Parts[i].Batch, rows.Parts[i].Deletes, o)
		}
	}
	o.Rejected += len(rows.Bad)
}

// inputError turns a fault in text into a [*RowError], and leaves any other error as it is.
func inputError(err error) error {
	bad, ok := errors.AsType[*codec.Error](err)
	if !ok {
		return err
	}
	cause := *bad
	cause.Column = ""
	return &RowError{Source: bad.File, Line: bad.Line, Column: bad.Column, Err: textFault{&cause}}
}

// A textFault is a codec's error, less its place.
type textFault struct{ fault *codec.Error }

func (t textFault) Error() string { return t.fault.Message() }
func (t textFault) Unwrap() error { return t.fault.Reason }
