package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// paramRows are a template's instances as text, before their types are known.
type paramRows struct {
	names  []string
	cells  *column.Batch // a String column for each name; binding takes them over
	faults faults
	origin
}

// An origin knows where rows of parameters were written.
type origin interface {
	// problem returns an error about a cell, a whole row, or a name in the header.
	problem(row, col int, message, hint string) Problem
	// where names a cell's place, for a message about another.
	where(row, col int) string
	// null tells why a cell is NULL.
	null(row, col int) nullKind
}

const (
	header   = -1 // in place of a row: the names
	wholeRow = -1 // in place of a column
)

// A nullKind tells an intended NULL from an oversight, which would make an instance that never fires.
type nullKind uint8

const (
	writtenNull nullKind = iota
	leftOut
	unreadable // already reported
)

// paramKey folds a parameter's name as a header is folded, so that "Trade Size" gives :trade_size.
func paramKey(name string) string { return underscores.Replace(fold(strings.TrimSpace(name))) }

var underscores = strings.NewReplacer(" ", "_", "-", "_")

// readParams returns the rows under a query's params key, or nil if there are none to bind.
func readParams(params *rulefile.Params, rules *rulefile.Rules) (*paramRows, Problems) {
	switch {
	case params.File.Value != "":
		return readParamFile(params.File, rules)
	case len(params.Rows) == 0:
		return nil, nil
	}
	return readParamList(params.Rows)
}

// maxNames bounds the names in a list, where rows that each brought their own would take quadratic memory.
const maxNames = 1000

// A paramList is the origin of rows written in a rule file.
type paramList struct {
	rows    []rulefile.Row
	names   []rulefile.Text // each where it first occurs
	columns map[string]int  // by every spelling of the name
}

func readParamList(rows []rulefile.Row) (*paramRows, Problems) {
	list := &paramList{rows: rows, columns: map[string]int{}}
	result := &paramRows{origin: list}
	byKey := map[string]int{}
	for _, row := range rows {
		for _, cell := range row.Cells {
			name := cell.Name.Value
			if _, known := list.columns[name]; known {
				continue
			}
			if _, known := byKey[paramKey(name)]; !known {
				if len(byKey) == maxNames {
					return nil, Problems{cell.Name.Problem(fmt.Sprintf("more than %d different parameters in one list", maxNames), "")}
				}
				byKey[paramKey(name)] = len(list.names)
				list.names, result.names = append(list.names, cell.Name), append(result.names, name)
			}
			list.columns[name] = byKey[paramKey(name)]
		}
	}
	var problems Problems
	result.cells, problems = list.batch()
	return result, problems
}

func (l *paramList) batch() (cells *column.Batch, problems Problems) {
	cells = column.NewBatch(slices.Repeat([]column.Type{column.String}, len(l.names))...)
	for r, row := range l.rows {
		for _, cell := range row.Cells {
			col := l.columns[cell.Name.Value]
			if v := &cells.Columns[col]; v.Len() == r {
				v.AppendValue(column.Value{Text: cell.Value.Value, Null: cell.Null || cell.Broken})
				continue
			}
			problems = append(problems, cell.Name.Problem(
				fmt.Sprintf("duplicate parameter %s, first at %s", rulefile.Quote(cell.Name.Value), l.cell(r, col).Name.Position()),
				"names ignore case"))
		}
		cells.Len++
		for col := range cells.Columns {
			if v := &cells.Columns[col]; v.Len() == r {
				v.AppendNull()
			}
		}
	}
	return cells, problems
}

// cell returns what a row has for a column, or nil.
func (l *paramList) cell(row, col int) *rulefile.Cell {
	for i, cell := range l.rows[row].Cells {
		if l.columns[cell.Name.Value] == col {
			return &l.rows[row].Cells[i]
		}
	}
	return nil
}

func (l *paramList) place(row, col int) rulefile.Place {
	switch {
	case row == header && col == wholeRow:
		return l.rows[0].Place
	case row == header:
		return l.names[col].Place
	}
	if cell := l.cell(row, col); cell != nil {
		return cell.Value.Place
	}
	return l.rows[row].Place
}

func (l *paramList) problem(row, col int, message, hint string) Problem {
	return l.place(row, col).Problem(message, hint)
}

func (l *paramList) where(row, col int) string { return l.place(row, col).Position().String() }

func (l *paramList) null(row, col int) nullKind {
	switch cell := l.cell(row, col); {
	case cell == nil:
		return leftOut
	case cell.Broken:
		return unreadable
	}
	return writtenNull
}
