package codec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
)

// The names by which a row says something about itself.
const (
	opKey     = "_op"
	streamKey = "_stream"
)

// A target is a schema made ready for reading.
type target struct {
	*Schema
	name   []byte
	fields []field // the columns, then `_op` and `_stream`
	index  index
}

// A field is something that a target takes from each record.
type field struct {
	Column
	role     role
	required bool // whether a row is bad without it
	kernel   kernel
	syntax   literal.Syntax
	// suspect has bit min(n, 63) set if a string of n bytes might be too long, or a spelling of NULL.
	suspect uint64
}

type role uint8

const (
	roleColumn role = iota
	roleTime        // the column that holds event time
	roleOp
	roleStream
)

// source returns the field's name in the input.
func (f *field) source() string { return cmp.Or(f.From, f.Name) }

func (f *field) isColumn() bool { return f.role <= roleTime }

func newTarget(s *Schema, live, mixed, fallback bool) (*target, error) {
	t := &target{Schema: s, name: []byte(s.Name)}
	for i, c := range s.Columns {
		format, err := literal.NewTimeFormat(c.Format, c.Zone)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		f := field{Column: c, syntax: literal.Syntax{Decimal: s.Decimal, Time: format}}
		if i == s.Time && c.Type == column.Timestamp {
			f.role, f.required = roleTime, !s.Table || !live
		}
		f.chooseKernel(s.Nulls)
		t.fields = append(t.fields, f)
	}
	// A column that is declared under one of these names is plain data.
	if !t.reads(opKey) {
		t.fields = append(t.fields, field{Column: Column{Name: opKey}, role: roleOp})
	}
	if mixed || !t.reads(streamKey) {
		t.fields = append(t.fields, field{Column: Column{Name: streamKey}, role: roleStream, required: !fallback})
	}
	t.index = newIndex(t.fields)
	return t, nil
}

func (t *target) reads(name string) bool {
	return slices.ContainsFunc(t.fields, func(f field) bool { return f.source() == name })
}

// needs reports whether a CSV record must have a cell for field i.
func (t *target) needs(i int, deletion bool) bool {
	switch f := &t.fields[i]; {
	case !f.isColumn():
		return false
	case f.role == roleTime && !f.required:
		return slices.Contains(t.Key, i)
	default:
		return !deletion || f.required || len(t.Key) == 0 || slices.Contains(t.Key, i)
	}
}
