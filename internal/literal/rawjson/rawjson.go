// Package rawjson walks JSON text in place: it checks a value and tells where it ends, and builds nothing.
//
// Each scanner takes the text and the offset of a value's first byte. It returns the offset just past the
// value or, with an error, the offset of the fault. The grammar is RFC 8259's, and strings must be UTF-8.
package rawjson

import "errors"

// MaxDepth is the default limit on the nesting of objects and arrays.
const MaxDepth = 100

// The ways in which text can fail to be JSON.
var (
	ErrEnd     = errors.New("malformed JSON: it ends too soon")
	ErrValue   = errors.New("malformed JSON: expected a value")
	ErrNumber  = errors.New("malformed JSON: expected a digit")
	ErrKey     = errors.New("malformed JSON: expected a key in double quotes")
	ErrColon   = errors.New("malformed JSON: expected a colon")
	ErrComma   = errors.New("malformed JSON: expected a comma or a closing bracket")
	ErrExtra   = errors.New("malformed JSON: more text follows the value")
	ErrEscape  = errors.New("malformed JSON: unknown escape in a string")
	ErrControl = errors.New("malformed JSON: a control character in a string must be escaped")
	ErrUTF8    = errors.New("not valid UTF-8")
	ErrDepth   = errors.New("JSON is nested deeper than the limit")
)

// Space returns the offset of the first byte from i on that is not white space.
func Space(text []byte, i int) int {
	for i < len(text) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\t' || text[i] == '\r' || text[i] == '\n') {
		i++
	}
	return i
}

// Check returns an error unless text is one value, nested at most depth deep, with only white space around it.
func Check(text []byte, depth int) error {
	end, err := Value(text, Space(text, 0), depth)
	if err == nil && Space(text, end) < len(text) {
		return ErrExtra
	}
	return err
}

// Value scans a value that is nested at most depth deep. A scalar has depth 0.
func Value(text []byte, i, depth int) (end int, err error) {
	if i >= len(text) {
		return i, ErrEnd
	}
	switch text[i] {
	case '"':
		end, _, err = String(text, i)
		return end, err
	case '{', '[':
		return container(text, i, depth)
	case 't':
		return keyword(text, i, "true")
	case 'f':
		return keyword(text, i, "false")
	case 'n':
		return keyword(text, i, "null")
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return number(text, i)
	}
	return i, ErrValue
}

func container(text []byte, i, depth int) (end int, err error) {
	if depth <= 0 {
		return i, ErrDepth
	}
	closer := text[i] + 2 // in ASCII, for both kinds of bracket
	i, more := Open(text, i)
	for more {
		if closer == '}' {
			if _, i, err = Key(text, i); err != nil {
				return i, err
			}
		}
		if i, err = Value(text, i, depth-1); err != nil {
			return i, err
		}
		if i, more, err = Next(text, i, closer); err != nil {
			return i, err
		}
	}
	return i, nil
}

// Open enters the object or array at i. It returns the offset of the first member or, if there is none, of the end.
func Open(text []byte, i int) (next int, more bool) {
	next = Space(text, i+1)
	if next < len(text) && text[next] == text[i]+2 {
		return next + 1, false
	}
	return next, true
}

// Next goes from the end of a member to the start of the next or, if there is none, past the closing bracket.
func Next(text []byte, i int, closer byte) (next int, more bool, err error) {
	switch i = Space(text, i); {
	case i == len(text):
		return i, false, ErrEnd
	case text[i] == ',':
		return Space(text, i+1), true, nil
	case text[i] == closer:
		return i + 1, false, nil
	}
	return i, false, ErrComma
}

// Key scans a key and its colon. It returns the key, still escaped but without quotes, and the offset of its value.
func Key(text []byte, i int) (key []byte, value int, err error) {
	if i == len(text) || text[i] != '"' {
		return nil, i, expected(text, i, ErrKey)
	}
	end, _, err := String(text, i)
	if err != nil {
		return nil, end, err
	}
	colon := Space(text, end)
	if colon == len(text) || text[colon] != ':' {
		return nil, colon, expected(text, colon, ErrColon)
	}
	return text[i+1 : end-1], Space(text, colon+1), nil
}

func keyword(text []byte, i int, word string) (int, error) {
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end, nil
	}
	return i, ErrValue
}

func number(text []byte, i int) (end int, err error) {
	if text[i] == '-' {
		i++
	}
	if i < len(text) && text[i] == '0' {
		i++
	} else if i, err = digits(text, i); err != nil {
		return i, err
	}
	if i < len(text) && text[i] == '.' {
		if i, err = digits(text, i+1); err != nil {
			return i, err
		}
	}
	if i == len(text) || text[i]|0x20 != 'e' {
		return i, nil
	}
	if i++; i < len(text) && (text[i] == '+' || text[i] == '-') {
		i++
	}
	return digits(text, i)
}

func digits(text []byte, from int) (int, error) {
	i := from
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	if i == from {
		return i, expected(text, i, ErrNumber)
	}
	return i, nil
}

// expected returns err, unless the fault is that the text has ended.
func expected(text []byte, i int, err error) error {
	if i >= len(text) {
		return ErrEnd
	}
	return err
}

// AppendCompact appends valid JSON without the white space between its tokens.
func AppendCompact(dst, text []byte) []byte {
	from := 0
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '"':
			i, _, _ = String(text, i)
		case c <= ' ':
			dst = append(dst, text[from:i]...)
			i++
			from = i
		default:
			i++
		}
	}
	return append(dst, text[from:]...)
}
