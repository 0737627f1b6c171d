package codec

import (
	"bytes"

	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// A cell locates one value in an arena.
type cell struct {
	from, to int
	form     form
}

type form uint8

const (
	absent  form = iota // a missing key, a null, or an empty cell without quotes
	plain               // text to be taken as it is
	doubled             // the inside of a quoted CSV cell, with "" or CRLF in it
	rawJSON             // a valid JSON value
)

// An arena is a chunk's text, followed by the values that had to be rewritten. Every column borrows it.
type arena struct{ bytes []byte }

func (a *arena) text(c cell) []byte { return a.bytes[c.from:c.to] }

// keep returns the cell of what was appended to the arena to make grown.
func (a *arena) keep(grown []byte) cell {
	c := cell{len(a.bytes), len(grown), plain}
	a.bytes = grown
	return c
}

// unquote makes a quoted cell or a JSON string plain, and a JSON null absent. It leaves other cells as they are.
func (a *arena) unquote(c cell) cell {
	text := a.text(c)
	switch {
	case c.form == doubled:
		return a.keep(appendUndoubled(a.bytes, text))
	case c.form != rawJSON:
		return c
	case text[0] == 'n':
		return cell{}
	case text[0] != '"':
		return c
	case bytes.IndexByte(text, '\\') >= 0:
		return a.keep(rawjson.AppendUnescaped(a.bytes, text[1:len(text)-1]))
	}
	return cell{c.from + 1, c.to - 1, plain}
}

// compact returns valid JSON without its white space, so that a value prints on one line however it was written.
func (a *arena) compact(c cell) cell {
	if text := a.text(c); bytes.ContainsAny(text, " \t\r\n") {
		return a.keep(rawjson.AppendCompact(a.bytes, text))
	}
	return c
}

// appendUndoubled also turns CRLF into LF, so that a file means the same with either line ending.
func appendUndoubled(dst, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' || text[i] == '\r' && i+1 < len(text) && text[i+1] == '\n' {
			i++
		}
		dst = append(dst, text[i])
	}
	return dst
}
