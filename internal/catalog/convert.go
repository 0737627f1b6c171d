package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A paramColumn holds one parameter's values. Where ints and doubles are mixed, it holds the words of both.
type paramColumn struct {
	column.Vector
	isInt []bool // for each row, if they are mixed; otherwise nil
}

// A converter reads one parameter's values from a column of text.
type converter struct {
	*binder
	index, col int
	param      queries.Param
	isID       bool // the column holds the ids, whose absence is reported elsewhere
	texts      *column.Vector
	arena      string // a copy of a String's bytes, for values to slice rather than allocate
}

func (b *binder) convert(index, col int, isID bool) paramColumn {
	c := &converter{binder: b, index: index, col: col, param: b.template.Params[index], isID: isID, texts: &b.cells.Columns[col]}
	switch {
	case c.param.Number:
		return c.numbers()
	case c.param.Type == column.String:
		return c.strings()
	}
	values := c.newColumn()
	for row := range c.texts.Len() {
		values.AppendValue(c.value(row))
	}
	return values
}

func (c *converter) newColumn() paramColumn {
	return paramColumn{Vector: column.Vector{Type: c.param.Type, Words: make([]uint64, 0, c.texts.Len())}}
}

// strings only checks the cells, which are already the values.
func (c *converter) strings() paramColumn {
	c.arena = string(c.texts.Bytes)
	for row := range c.texts.Len() {
		c.value(row)
	}
	if !c.isID {
		return paramColumn{Vector: *c.texts}
	}
	values := c.newColumn()
	values.AppendRange(c.texts, 0, c.texts.Len())
	return values
}

// numbers lets a NULL, which has either type, go with the doubles if there are any, and else with the ints.
func (c *converter) numbers() paramColumn {
	values, isInt := c.newColumn(), make([]bool, c.texts.Len())
	var ints, doubles bool
	for row := range isInt {
		value := c.value(row)
		values.AppendValue(value)
		if !value.Null {
			isInt[row] = value.Type == column.Int
			ints, doubles = ints || isInt[row], doubles || !isInt[row]
		}
	}
	switch {
	case doubles && ints:
		values.Type, values.isInt = column.Double, isInt
	case doubles:
		values.Type = column.Double
	case ints:
		values.Type = column.Int
	}
	return values
}

// value reads and checks one cell. After an error, what it gives does not matter.
func (c *converter) value(row int) column.Value {
	text, isNull, value := c.texts.Text(row), c.texts.IsNull(row), column.Null(c.param.Type)
	var err error
	switch {
	case c.isID && len(text) == 0, isNull && c.null(row, c.col) == unreadable:
		return value
	case isNull && c.null(row, c.col) == leftOut, !isNull && c.param.Type != column.String && len(bytes.TrimSpace(text)) == 0:
		if c.faults.admit(row) {
			c.fail(row, c.col, fmt.Sprintf("this instance has no value for %q", c.param.Name))
		}
		return value
	case isNull:
	case c.param.Type == column.String:
		offset, length := column.Unspan(c.texts.Words[row])
		if value = column.StringValue(c.arena[offset : offset+length]); !utf8.Valid(text) {
			err = literal.ErrUTF8
		}
	default:
		if value, err = c.parse(text); err != nil && literal.IsNull(text) {
			value, err = column.Null(c.param.Type), nil
		}
	}
	if err == nil {
		err = c.template.CheckParam(c.index, value)
	}
	if err != nil && c.faults.admit(row) {
		written := rulefile.Quote(string(text))
		if isNull {
			written = "null"
		}
		c.fail(row, c.col, fmt.Sprintf("parameter %s: %s: %s", c.param.Name, reason(err), written))
	}
	return value
}

// parse reads a value that is not a String. A Number is an Int if it is written as an integer and fits, as in SQL.
func (c *converter) parse(text []byte) (column.Value, error) {
	if !c.param.Number {
		return literal.Parse(c.param.Type, text)
	}
	if !slices.ContainsFunc(text, func(b byte) bool { return b > '9' || b == '.' || b == ',' }) {
		if n, err := literal.ParseInt(text); err == nil {
			return column.IntValue(n), nil
		}
	}
	f, err := literal.ParseDouble(text)
	return column.DoubleValue(f), err
}

// reason rewords the errors whose way out is a column's setting, since a parameter has none.
func reason(err error) string {
	switch {
	case errors.Is(err, literal.ErrAmbiguousNumber):
		return "the comma could mark decimals or thousands (write a point, or leave it out)"
	case errors.Is(err, literal.ErrTimestamp), errors.Is(err, literal.ErrAmbiguousDate):
		return "not a timestamp that has one meaning (write it as 2026-03-04T05:06:07Z)"
	}
	return err.Error()
}
