// Package column holds typed values in columns, the form in which everything flows through eddyq.
//
// Every value is one 64-bit word, so code that moves, hashes or compares values is written once for all
// types. The word of a string, a JSON value or an array locates its bytes in an arena beside the words.
// Nothing in a column is a pointer, which keeps large windows out of the garbage collector's way.
package column

// Type is the type of a column or a value.
type Type uint8

// The scalar types.
const (
	Unknown   Type = iota // a NULL whose use has not given it a type
	Int                   // an int64
	Double                // the bits of a finite float64, never −0
	Bool                  // 0 or 1
	Timestamp             // nanoseconds since 1970, UTC
	Interval              // nanoseconds
	String                // UTF-8
	JSON                  // the text of one JSON value

	arrayBit Type = 0x80
)

var typeNames = [...]string{"null", "int", "double", "bool", "timestamp", "interval", "string", "json"}

// ArrayOf returns the type of arrays of the scalar type t.
func ArrayOf(t Type) Type { return t | arrayBit }

// IsArray reports whether t is an array type.
func (t Type) IsArray() bool { return t&arrayBit != 0 }

// Elem returns the type of an array's elements.
func (t Type) Elem() Type { return t &^ arrayBit }

// HasBytes reports whether values of t lie in an arena.
func (t Type) HasBytes() bool { return t >= String }

// IsNumber reports whether t is Int or Double.
func (t Type) IsNumber() bool { return t == Int || t == Double }

// String returns the type's name in the query language.
func (t Type) String() string {
	if t.IsArray() {
		return typeNames[t.Elem()] + "[]"
	}
	return typeNames[t]
}

// A Field is a named, typed column.
type Field struct {
	Name string
	Type Type
}

// TypesOf returns the type of each field.
func TypesOf(fields []Field) []Type {
	types := make([]Type, len(fields))
	for i, f := range fields {
		types[i] = f.Type
	}
	return types
}
