package expr

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/column"
)

// textTest returns the kernel of a test of one string against another.
func textTest(f func(text, part []byte) bool) func(call) {
	return func(c call) {
		text, part := c.args[0], c.args[1]
		for i := range c.out.Words {
			c.out.Words[i] = column.BoolWord(f(text.text(i), part.text(i)))
		}
	}
}

// mapText returns the kernel of a function from one string to another.
func mapText(f func(dst, text []byte) []byte) func(call) {
	return func(c call) {
		c.build(func(dst []byte, i int) ([]byte, bool) { return f(dst, c.args[0].text(i)), true })
	}
}

// A letterCase maps each character to one other, whatever the language.
type letterCase struct {
	first byte // of the 26 ASCII letters that change
	other func(rune) rune
}

var (
	lowerCase = letterCase{'A', unicode.ToLower}
	upperCase = letterCase{'a', unicode.ToUpper}
)

// append maps the text as ASCII, eight bytes at a time, and starts over if it turns out not to be.
func (lc letterCase) append(dst, text []byte) []byte {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// Adding these to an ASCII byte sets its high bit if it is at least the first letter, or beyond the last.
	fromFirst, pastLast := (0x80-uint64(lc.first))*ones, (0x80-26-uint64(lc.first))*ones
	at, rest, seen := len(dst), text, uint64(0)
	for ; len(rest) >= 8; rest = rest[8:] {
		w := binary.LittleEndian.Uint64(rest)
		seen |= w
		dst = binary.LittleEndian.AppendUint64(dst, w^((w+fromFirst)&^(w+pastLast)&highs)>>2)
	}
	for _, b := range rest {
		seen |= uint64(b)
		dst = append(dst, b^byte(column.BoolWord(b-lc.first < 26))<<5)
	}
	if seen&highs == 0 {
		return dst
	}
	for dst = dst[:at]; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		dst, text = utf8.AppendRune(dst, lc.other(r)), text[size:]
	}
	return dst
}

// skipChars returns the offset that lies n characters after at, or the end of the text and false.
func skipChars(text []byte, at int, n int64) (_ int, ok bool) {
	for ; n > 0 && at < len(text); n-- {
		for at++; at < len(text) && !utf8.RuneStart(text[at]); {
			at++
		}
	}
	return at, n <= 0
}

func length(c call) {
	for i := range c.out.Words {
		chars := uint64(0)
		for _, b := range c.args[0].text(i) {
			chars += column.BoolWord(utf8.RuneStart(b))
		}
		c.out.Words[i] = chars
	}
}

func trim(c call) {
	c.slice(func(text []byte, i int) (from, to int, ok bool) {
		unwanted := []byte(" ")
		if len(c.args) > 1 {
			unwanted = c.args[1].text(i)
		}
		for to = len(text); from < to; {
			_, size := utf8.DecodeRune(text[from:to])
			if !bytes.Contains(unwanted, text[from:from+size]) {
				break
			}
			from += size
		}
		for from < to {
			_, size := utf8.DecodeLastRune(text[from:to])
			if !bytes.Contains(unwanted, text[to-size:to]) {
				break
			}
			to -= size
		}
		return from, to, true
	})
}

// substr gives the characters whose positions lie in [start, start+count), so a start below 1 uses up some of the count.
func substr(c call) {
	c.slice(func(text []byte, i int) (from, to int, ok bool) {
		start := c.args[1].int(i)
		first := max(start, 1)
		from, _ = skipChars(text, 0, first-1)
		if len(c.args) == 2 {
			return from, len(text), true
		}
		count := c.args[2].int(i)
		if count < 0 {
			return 0, 0, false
		}
		end := start + min(count, math.MaxInt64-max(start, 0))
		to, _ = skipChars(text, from, max(end, first)-first)
		return from, to, true
	})
}

func replace(c call) {
	c.build(func(dst []byte, i int) ([]byte, bool) {
		text, old, with := c.args[0].text(i), c.args[1].text(i), c.args[2].text(i)
		if len(old) == 0 {
			return append(dst, text...), true
		}
		// Measuring first spares building megabytes for each row only to discard them.
		if growth := int64(len(with) - len(old)); int64(len(text))*(1+growth) > maxText &&
			int64(len(text))+growth*int64(bytes.Count(text, old)) > maxText {
			return dst, false
		}
		for {
			before, after, found := bytes.Cut(text, old)
			if dst = append(dst, before...); !found {
				return dst, true
			}
			dst, text = append(dst, with...), after
		}
	})
}

// concat serves Join too. They differ only in whether NULL, whose text is empty, spreads to the result.
func concat(c call) {
	c.build(func(dst []byte, i int) ([]byte, bool) {
		limit := len(dst) + maxText
		for _, arg := range c.args {
			text := arg.text(i)
			if len(dst)+len(text) > limit {
				return dst, false
			}
			dst = append(dst, text...)
		}
		return dst, true
	})
}

func splitPart(c call) {
	c.slice(func(text []byte, i int) (from, to int, ok bool) {
		separator, n := c.args[1].text(i), c.args[2].int(i)
		switch {
		case n == 0:
			return 0, 0, false
		case len(separator) == 0 && (n == 1 || n == -1):
			return 0, len(text), true
		case len(separator) == 0:
			return 0, 0, true
		case n < 0:
			n += int64(bytes.Count(text, separator)) + 2
		}
		for ; n > 0; n-- {
			at := bytes.Index(text[from:], separator)
			switch {
			case n == 1 && at < 0:
				return from, len(text), true
			case n == 1:
				return from, from + at, true
			case at < 0:
				return 0, 0, true
			}
			from += at + len(separator)
		}
		return 0, 0, true
	})
}
