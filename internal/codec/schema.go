package codec

import (
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
)

// A Schema says how to read the rows of one stream or table.
type Schema struct {
	Name    string
	Columns []Column
	Time    int             // the column that holds event time, or -1
	Nulls   []string        // more spellings of NULL, for every column
	Decimal literal.Decimal // 0 (each number is judged alone), '.' or ','
	Table   bool            // whether a row may be a deletion, marked by `_op: "-"`
	Key     []int           // a table's key, if it has one: the only columns that a deletion must have
	SkipBad bool            // whether reading goes on past a bad row

	// NoHeader says that CSV input has no header: its cells are the columns, in order.
	NoHeader bool

	verbatim bool // whether a string column takes objects and arrays too, as their text
}

// A Column says how to read one column.
type Column struct {
	Name      string
	Type      column.Type
	From      string         // its name in the input, if that is not Name
	MaxLength int            // the most characters in a string; 0 is no limit
	Format    string         // a timestamp's format, as [literal.NewTimeFormat] takes it
	Zone      *time.Location // the zone of timestamps that name none; nil is UTC
}

// Types returns the type of each column.
func (s *Schema) Types() []column.Type {
	types := make([]column.Type, len(s.Columns))
	for i := range s.Columns {
		types[i] = s.Columns[i].Type
	}
	return types
}
