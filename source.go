package eddyq

import (
	"fmt"
	"strings"
	"sync"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
)

// A source is a stream or a table, with what it takes to turn Go values into its rows. Only its pool changes,
// so rows are converted with the engine unlocked.
type source struct {
	*catalog.Source
	columns   namer
	bounds    []bounds // for each column
	needsTime bool
	batches   sync.Pool
}

func (e *Engine) findSource(name string) (*source, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.refusal != nil {
		return nil, e.refusal
	}
	key := strings.ToLower(name)
	if s := e.sources[key]; s != nil {
		return s, nil
	}
	declared, err := e.declared(name)
	if err != nil {
		return nil, err
	}
	s := &source{Source: declared, needsTime: declared.Schema.Time >= 0 && (declared.Stream != nil || e.options.Recorded)}
	var names []string
	for _, c := range declared.Schema.Columns {
		bounds := boundsOf(e.machine.Limits())
		bounds.length = c.MaxLength
		names, s.bounds = append(names, c.Name), append(s.bounds, bounds)
	}
	s.columns, e.sources[key] = newNamer("column", names), s
	return s, nil
}

func (e *Engine) declared(name string) (*catalog.Source, error) {
	if s := e.machine.Source(name); s != nil {
		return s, nil
	}
	if e.machine.Query(name) != nil {
		return nil, fmt.Errorf("stream or table %q %w: that is a query", name, ErrNotFound)
	}
	var known []string
	for _, s := range e.machine.Sources() {
		known = append(known, s.Name)
	}
	return nil, notFound("stream or table", name, known)
}

func (s *source) newBatch(e *Engine) *Batch {
	return &Batch{engine: e, source: s, rows: *column.NewBatch(s.Schema.Types()...)}
}
