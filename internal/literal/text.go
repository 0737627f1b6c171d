package literal

import (
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// AppendText appends one value as CAST to string gives it, which [Parse] reads back. A NULL appends nothing.
func AppendText(dst []byte, v *column.Vector, row int) []byte {
	switch {
	case v.IsNull(row):
		return dst
	case v.Type.IsArray():
		return appendArray(dst, v.Type.Elem(), v.Text(row))
	case v.Type.HasBytes():
		return append(dst, v.Text(row)...)
	case v.Type == column.Timestamp:
		return AppendTimestamp(dst, v.Int(row))
	}
	return appendWord(dst, v.Type, v.Words[row])
}

// AppendJSON appends one value as JSON. A timestamp is a string, and an interval is a number of seconds.
func AppendJSON(dst []byte, v *column.Vector, row int) []byte {
	switch {
	case v.IsNull(row):
		return append(dst, "null"...)
	case !v.Type.HasBytes():
		return appendWord(dst, v.Type, v.Words[row])
	case v.Type == column.String:
		return AppendQuoted(dst, v.Text(row))
	case v.Type == column.JSON:
		return append(dst, v.Text(row)...)
	}
	return appendArray(dst, v.Type.Elem(), v.Text(row))
}

// appendWord appends a value without bytes as JSON.
func appendWord(dst []byte, t column.Type, word uint64) []byte {
	switch t {
	case column.Int:
		return strconv.AppendInt(dst, int64(word), 10)
	case column.Double:
		return AppendDouble(dst, math.Float64frombits(word))
	case column.Bool:
		return strconv.AppendBool(dst, word != 0)
	case column.Timestamp:
		return append(AppendTimestamp(append(dst, '"'), int64(word)), '"')
	case column.Interval:
		return AppendInterval(dst, int64(word))
	}
	return append(dst, "null"...)
}

func appendArray(dst []byte, t column.Type, array []byte) []byte {
	dst = append(dst, '[')
	for len(array) > 0 {
		var e column.Element
		switch e, array = column.NextElement(array, t); {
		case e.Null:
			dst = append(dst, "null"...)
		case t == column.String:
			dst = AppendQuoted(dst, e.Text)
		case t == column.JSON:
			dst = append(dst, e.Text...)
		default:
			dst = appendWord(dst, t, e.Word)
		}
		if len(array) > 0 {
			dst = append(dst, ',')
		}
	}
	return append(dst, ']')
}

var shortEscapes = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// AppendQuoted appends text as a JSON string. A byte that is not UTF-8 becomes U+FFFD.
func AppendQuoted(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	from := 0
	for i := rawjson.Plain(text, 0); i < len(text); i = rawjson.Plain(text, i) {
		r, size := utf8.DecodeRune(text[i:])
		if size > 1 {
			i += size
			continue
		}
		switch dst = append(dst, text[from:i]...); {
		case r == utf8.RuneError:
			dst = utf8.AppendRune(dst, r)
		case shortEscapes[r] != 0:
			dst = append(dst, '\\', shortEscapes[r])
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		}
		i++
		from = i
	}
	return append(append(dst, text[from:]...), '"')
}
