package catalog

import (
	"bytes"
	"io"
	"slices"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// Posted are the changes to a template's instances that one request asks for. The removals go first.
type Posted struct {
	Remove []string
	Add    []*plan.Instances
}

// TakesPosts refuses changes to the instances of a template if the rule file gives them.
func (q *Query) TakesPosts() error {
	if q.FromFile && q.HasParams {
		return refusef(ErrConflict, Position{}, "the template %q has its params at %s: change them there and reload, "+
			"or leave params out to manage them over HTTP", q.Name, q.Defined)
	}
	return nil
}

// ReadPosted reads instances of a template in any input format. A row with _op "-" removes the instance with its id.
// The error is a [Problems], or a [*codec.Error] if the text could not be read through. It is safe for concurrent use.
func (q *Query) ReadPosted(body []byte, limits Limits) (Posted, error) {
	f := &paramFile{
		path: rulefile.Body, open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil },
		limits: codec.Limits{Row: limits.RowSize, Depth: limits.JSONDepth, Input: int64(limits.RequestSize)},
	}
	if err := f.read(); err != nil || f.rows == nil {
		return Posted{}, err
	}
	var posted Posted
	rows := f.rows
	if op := rows.column("_op"); op >= 0 {
		if rows, posted.Remove = rows.takeRemovals(op); rows.cells.Len == 0 { // removals need no parameters
			return posted, rows.faults.problems().Err()
		}
	}
	var problems Problems
	posted.Add, problems = bind(q.template, rows)
	return posted, problems.Err()
}

func (r *paramRows) column(key string) int {
	return slices.IndexFunc(r.names, func(name string) bool { return paramKey(name) == key })
}

// takeRemovals returns the ids to remove, and the other rows without the column op. It leaves out a row that a later one removes.
func (r *paramRows) takeRemovals(op int) (rest *paramRows, ids []string) {
	id, removed := r.column("id"), map[string]bool{}
	var kept []int32
	for row := r.cells.Len - 1; row >= 0; row-- {
		var key []byte
		if id >= 0 {
			key = r.cells.Columns[id].Text(row)
		}
		message := ""
		switch sign := string(bytes.TrimSpace(r.cells.Columns[op].Text(row))); {
		case sign == "" || sign == "+":
			if !removed[string(key)] {
				kept = append(kept, int32(row))
			}
		case sign != "-":
			message = `_op must be "+" or "-", not ` + rulefile.Quote(sign)
		case len(key) == 0:
			message = `this removal has no "id"`
		default:
			ids = append(ids, string(key))
			removed[ids[len(ids)-1]] = true
		}
		if message != "" && r.faults.admit(row) {
			r.faults.add(row, r.problem(row, op, message, ""))
		}
	}
	slices.Reverse(kept)
	slices.Reverse(ids)
	cells := column.NewBatch(r.cells.Types()...)
	cells.AppendRows(r.cells, kept)
	cells.Columns = slices.Delete(cells.Columns, op, op+1)
	names := slices.Delete(slices.Clone(r.names), op, op+1)
	return &paramRows{names: names, cells: cells, faults: r.faults, origin: someRows{r.origin, kept, op}}, ids
}

// someRows is the origin of some of another's rows, less one column.
type someRows struct {
	whole   origin
	rows    []int32
	without int
}

func (s someRows) locate(row, col int) (int, int) {
	if row != header {
		row = int(s.rows[row])
	}
	if col >= s.without {
		col++
	}
	return row, col
}

func (s someRows) problem(row, col int, message, hint string) Problem {
	row, col = s.locate(row, col)
	return s.whole.problem(row, col, message, hint)
}

func (s someRows) where(row, col int) string { return s.whole.where(s.locate(row, col)) }

func (s someRows) null(row, col int) nullKind { return s.whole.null(s.locate(row, col)) }
