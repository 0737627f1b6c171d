package ruletest

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// The keys that a row may have beside its columns. They are those of the table that `eddyq run` prints.
const (
	keyID   = "_id"
	keyTime = "_ts"
	keyOp   = "_op"
)

// cells returns a row's cell for each of the names, or nil where it has none that could be read.
func (c *checker) cells(row rulefile.Row, owner string, names []string) []*rulefile.Cell {
	cells := make([]*rulefile.Cell, len(names))
	for _, cell := range row.Cells {
		name := cell.Name
		i := slices.Index(names, name.Value)
		if i < 0 {
			i = slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name.Value) })
		}
		switch {
		case i < 0 && cell.Broken: // as after a decimal comma, which has been reported
		case i < 0:
			c.fail(name.Place, rulefile.Suggest(name.Value, names), "%q has no column %s", owner, rulefile.Quote(name.Value))
		case cells[i] != nil:
			c.fail(name.Place, "names ignore case", "the column %q is given twice", names[i])
		case !cell.Broken:
			cells[i] = &cell
		}
	}
	return cells
}

func (c *checker) value(cell *rulefile.Cell, t column.Type, start int64) column.Value {
	if cell.Null {
		return column.Null(t)
	}
	if t == column.Timestamp {
		at, _ := c.time("column "+cell.Name.Value, cell.Value, start)
		return column.TimestampValue(at)
	}
	v, err := literal.Parse(t, []byte(cell.Value.Value))
	if errors.Is(err, literal.ErrAmbiguousNumber) { // its own way out is a setting that a test does not use
		err = errors.New("the comma could mark decimals or thousands (write a point, or leave it out)")
	}
	if err != nil {
		c.fail(cell.Value.Place, "", "column %s: %v: %s", cell.Name.Value, err, rulefile.Quote(cell.Value.Value))
		return column.Null(t)
	}
	return v
}

// removes reads _op.
func (c *checker) removes(op *rulefile.Cell) bool {
	if op != nil && op.Value.Value != "+" && op.Value.Value != "-" {
		c.fail(op.Value.Place, `expected "+" or "-"`, "%s cannot be %s", keyOp, rulefile.Quote(op.Value.Value))
	}
	return op != nil && op.Value.Value == "-"
}

func (c *checker) arrival(source *catalog.Source, row rulefile.Row, at, start int64) arrival {
	schema := source.Schema
	names := namesOf(schema.Columns, func(c codec.Column) string { return c.Name })
	if schema.Table {
		names = append(names, keyOp)
	}
	cells := c.cells(row, source.Name, names)
	a := arrival{at: at, place: row.Place.Position(), source: source.Name, deletes: schema.Table && c.removes(cells[len(cells)-1])}
	for i, declared := range schema.Columns {
		v := column.Null(declared.Type)
		switch cell := cells[i]; {
		case cell == nil && i == schema.Time:
			v = column.TimestampValue(at)
		case cell == nil:
		case cell.Null && i == schema.Time:
			c.fail(cell.Value.Place, "leave it out, and the row has the time at which it arrives", "column %s: a row's time cannot be null", declared.Name)
		default:
			if v = c.value(cell, declared.Type, start); declared.MaxLength > 0 && declared.Type == column.String && utf8.RuneCountInString(v.Text) > declared.MaxLength {
				c.fail(cell.Value.Place, "", "column %s: longer than %d characters: %s", declared.Name, declared.MaxLength, rulefile.Quote(v.Text))
			}
		}
		a.values = append(a.values, v)
	}
	return a
}

func (c *checker) pattern(q *catalog.Query, row rulefile.Row, start int64) pattern {
	columns := q.Columns()
	cells := c.cells(row, q.Name, append(namesOf(columns, func(f column.Field) string { return f.Name }), keyID, keyTime, keyOp))
	id, instant, op := cells[len(columns)], cells[len(columns)+1], cells[len(columns)+2]
	p := pattern{place: row.Place.Position(), given: make([]bool, len(columns))}
	p.values = make([]column.Value, len(columns))
	for i, field := range columns {
		if p.given[i] = cells[i] != nil; !p.given[i] {
			continue
		}
		// Whether a template's column is an int or a double can depend on the instance.
		if _, err := literal.ParseInt([]byte(cells[i].Value.Value)); q.IsTemplate() && field.Type == column.Int && err != nil {
			field.Type = column.Double
		}
		p.values[i] = c.value(cells[i], field.Type, start)
	}
	if id != nil {
		if p.id = id.Value.Value; !q.IsTemplate() {
			c.fail(id.Name.Place, "leave it out", "%q is not a template, so its results have no %s", q.Name, keyID)
		} else if p.id == "" {
			c.fail(id.Value.Place, "leave it out to match any instance", "%s is empty", keyID)
		}
	}
	if instant != nil {
		p.instant, p.timed = c.time(keyTime, instant.Value, start)
	}
	p.removed = c.removes(op)
	return p
}
