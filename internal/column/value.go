package column

import (
	"encoding/binary"
	"math"
)

// A Value is one value outside a column: a constant in a plan, or a cell on its way to a caller.
// Equal values are ==. Values are not for the hot path.
type Value struct {
	Type Type
	Null bool
	Word uint64 // for types without bytes
	Text string // for types with bytes
}

// Null returns the NULL of type t.
func Null(t Type) Value { return Value{Type: t, Null: true} }

// IntValue returns an Int.
func IntValue(n int64) Value { return Value{Type: Int, Word: uint64(n)} }

// DoubleValue returns a Double. f must be finite.
func DoubleValue(f float64) Value { return Value{Type: Double, Word: DoubleWord(f)} }

// BoolValue returns a Bool.
func BoolValue(b bool) Value { return Value{Type: Bool, Word: BoolWord(b)} }

// TimestampValue returns a Timestamp.
func TimestampValue(nanos int64) Value { return Value{Type: Timestamp, Word: uint64(nanos)} }

// IntervalValue returns an Interval.
func IntervalValue(nanos int64) Value { return Value{Type: Interval, Word: uint64(nanos)} }

// StringValue returns a String.
func StringValue(s string) Value { return Value{Type: String, Text: s} }

// Int returns an Int, a Timestamp or an Interval.
func (v Value) Int() int64 { return int64(v.Word) }

// Double returns a Double.
func (v Value) Double() float64 { return math.Float64frombits(v.Word) }

// Bool reports whether a Bool is true.
func (v Value) Bool() bool { return v.Word != 0 }

// AppendKey appends bytes that are equal only for equal values, and that no other value's bytes extend.
func (v Value) AppendKey(key []byte) []byte {
	key = append(key, byte(v.Type), byte(BoolWord(v.Null)))
	if v.Type.HasBytes() {
		return append(binary.AppendUvarint(key, uint64(len(v.Text))), v.Text...)
	}
	return binary.LittleEndian.AppendUint64(key, v.Word)
}

// DoubleWord returns the word of a finite f. It turns −0 into 0, so equal doubles have equal words.
func DoubleWord(f float64) uint64 {
	if f == 0 {
		return 0
	}
	return math.Float64bits(f)
}

// BoolWord returns the word of b.
func BoolWord(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
