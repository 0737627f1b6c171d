package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// An Element is one element of an array. An array's bytes are its elements one after another: a zero
// for NULL, or a one and then either the word or the length and the bytes. Equal arrays have equal bytes.
type Element struct {
	Null bool
	Word uint64
	Text []byte
}

// AppendElement appends an element of type t to the bytes of an array.
func AppendElement(array []byte, t Type, e Element) []byte {
	switch {
	case e.Null:
		return append(array, 0)
	case t.HasBytes():
		return append(binary.AppendUvarint(append(array, 1), uint64(len(e.Text))), e.Text...)
	}
	return binary.LittleEndian.AppendUint64(append(array, 1), e.Word)
}

// NextElement splits the first element, of type t, from the bytes of an array that is not empty.
func NextElement(array []byte, t Type) (e Element, rest []byte) {
	switch {
	case array[0] == 0:
		return Element{Null: true}, array[1:]
	case t.HasBytes():
		length, size := binary.Uvarint(array[1:])
		rest = array[1+size:]
		return Element{Text: rest[:length]}, rest[length:]
	}
	return Element{Word: binary.LittleEndian.Uint64(array[1:])}, array[9:]
}

func compareArrays(t Type, a, b []byte) int {
	for len(a) > 0 && len(b) > 0 {
		var x, y Element
		x, a = NextElement(a, t)
		y, b = NextElement(b, t)
		if order := cmp.Or(
			cmp.Compare(BoolWord(x.Null), BoolWord(y.Null)),
			cmp.Compare(OrderKey(t, x.Word), OrderKey(t, y.Word)),
			bytes.Compare(x.Text, y.Text),
		); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}
