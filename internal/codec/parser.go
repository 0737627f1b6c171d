package codec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// Options say which rows an input may hold.
type Options struct {
	// Schemas are the streams and tables that a row may name in `_stream`.
	Schemas []*Schema
	// Default is the one among them that takes rows with no `_stream`. If it is nil and there are several, such rows are bad.
	Default *Schema
	// Live lets a timed table's row go without a time, which then means now. A stream's row always needs its time.
	Live   bool
	Limits Limits
}

// Limits bound the memory and the work that an input can demand. Zero means the default.
type Limits struct {
	Row   int   // bytes in one record; 1 MiB
	Depth int   // nesting of JSON, the row's own object included; 100
	Input int64 // bytes in the whole input, after decompression; no limit
}

func (l Limits) orDefaults() Limits {
	l.Row = min(cmp.Or(l.Row, 1<<20), column.MaxBytes)
	l.Depth = min(cmp.Or(l.Depth, rawjson.MaxDepth), 100_000) // the scanner recurses
	return l
}

// A Parser reads inputs for a fixed set of schemas. It never changes, so goroutines may share it.
type Parser struct {
	targets  []*target
	fallback int     // the target of rows with no `_stream`, or -1
	router   *target // has only `_stream`, to find a row's target when there are several
	skipBad  bool    // for bad rows whose target is unknown
	limits   Limits
}

// NewParser returns a parser, or the reason why a column's format is wrong. The schemas must not change afterwards.
func NewParser(o Options) (*Parser, error) {
	if len(o.Schemas) == 0 {
		return nil, errors.New("there is no stream or table to read rows into")
	}
	p := &Parser{fallback: slices.Index(o.Schemas, o.Default), limits: o.Limits.orDefaults()}
	if len(o.Schemas) == 1 {
		p.fallback = 0
	}
	p.skipBad = !slices.ContainsFunc(o.Schemas, func(s *Schema) bool { return !s.SkipBad })
	if p.fallback >= 0 {
		p.skipBad = o.Schemas[p.fallback].SkipBad
	}
	for i, schema := range o.Schemas {
		t, err := newTarget(schema, o.Live, len(o.Schemas) > 1, i == p.fallback)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", schema.Name, err)
		}
		p.targets = append(p.targets, t)
	}
	p.router = &target{fields: []field{{Column: Column{Name: streamKey}, role: roleStream}}}
	p.router.index = newIndex(p.router.fields)
	return p, nil
}

// route returns the target that a row's `_stream` names. The name is empty if the row has none.
func (p *Parser) route(name []byte) (int, error) {
	if name = bytes.TrimSpace(name); len(name) == 0 {
		if p.fallback < 0 {
			return -1, errNoStream
		}
		return p.fallback, nil
	}
	for i, t := range p.targets {
		if bytes.EqualFold(name, t.name) {
			return i, nil
		}
	}
	return -1, errStream
}
