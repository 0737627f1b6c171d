// Package infer works out a stream's declaration from its rows.
//
// Each column starts with every type open, and each value closes those that it does not fit. So a declaration
// reads all the rows that it was inferred from. What could be read in two ways stays a string, with a note.
package infer

import (
	"fmt"
	"io"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

const (
	maxFields = 10_000 // of a sample, so that objects with ever new keys take bounded memory
	maxKeys   = 200    // of a nested object. With more it is a map, and becomes one json column
)

// Settings are what the user knows about the input. All are optional.
type Settings struct {
	// Times name columns that hold event time, even as bare numbers. The first that the input has counts.
	Times      []string
	TimeFormat string // of those columns
	Decimal    byte   // '.' or ','
}

// A Sample gathers what the rows of one stream say about its columns. They may come from several files.
type Sample struct {
	settings Settings
	fields   []*field // in the order in which they first appear
	byPath   map[string]*field
	rows     int
	implied  bool // whether some file had no header
	overflow bool // whether there were more than maxFields

	cells []*field // of the file in hand, by cell; nil for one that is not read
	path  []byte
	text  []byte
}

// A field is a CSV heading, or a path into JSON.
type field struct {
	path     string
	parent   *field
	keys     int  // if it is ever an object, how many different ones it has
	object   bool // whether it ever is one
	array    bool // likewise
	nested   bool // whether an array of its has held an object or an array
	repeated bool // whether a header has it twice
	values   evidence
	elements evidence
}

// New returns a sample with no rows.
func New(settings Settings) *Sample { return &Sample{settings: settings, byPath: map[string]*field{}} }

// Rows returns the number of rows seen.
func (s *Sample) Rows() int { return s.rows }

// Read adds a file's rows. It passes over those that are malformed, and returns the first of them.
func (s *Sample) Read(input io.Reader, file string) (malformed *codec.Error, err error) {
	for _, f := range s.fields {
		f.values.nextFile()
	}
	malformed, err = codec.Survey(input, file, codec.Limits{}, (*surveyor)(s))
	if err == nil && s.overflow {
		err = fmt.Errorf("%s: the rows have more than %d different keys; declare those that you need in a rule file", file, maxFields)
	}
	return malformed, err
}

// field finds or makes the field at a path. It returns nil if there is no room for it.
func (s *Sample) field(path []byte, parent *field) *field {
	if f := s.byPath[string(path)]; f != nil {
		return f
	}
	if len(s.fields) == maxFields {
		s.overflow = true
		return nil
	}
	f := &field{path: string(path), parent: parent}
	if s.timeRank(f.path) >= 0 {
		f.values.format = s.settings.TimeFormat
	}
	if parent != nil {
		parent.keys++
	}
	s.fields, s.byPath[f.path] = append(s.fields, f), f
	return f
}

// isOpaque reports whether f can only be a json column.
func (f *field) isOpaque() bool {
	scalar := f.values.count > 0
	return f.nested || f.keys > maxKeys || f.object && (f.array || scalar || f.keys == 0) || f.array && scalar
}

// isColumn reports whether f is read as a column: not as its keys, and not as a part of another.
func (f *field) isColumn() bool {
	for above := f.parent; above != nil; above = above.parent {
		if above.isOpaque() {
			return false
		}
	}
	return f.path != "" && !f.repeated && (!f.object || f.isOpaque())
}

// A surveyor is a Sample as a [codec.Surveyor].
type surveyor Sample

func (s *surveyor) Header(names []string, implied bool) {
	s.cells, s.implied = s.cells[:0], s.implied || implied
	seen := map[*field]bool{}
	for _, name := range names {
		f := (*Sample)(s).field([]byte(name), nil)
		if f != nil && seen[f] {
			f.repeated = true
		}
		s.cells, seen[f] = append(s.cells, f), true
	}
}

func (s *surveyor) Cells(cells [][]byte) {
	s.rows++
	for i, cell := range cells {
		if f := s.cells[i]; f != nil {
			f.values.add(cell, inCell)
		}
	}
}

func (s *surveyor) Object(text []byte) {
	s.rows++
	s.path = s.path[:0]
	s.object(text, 0, nil)
}

// object takes the members of the object at i, and returns its end. The text is valid, so no scanner fails.
func (s *surveyor) object(text []byte, i int, parent *field) int {
	prefix := len(s.path)
	i, more := rawjson.Open(text, i)
	for more {
		key, value, _ := rawjson.Key(text, i)
		s.path = rawjson.AppendUnescaped(s.path[:prefix], key)
		var f *field
		if parent == nil || parent.keys <= maxKeys {
			f = (*Sample)(s).field(s.path, parent)
		}
		switch {
		case f == nil:
			i, _ = rawjson.Value(text, value, rawjson.MaxDepth)
		case text[value] == '{':
			f.object, s.path = true, append(s.path, '.')
			i = s.object(text, value, f)
		case text[value] == '[':
			i = s.array(text, value, f)
		default:
			i = s.scalar(text, value, &f.values)
		}
		i, more, _ = rawjson.Next(text, i, '}')
	}
	return i
}

func (s *surveyor) array(text []byte, i int, f *field) int {
	f.array = true
	i, more := rawjson.Open(text, i)
	for more {
		if text[i] == '{' || text[i] == '[' {
			f.nested = true
			i, _ = rawjson.Value(text, i, rawjson.MaxDepth)
		} else {
			i = s.scalar(text, i, &f.elements)
		}
		i, more, _ = rawjson.Next(text, i, ']')
	}
	return i
}

func (s *surveyor) scalar(text []byte, i int, e *evidence) int {
	end, _ := rawjson.Value(text, i, 0)
	switch text[i] {
	case 'n':
	case '"':
		s.text = rawjson.AppendUnescaped(s.text[:0], text[i+1:end-1])
		e.add(s.text, inString)
	default:
		e.add(text[i:end], bare)
	}
	return end
}
