package rawjson

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// Special looks at eight bytes, in little-endian order, for one that a string cannot simply hold: a quote, a
// backslash, a control character or a byte beyond ASCII. The result is 0 if there is none. Otherwise its
// lowest set bit is the top bit of the first such byte.
func Special(w uint64) uint64 {
	// Flipping bit 1 turns the quote into 0x20 and keeps control characters below it, so one test finds both.
	return (w | ((w ^ 2*ones) - 0x21*ones) | ((w ^ '\\'*ones) - ones)) & highs
}

// Plain returns the offset of the first byte from i on that [Special] would find, or the length of text.
func Plain(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if found := Special(binary.LittleEndian.Uint64(text[i : i+8 : i+8])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] < utf8.RuneSelf && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

// String scans the string whose opening quote is at i, and reports whether it has an escape.
func String(text []byte, i int) (end int, escaped bool, err error) {
	for i++; ; {
		if i = Plain(text, i); i == len(text) {
			return i, escaped, ErrEnd
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1, escaped, nil
		case c == '\\':
			_, size := escape(text[i:])
			if size == 0 {
				return i, escaped, expected(text, i+1, ErrEscape)
			}
			i, escaped = i+size, true
		case c < ' ':
			return i, escaped, ErrControl
		default:
			_, size := utf8.DecodeRune(text[i:])
			if size == 1 {
				return i, escaped, ErrUTF8
			}
			i += size
		}
	}
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escape reads the escape that text begins with. Its size is 0 if it is malformed.
func escape(text []byte) (r rune, size int) {
	if len(text) >= 2 && escapes[text[1]] != 0 {
		return rune(escapes[text[1]]), 2
	}
	if len(text) < 6 || text[1] != 'u' {
		return 0, 0
	}
	for _, c := range text[2:6] {
		switch {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' <= 5:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return 0, 0
		}
	}
	return r, 6
}

// AppendUnescaped appends what the inside of a valid string stands for. Half a surrogate pair becomes U+FFFD.
func AppendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...)
		}
		r, size := escape(text[i:])
		dst, text = append(dst, text[:i]...), text[i+size:]
		if utf16.IsSurrogate(r) && len(text) > 0 && text[0] == '\\' {
			low, size := escape(text)
			if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
				r, text = pair, text[size:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}
