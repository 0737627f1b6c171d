package queries

import (
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// Notes say what the marks in some plans stand for. The zero value has none.
type Notes struct{ list []Note }

// A Note is an expression, or an entry of a FROM, as it was written.
type Note struct {
	Text    string
	Clause  string         // "WHERE" or "ON", or another for what is neither
	IsValue bool           // a column, a parameter, an aggregate, previous, now or a subquery: its parts say nothing more
	Columns []column.Field // an entry's

	Part, Offset int // of an entry: which of several texts it is in, and where
}

// Add returns the mark for a new note.
func (n *Notes) Add(note Note) plan.Mark {
	n.list = append(n.list, note)
	return plan.Mark(len(n.list))
}

// Of returns a mark's note, which is empty if there is no mark.
func (n *Notes) Of(mark plan.Mark) Note {
	if mark == 0 {
		return Note{}
	}
	return n.list[mark-1]
}

func (b *binder) noteExpr(e cql.Expr) plan.Mark {
	note := Note{Text: e.Place().In(b.sql), Clause: b.clause}
	switch e := cql.Unparen(e).(type) {
	case *cql.Literal:
		return 0
	case *cql.Ref, *cql.Param, *cql.Previous, *cql.Subquery:
		note.IsValue = true
	case *cql.Call:
		_, isAggregate := aggregates[strings.ToLower(e.Name.Text)]
		note.IsValue = isAggregate || len(e.Args) == 0
	}
	return b.notes.Add(note)
}

// noteItem calls a subquery by its alias, if it has one.
func (b *binder) noteItem(it *item) plan.Mark {
	note := Note{Text: it.syntax.In(b.sql), Columns: it.columns}
	note.Part, note.Offset, _ = b.locate(it.syntax.Offset, it.syntax.End)
	if it.syntax.Query != nil && it.syntax.Alias.Written() {
		if note.Text = it.name; it.syntax.Window != nil {
			note.Text += " " + it.syntax.Window.In(b.sql)
		}
	}
	return b.notes.Add(note)
}
