package catalog

import (
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A paramFile is the origin of rows read from a file, or from the body of a request.
type paramFile struct {
	path   string
	open   func() (io.ReadCloser, error)
	limits codec.Limits
	rows   *paramRows
	lines  []int32 // of each row

	written [][]bool // by column and row, whether a NULL was written as null; made when first needed
}

func readParamFile(name rulefile.Text, rules *rulefile.Rules) (*paramRows, Problems) {
	f := &paramFile{path: name.Value, limits: codec.Limits{Row: rules.Limits.RowSize, Depth: rules.Limits.JSONDepth}}
	f.open = func() (io.ReadCloser, error) { return rules.Snapshot.Open(name.Value) }
	err := f.read()
	if fault, ok := errors.AsType[*codec.Error](err); ok {
		return nil, Problems{badInput(fault)}
	} else if err != nil {
		return nil, Problems{name.Problem(rulefile.CannotRead(f.path, err), "")}
	}
	return f.rows, nil
}

func badInput(e *codec.Error) Problem {
	p := Problem{File: e.File, Line: e.Line, Message: e.Message()}
	if errors.Is(e, codec.ErrRowSize) {
		p.Hint = "raise row_size under limits"
	}
	return p
}

// read fills f.rows, unless the file is empty.
func (f *paramFile) read() error {
	names, err := f.names()
	if err != nil {
		return err
	}
	schema := codec.TextSchema("params", names)
	rows := &paramRows{names: names, cells: column.NewBatch(schema.Types()...), origin: f}
	var pieces []*column.Batch
	err = f.scan(schema, func(chunk *codec.Rows) {
		part, piece := &chunk.Parts[0], column.NewBatch(schema.Types()...)
		concatenate(piece, &part.Batch)
		pieces = append(pieces, piece)
		if more := part.Batch.Len; len(f.lines)+more > cap(f.lines) {
			f.lines = slices.Grow(f.lines, len(f.lines)+more)
		}
		for row := range part.Batch.Len {
			f.lines = append(f.lines, int32(part.Line(row)))
		}
		for _, bad := range chunk.Bad {
			if next, _ := slices.BinarySearch(f.lines, int32(bad.Line)); rows.faults.admit(next) {
				rows.faults.add(next, badInput(bad))
			}
		}
	})
	if concatenate(rows.cells, pieces...); len(names) > 0 || len(f.lines) > 0 || len(rows.faults.first) > 0 {
		f.rows = rows
	}
	return err
}

// concatenate fills an empty batch of text, in just the memory that it needs.
func concatenate(whole *column.Batch, pieces ...*column.Batch) {
	for _, piece := range pieces {
		whole.Len += piece.Len
	}
	for c := range whole.Columns {
		v, size := &whole.Columns[c], 0
		for _, piece := range pieces {
			size += piece.Columns[c].TextSize()
		}
		v.Words, v.Bytes = make([]uint64, 0, whole.Len), make([]byte, 0, size)
		for _, piece := range pieces {
			v.AppendRange(&piece.Columns[c], 0, piece.Len)
		}
	}
}

func (f *paramFile) names() ([]string, error) {
	file, err := f.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return codec.ReadNames(file, f.path, 0, f.limits)
}

// scan reads the whole file under a schema, going on past bad rows.
func (f *paramFile) scan(schema *codec.Schema, each func(*codec.Rows)) error {
	schema.SkipBad = true
	parser, err := codec.NewParser(codec.Options{Schemas: []*codec.Schema{schema}, Default: schema, Limits: f.limits})
	if err != nil {
		return err
	}
	file, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for reader := parser.NewReader(file, f.path); ; {
		switch chunk, err := reader.Next(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		default:
			each(chunk)
		}
	}
}

func (f *paramFile) position(row int) Position {
	if row == header {
		return Position{File: f.path, Line: 1}
	}
	return Position{File: f.path, Line: int(f.lines[row])}
}

func (f *paramFile) problem(row, _ int, message, hint string) Problem {
	return Problem{File: f.path, Line: f.position(row).Line, Message: message, Hint: hint}
}

func (f *paramFile) where(row, _ int) string { return f.position(row).String() }

func (f *paramFile) null(row, col int) nullKind {
	if f.written == nil {
		f.findWrittenNulls()
	}
	if written := f.written[col]; written != nil && written[row] {
		return writtenNull
	}
	return leftOut
}

// findWrittenNulls tells JSON's null from an absent key, which the codec reads alike. That takes the records
// as written, and the codec gives those for bad rows, so this reads the file again under a schema that no row fits.
func (f *paramFile) findWrittenNulls() {
	cells := f.rows.cells.Columns
	f.written = make([][]bool, len(cells))
	unfit := &codec.Schema{Time: 0, Columns: []codec.Column{{Name: "\x00", Type: column.Timestamp}}}
	// CSV fails at its header, and rightly so: its NULLs are all empty cells.
	next := 0
	_ = f.scan(unfit, func(chunk *codec.Rows) {
		for _, bad := range chunk.Bad {
			// An array may have many rows on one line.
			skipped, found := slices.BinarySearch(f.lines[next:], int32(bad.Line))
			row := next + skipped
			if next = row; found {
				next++
			}
			var object map[string]json.RawMessage
			if !found || !slices.ContainsFunc(cells, func(v column.Vector) bool { return v.IsNull(row) }) ||
				json.Unmarshal([]byte(bad.Record), &object) != nil {
				continue
			}
			for col, name := range f.rows.names {
				if string(object[name]) != "null" {
					continue
				}
				if f.written[col] == nil {
					f.written[col] = make([]bool, len(f.lines))
				}
				f.written[col][row] = true
			}
		}
	})
}
