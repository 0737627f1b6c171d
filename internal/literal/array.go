package literal

import (
	"bytes"
	"math"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// AppendArray appends the bytes of an array with elements of type t. The text must be valid JSON.
// Elements are read as cells are, so ["1", 2] is an array of ints, and also one of strings.
func (s *Syntax) AppendArray(dst []byte, t column.Type, text []byte) ([]byte, error) {
	i := rawjson.Space(text, 0)
	if text[i] != '[' {
		return dst, ErrArray
	}
	for i, more := rawjson.Open(text, i); more; {
		end, err := rawjson.Value(text, i, math.MaxInt)
		if err != nil {
			return dst, err
		}
		if dst, err = s.appendElement(dst, t, text[i:end]); err != nil {
			return dst, err
		}
		i, more, _ = rawjson.Next(text, end, ']')
	}
	return dst, nil
}

func (s *Syntax) appendElement(dst []byte, t column.Type, value []byte) ([]byte, error) {
	// Text that must be rewritten first is put past the end of dst, and the element is then moved down over it.
	at, syntax := len(dst), *s
	switch first := value[0]; {
	case first == 'n':
		return column.AppendElement(dst, t, column.Element{Null: true}), nil
	case t == column.JSON:
		dst = rawjson.AppendCompact(dst, value)
		value = dst[at:]
	case first == '{' || first == '[':
		return dst, ErrScalar
	case first != '"':
		syntax.Decimal = Point
	case bytes.IndexByte(value, '\\') < 0:
		value = value[1 : len(value)-1]
	default:
		dst = rawjson.AppendUnescaped(dst, value[1:len(value)-1])
		value = dst[at:]
	}
	e := column.Element{Text: value}
	if !t.HasBytes() {
		var err error
		if e.Word, err = syntax.Word(t, value); err != nil && !IsNull(value) {
			return dst[:at], err
		}
		e.Null = err != nil
	}
	from := len(dst)
	dst = column.AppendElement(dst, t, e)
	return append(dst[:at], dst[from:]...), nil
}
