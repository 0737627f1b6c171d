package catalog

import (
	"encoding/csv"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A paramFile is the origin of rows read from a file.
type paramFile struct {
	path  string
	lines []int32
}

func readParamFile(name rulefile.Text, _ Limits) (*paramRows, Problems) {
	f, err := os.Open(name.Value)
	if err != nil {
		return nil, Problems{name.Problem(rulefile.CannotRead(name.Value, err), "")}
	}
	defer func() { _ = f.Close() }()
	file, reader := &paramFile{path: name.Value}, csv.NewReader(f)
	var rows *paramRows
	for {
		record, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return nil, Problems{{File: file.path, Message: err.Error()}}
		case rows == nil:
			rows = &paramRows{record, column.NewBatch(slices.Repeat([]column.Type{column.String}, len(record))...), file}
			continue
		}
		line, _ := reader.FieldPos(0)
		file.lines = append(file.lines, int32(line))
		rows.cells.Len++
		for i, cell := range record {
			rows.cells.Columns[i].AppendValue(column.Value{Text: cell, Null: cell == ""})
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

func (f *paramFile) null(int, int) nullKind { return leftOut }
