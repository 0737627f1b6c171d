package machine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
)

// A tableFile is the contents of the file that a table names.
type tableFile struct {
	Input
	bad    int
	digest digest
}

// A digest stands for a table's file and its declaration, which between them settle its rows.
type digest [sha256.Size]byte

// readTables returns the contents of the files that tables name, less those that are loaded already.
func (m *Machine) readTables(sources []*catalog.Source, files *catalog.Snapshot, limits catalog.Limits) (tables []tableFile, err error) {
	for _, s := range sources {
		if s.File == "" {
			continue
		}
		t, err := readTable(s, files, limits)
		if err != nil {
			return nil, err
		}
		if t.digest != m.loaded[s.Table] {
			tables = append(tables, t)
		}
	}
	return tables, nil
}

func readTable(s *catalog.Source, files *catalog.Snapshot, limits catalog.Limits) (tableFile, error) {
	parser, err := codec.NewParser(codec.Options{Schemas: []*codec.Schema{s.Schema}, Limits: codec.Limits{Row: limits.RowSize, Depth: limits.JSONDepth}})
	if err != nil {
		return tableFile{}, fmt.Errorf("table %s: %w", s.Name, err)
	}
	file, err := files.Open(s.File)
	if err != nil {
		return tableFile{}, fmt.Errorf("table %s: %w", s.Name, err)
	}
	defer func() { _ = file.Close() }()

	hash := sha256.New()
	hash.Write(s.JSON())
	all := tableFile{Input: Input{Source: s, Rows: column.NewBatch(s.Schema.Types()...)}}
	for reader := parser.NewReader(io.TeeReader(file, hash), s.File); ; {
		rows, err := reader.Next()
		if errors.Is(err, io.EOF) {
			all.digest = digest(hash.Sum(nil))
			return all, nil
		} else if err != nil {
			return tableFile{}, err
		}
		part := &rows.Parts[0]
		all.Rows.AppendRange(&part.Batch, 0, part.Batch.Len)
		all.Deletes = append(all.Deletes, part.Deletes...)
		all.Deletes = append(all.Deletes, make([]bool, all.Rows.Len-len(all.Deletes))...)
		all.bad += len(rows.Bad)
	}
}

// load makes a table hold just its file's rows. That is one change, so no query sees the table empty in between.
func (m *Machine) load(t tableFile) {
	if held := m.engine.TableRows(t.Source.Table); held.Len > 0 {
		t.Deletes = append(slices.Repeat([]bool{true}, held.Len), t.Deletes...)
		held.AppendRange(t.Rows, 0, t.Rows.Len)
		t.Rows = held
	}
	push(t.Input).apply(m)
	if m.loaded[t.Source.Table] = t.digest; t.bad > 0 {
		reject{t.Source.Name, t.bad}.apply(m)
	}
}
