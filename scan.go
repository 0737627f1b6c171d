package eddyq

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/eddyq/eddyq/internal/column"
)

// Scan copies the output columns, in order, to the variables that dest points to. A nil skips a column.
//
// A variable may be of the type that [Row] lists, of a named type of that kind, or an any. An int also fits
// a float, or a narrower integer that can hold it. An array fits a slice of what its elements fit. JSON fits
// whatever [json.Unmarshal] can fill. NULL fits only a pointer, a slice, a map or an any, which it makes nil.
func (r Result) Scan(dest ...any) error {
	names := r.names()
	if len(dest) != len(names) {
		return fmt.Errorf("%s: %d variables for the %d columns %q", r.Query, len(dest), len(names), names)
	}
	for i, to := range dest {
		v := &r.contents.rows.Columns[i]
		if to == nil || !v.IsNull(r.row) && scanExact(to, v, r.row) {
			continue
		}
		pointer := reflect.ValueOf(to)
		if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
			return fmt.Errorf("%s: column %s: Scan needs a pointer to a variable, not this %s", r.Query, names[i], pointer.Type())
		}
		if err := assign(pointer.Elem(), goValue(v, r.row)); err != nil {
			return fmt.Errorf("%s: column %s: %w", r.Query, names[i], err)
		}
	}
	return nil
}

// scanExact is the common case, with no reflection.
func scanExact(to any, v *column.Vector, row int) bool {
	switch to := to.(type) {
	case *int64:
		return v.Type == column.Int && store(to, v.Int(row))
	case *float64:
		return v.Type == column.Double && store(to, v.Double(row))
	case *string:
		return v.Type == column.String && store(to, string(v.Text(row)))
	case *time.Time:
		return v.Type == column.Timestamp && store(to, time.Unix(0, v.Int(row)).UTC())
	}
	return false
}

func store[T any](to *T, x T) bool {
	if to != nil {
		*to = x
	}
	return to != nil
}

func assign(to reflect.Value, x any) error {
	kind := to.Kind()
	if x == nil {
		if kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map && kind != reflect.Interface {
			return errors.New("it is NULL, which needs a variable of type *" + to.Type().String())
		}
		to.SetZero()
		return nil
	}
	from := reflect.ValueOf(x)
	if from.Type().AssignableTo(to.Type()) {
		to.Set(from)
		return nil
	}
	if kind == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		return assign(to.Elem(), x)
	}
	switch x := x.(type) {
	case json.RawMessage:
		to.SetZero() // or it would be merged into the last result's
		return json.Unmarshal(x, to.Addr().Interface())
	case []any:
		if kind == reflect.Slice {
			return assignElements(to, x)
		}
	case int64:
		if to.CanFloat() || to.CanInt() && to.Type() != durationType && !to.OverflowInt(x) || to.CanUint() && x >= 0 && !to.OverflowUint(uint64(x)) {
			to.Set(from.Convert(to.Type()))
			return nil
		}
	case float64:
		if to.CanFloat() && !to.OverflowFloat(x) {
			to.SetFloat(x)
			return nil
		}
	case string, bool, time.Time:
		if kind == from.Kind() && from.CanConvert(to.Type()) {
			to.Set(from.Convert(to.Type()))
			return nil
		}
	}
	return fmt.Errorf("the %T %.40s does not fit a variable of type %s", x, fmt.Sprint(x), to.Type())
}

func assignElements(to reflect.Value, elements []any) error {
	to.Set(reflect.MakeSlice(to.Type(), len(elements), len(elements)))
	for i, x := range elements {
		if err := assign(to.Index(i), x); err != nil {
			return fmt.Errorf("element %d: %w", i+1, err)
		}
	}
	return nil
}
