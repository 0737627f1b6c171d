package catalog

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A paramColumn holds one parameter's values. Where ints and doubles are mixed, it holds the words of both.
type paramColumn struct {
	column.Vector
	isInt []bool // for each row, if they are mixed; otherwise nil
}

// convert reads the values of parameter i from a column. If keep is set, the column has another use too.
func (b *binder) convert(i, col int, keep bool) paramColumn {
	param, cells := b.template.Params[i], &b.cells.Columns[col]
	values := paramColumn{Vector: column.Vector{Type: param.Type}}
	if param.Type == column.String && !keep {
		values.Vector = *cells
	} else {
		values.Words = make([]uint64, 0, cells.Len())
	}
	copied := values.Len() == 0
	if param.Number {
		values.isInt = make([]bool, cells.Len())
	}
	ints, doubles := 0, 0
	for row := range cells.Len() {
		value, ok := b.value(i, row, col, keep)
		if copied {
			values.AppendValue(value)
		}
		switch {
		case !ok || value.Null || !param.Number:
		case value.Type == column.Int:
			values.isInt[row] = true
			ints++
		default:
			doubles++
		}
	}
	// A NULL has either type, so it goes with the doubles, or else with the ints.
	switch {
	case doubles > 0 && ints > 0:
		values.Type = column.Double
		return values
	case doubles > 0:
		values.Type = column.Double
	case ints > 0:
		values.Type = column.Int
	}
	values.isInt = nil
	return values
}

// value reads and checks one cell. After an error it gives NULL.
func (b *binder) value(i, row, col int, isID bool) (column.Value, bool) {
	param, cells := &b.template.Params[i], &b.cells.Columns[col]
	text, null := cells.Text(row), column.Null(param.Type)
	value, err := null, error(nil)
	switch {
	case isID && len(text) == 0, cells.IsNull(row) && b.null(row, col) == unreadable:
		return null, false
	case cells.IsNull(row) && b.null(row, col) == leftOut,
		!cells.IsNull(row) && param.Type != column.String && len(bytes.TrimSpace(text)) == 0:
		if b.admit(row) {
			b.fail(row, col, fmt.Sprintf("this instance has no value for %q", param.Name), "")
		}
		return null, false
	case !cells.IsNull(row):
		if value, err = parse(param, text); err != nil && literal.IsNull(text) {
			value, err = null, nil
		}
	}
	if err == nil {
		err = b.template.CheckParam(i, value)
	}
	if err != nil && b.admit(row) {
		written := rulefile.Quote(string(text))
		if cells.IsNull(row) {
			written = "null"
		}
		b.fail(row, col, fmt.Sprintf("parameter %s: %v: %s", param.Name, err, written), "")
	}
	return value, err == nil
}

// parse reads a parameter's value. A Number is an Int if it is written as an integer and fits, as in SQL.
func parse(param *queries.Param, text []byte) (column.Value, error) {
	if !param.Number {
		return literal.Parse(param.Type, text)
	}
	if isInteger(text) {
		if n, err := literal.ParseInt(text); err == nil {
			return column.IntValue(n), nil
		}
	}
	f, err := literal.ParseDouble(text)
	return column.DoubleValue(f), err
}

func isInteger(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c > '9' || c == '.' || c == ',' })
}

// split gives the rows their parameters, in one group for each set of types.
func split(template *queries.Prepared, all *plan.Instances, values []paramColumn) []*plan.Instances {
	count := all.IDs.Len()
	if count == 0 {
		return nil
	}
	all.Params = &column.Batch{Len: count}
	var mixed []int
	for i := range values {
		all.Params.Columns = append(all.Params.Columns, values[i].Vector)
		if values[i].isInt != nil {
			mixed = append(mixed, i)
		}
	}
	if mixed == nil {
		all.Plan = template.Plan(all.Params.Types())
		return []*plan.Instances{all}
	}
	var result []*plan.Instances
	for _, rows := range groups(count, values, mixed) {
		part := &plan.Instances{
			IDs: &column.Vector{Type: column.String}, Params: column.NewBatch(all.Params.Types()...),
			TagNames: all.TagNames, Tags: column.NewBatch(all.Tags.Types()...),
		}
		part.IDs.AppendRows(all.IDs, rows)
		part.Params.AppendRows(all.Params, rows)
		part.Tags.AppendRows(all.Tags, rows)
		for _, i := range mixed {
			if values[i].isInt[rows[0]] {
				part.Params.Columns[i].Type = column.Int
			}
		}
		part.Plan = template.Plan(part.Params.Types())
		result = append(result, part)
	}
	return result
}

// groups returns the rows that agree on the type of every mixed column, in the order of their first rows.
func groups(count int, values []paramColumn, mixed []int) [][]int32 {
	var result [][]int32
	index := map[string]int{}
	key := make([]byte, len(mixed))
	for row := range count {
		for k, i := range mixed {
			key[k] = byte(column.BoolWord(values[i].isInt[row]))
		}
		group, ok := index[string(key)]
		if !ok {
			group, result = len(result), append(result, nil)
			index[string(key)] = group
		}
		result[group] = append(result[group], int32(row))
	}
	return result
}
