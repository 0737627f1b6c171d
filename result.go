package eddyq

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
)

// A Result is one row of a query's output. It never changes, and may be kept or sent to another goroutine.
// It shares memory with the results made beside it, so to keep a few for long, keep their [Result.Row].
type Result struct {
	Query   string    // the query's name
	ID      string    // the instance's, if the query is a template
	Time    time.Time // the instant, in UTC
	Removed bool      // whether the row leaves a relation

	contents *contents
	columns  *[]string
	tags     span
	row      int
}

func (r Result) names() []string {
	if r.columns == nil {
		return nil
	}
	return *r.columns
}

// Columns returns the names of the output columns, in order.
func (r Result) Columns() []string { return slices.Clone(r.names()) }

// Row returns the values by name, in a new map. [Result.Scan] is faster.
func (r Result) Row() Row {
	row := make(Row, len(r.names()))
	for i, name := range r.names() {
		row[name] = goValue(&r.contents.rows.Columns[i], r.row)
	}
	return row
}

// Tags returns the instance's tags in a new map, or nil if it has none.
func (r Result) Tags() map[string]string {
	if r.tags.from == r.tags.to {
		return nil
	}
	tags := make(map[string]string, r.tags.to-r.tags.from)
	for _, t := range r.contents.tags[r.tags.from:r.tags.to] {
		tags[t.name] = r.contents.text[t.value.from:t.value.to]
	}
	return tags
}

// String returns the result as the line of JSON that `eddyq run` prints.
func (r Result) String() string { return string(r.appendJSON(nil)) }

// MarshalJSON returns what [Result.String] does.
func (r Result) MarshalJSON() ([]byte, error) { return r.appendJSON(nil), nil }

func (r Result) appendJSON(b []byte) []byte {
	quoted := func(before, text string) { b = literal.AppendQuoted(append(b, before...), []byte(text)) }
	quoted(`{"query":`, r.Query)
	if r.ID != "" {
		quoted(`,"id":`, r.ID)
	}
	if r.tags.from < r.tags.to {
		before := `,"tags":{`
		for _, t := range r.contents.tags[r.tags.from:r.tags.to] {
			quoted(before, t.name)
			quoted(":", r.contents.text[t.value.from:t.value.to])
			before = ","
		}
		b = append(b, '}')
	}
	b = r.Time.UTC().AppendFormat(append(b, `,"ts":"`...), time.RFC3339Nano)
	if r.Removed {
		b = append(b, `","op":"-","row":{`...)
	} else {
		b = append(b, `","op":"+","row":{`...)
	}
	before := ""
	for i, name := range r.names() {
		quoted(before, name)
		b, before = literal.AppendJSON(append(b, ':'), &r.contents.rows.Columns[i], r.row), ","
	}
	return append(b, "}}"...)
}

// goValue returns a value of a column, as the table in [Row] says.
func goValue(v *column.Vector, row int) any {
	switch {
	case v.IsNull(row):
		return nil
	case v.Type.IsArray():
		elements := []any{}
		for array := v.Text(row); len(array) > 0; {
			var e column.Element
			e, array = column.NextElement(array, v.Type.Elem())
			elements = append(elements, goScalar(v.Type.Elem(), e))
		}
		return elements
	case v.Type.HasBytes():
		return goScalar(v.Type, column.Element{Text: v.Text(row)})
	}
	return goScalar(v.Type, column.Element{Word: v.Words[row]})
}

func goScalar(t column.Type, e column.Element) any {
	if e.Null {
		return nil
	}
	switch t {
	case column.Int:
		return int64(e.Word)
	case column.Double:
		return math.Float64frombits(e.Word)
	case column.Bool:
		return e.Word != 0
	case column.Timestamp:
		return time.Unix(0, int64(e.Word)).UTC()
	case column.Interval:
		return time.Duration(e.Word)
	case column.String:
		return string(e.Text)
	case column.JSON:
		return json.RawMessage(slices.Clone(e.Text))
	}
	return nil
}
