package catalog

import (
	"bytes"
	"iter"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// Carried are the instances that a template hands to the one that replaces it. They go back to text, as they were
// posted, since the new SQL may give a parameter another type, or make one of a tag.
type Carried struct {
	rows    paramRows
	columns map[string]int // by paramKey, and by every spelling
	numbers []bool         // for the id and each old parameter, whether 5 and 5.0 differ
	value   column.Vector
	text    []byte
}

// Carry returns an empty set of the instances of the template q.
func (q *Query) Carry() *Carried {
	c := &Carried{rows: paramRows{cells: &column.Batch{}}, columns: map[string]int{}, numbers: []bool{false}}
	c.rows.origin = c
	c.cells("id")
	for _, p := range q.Params() {
		if c.cells(p.Name); len(c.numbers) < len(c.rows.names) {
			c.numbers = append(c.numbers, p.Number)
		}
	}
	return c
}

// cells returns the column for a name, which is NULL so far if it is new.
func (c *Carried) cells(name string) *column.Vector {
	col, known := c.columns[name]
	if !known {
		if col, known = c.columns[paramKey(name)]; !known {
			col, c.rows.names = len(c.rows.names), append(c.rows.names, name)
			c.rows.cells.Columns = append(c.rows.cells.Columns, column.Vector{Type: column.String})
			c.pad()
		}
		c.columns[name], c.columns[paramKey(name)] = col, col
	}
	return &c.rows.cells.Columns[col]
}

func (c *Carried) pad() {
	for col := range c.rows.cells.Columns {
		for v := &c.rows.cells.Columns[col]; v.Len() < c.rows.cells.Len; {
			v.AppendNull()
		}
	}
}

// Add copies one instance.
func (c *Carried) Add(id []byte, params iter.Seq2[string, column.Value], tags iter.Seq2[string, []byte]) {
	c.cells("id").AppendText(id)
	for name, value := range params {
		cells := c.cells(name)
		if value.Null || cells.Len() > c.rows.cells.Len { // :id is there already
			continue
		}
		c.value.Reset(value.Type)
		c.value.AppendValue(value)
		c.text = literal.AppendText(c.text[:0], &c.value, 0)
		if value.Type == column.Double && c.numbers[c.columns[name]] && !bytes.ContainsAny(c.text, ".e") {
			c.text = append(c.text, ".0"...)
		}
		cells.AppendText(c.text)
	}
	for name, text := range tags {
		c.cells(name).AppendText(text)
	}
	c.rows.cells.Len++
	c.pad()
}

// To types the instances for the query that takes their template's place, or refuses the change.
func (c *Carried) To(q *Query) ([]*plan.Instances, error) {
	const refusal = "the template %q has instances that do not fit its new definition: %s; change or remove them first"
	if !q.IsTemplate() {
		return nil, refusef(ErrConflict, Position{}, refusal, q.Name, "the new SQL has no :parameters")
	}
	instances, problems := bind(q.template, &c.rows)
	if len(problems) > 0 {
		return nil, refusef(ErrConflict, Position{}, refusal, q.Name, problems[0].Message)
	}
	return instances, nil
}

func (c *Carried) problem(row, col int, message, _ string) Problem {
	if row != header {
		message = c.where(row, col) + ": " + message
	}
	return Problem{Message: message}
}

func (c *Carried) where(row, _ int) string {
	return rulefile.Quote(string(c.rows.cells.Columns[0].Text(row)))
}

func (c *Carried) null(_, col int) nullKind {
	if col < len(c.numbers) {
		return writtenNull
	}
	return leftOut
}
