package eddyq

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	numberType   = reflect.TypeFor[json.Number]()

	errNotFinite = errors.New("not a finite number (give nil for NULL)")
)

// bounds are the limits on one value, under which Go values become the engine's.
type bounds struct {
	size, depth int
	length      int // of a string, in characters; 0 for no limit
}

func boundsOf(limits catalog.Limits) bounds {
	return bounds{size: limits.RowSize, depth: limits.JSONDepth}
}

// appendValue appends a Go value to a column, as the table in [Row] says.
func (b *bounds) appendValue(to *column.Vector, x any) error {
	value, err := b.convert(to.Type, reflect.ValueOf(x))
	if err == nil {
		to.AppendValue(value)
	}
	return err
}

func appendString(to *column.Vector, s string) { to.AppendValue(column.StringValue(s)) }

// indirect follows pointers and interfaces, and gives the zero Value for a nil. It gives up on a cycle.
func indirect(v reflect.Value) reflect.Value {
	for hops := 0; hops < 16 && (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface); hops++ {
		v = v.Elem()
	}
	return v
}

func (b *bounds) convert(t column.Type, given reflect.Value) (column.Value, error) {
	v := indirect(given)
	if !v.IsValid() || v.Kind() == reflect.Slice && v.IsNil() {
		return column.Null(t), nil
	}
	switch kind := v.Kind(); {
	case t == column.Int && isNumber(v):
		n, err := intOf(v)
		return column.IntValue(n), err
	case t == column.Double && isNumber(v):
		f, err := doubleOf(v)
		return column.DoubleValue(f), err
	case t == column.String && kind == reflect.String:
		return column.StringValue(v.String()), b.checkString(v.String())
	case t == column.String && kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		s := string(v.Bytes())
		return column.StringValue(s), b.checkString(s)
	case t == column.Bool && kind == reflect.Bool:
		return column.BoolValue(v.Bool()), nil
	case t == column.Timestamp && kind == reflect.Struct && v.CanConvert(timeType):
		if v.Type() != timeType {
			v = v.Convert(timeType)
		}
		at, _ := reflect.TypeAssert[time.Time](v)
		nanos, err := nanosOf(at)
		return column.TimestampValue(nanos), err
	case t == column.Interval && v.Type() == durationType:
		return column.IntervalValue(v.Int()), nil
	case t == column.JSON:
		return b.convertJSON(given.Interface())
	case t.IsArray() && (kind == reflect.Slice || kind == reflect.Array):
		return b.convertArray(t, v)
	}
	return column.Value{}, mismatch(t, v.Type().String())
}

func mismatch(t column.Type, given string) error {
	return fmt.Errorf("expected %s, got Go type %s", t, given)
}

func isNumber(v reflect.Value) bool {
	return v.CanInt() && v.Type() != durationType || v.CanUint() || v.CanFloat() || v.Type() == numberType
}

// isWrittenAsInt reports whether a number that may be of either type is an int, as it would be in SQL.
func isWrittenAsInt(v reflect.Value) bool {
	if v.IsValid() && v.Type() == numberType {
		_, err := strconv.ParseInt(v.String(), 10, 64)
		return err == nil
	}
	return v.IsValid() && isNumber(v) && (v.CanInt() || v.CanUint() && v.Uint() <= math.MaxInt64)
}

func intOf(v reflect.Value) (n int64, err error) {
	switch {
	case v.CanInt():
		return v.Int(), nil
	case v.CanUint():
		if n = int64(v.Uint()); n < 0 {
			err = literal.ErrIntRange
		}
	case !v.CanFloat():
		n, err = literal.Point.ParseInt([]byte(v.String()))
	case v.Float() != math.Trunc(v.Float()):
		err = literal.ErrFraction
	case math.Abs(v.Float()) >= 1<<53:
		err = errors.New("a float this large may have lost digits (give an int64)")
	default:
		n = int64(v.Float())
	}
	return n, withValue(err, v)
}

func doubleOf(v reflect.Value) (f float64, err error) {
	switch {
	case v.CanInt():
		return float64(v.Int()), nil
	case v.CanUint():
		return float64(v.Uint()), nil
	case !v.CanFloat():
		f, err = literal.Point.ParseDouble([]byte(v.String()))
	case isFinite(v.Float()):
		f = v.Float()
	default:
		err = errNotFinite
	}
	return f, withValue(err, v)
}

func withValue(err error, v reflect.Value) error {
	if err != nil {
		return fmt.Errorf("%w: %.40s", err, fmt.Sprint(v))
	}
	return nil
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

func nanosOf(t time.Time) (int64, error) {
	const most = math.MaxInt64 / int64(time.Second)
	if s := t.Unix(); s < -most || s >= most {
		return 0, fmt.Errorf("%w: %s", literal.ErrTimeRange, t.Format(time.RFC3339))
	}
	return t.UnixNano(), nil
}

func (b *bounds) checkString(s string) error {
	switch {
	case len(s) > b.size:
		return b.tooLarge()
	case !utf8.ValidString(s):
		return literal.ErrUTF8
	case b.length > 0 && len(s) > b.length && utf8.RuneCountInString(s) > b.length:
		return fmt.Errorf("longer than the limit of %d characters", b.length)
	}
	return nil
}

func (b *bounds) tooLarge() error {
	return fmt.Errorf("longer than the limit of %d bytes (raise row_size under limits)", b.size)
}

func (b *bounds) convertJSON(x any) (column.Value, error) {
	text, err := marshal(x)
	switch {
	case err != nil:
		return column.Value{}, err
	case len(text) > b.size:
		return column.Value{}, b.tooLarge()
	case string(text) == "null":
		return column.Null(column.JSON), nil
	}
	return column.Value{Type: column.JSON, Text: string(text)}, rawjson.Check(text, b.depth)
}

// marshal returns compact JSON with its text as it was given, where [json.Marshal] would escape it for HTML.
func marshal(x any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(x)
	return bytes.TrimSpace(text.Bytes()), err
}

func (b *bounds) convertArray(t column.Type, v reflect.Value) (column.Value, error) {
	var array []byte
	for i := range v.Len() {
		x, err := b.convert(t.Elem(), v.Index(i))
		if err != nil {
			return column.Value{}, fmt.Errorf("element %d: %w", i+1, err)
		}
		if array = column.AppendElement(array, t.Elem(), column.Element{Null: x.Null, Word: x.Word, Text: []byte(x.Text)}); len(array) > b.size {
			return column.Value{}, b.tooLarge()
		}
	}
	return column.Value{Type: t, Text: string(array)}, nil
}
