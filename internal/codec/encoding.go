package codec

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\xef\xbb\xbf"

var errHalfUnit = errors.New("the UTF-16 text ends in the middle of a character")

// settleEncoding makes UTF-16 into UTF-8, and drops a byte order mark.
func (s *Splitter) settleEncoding() {
	if text := s.pending; len(text) >= 2 && !bytes.HasPrefix(text, []byte("\xff\xfe\x00\x00")) {
		// With no mark, the first character is taken to be ASCII.
		little := string(text[:2]) == "\xff\xfe" || text[0] != 0 && text[1] == 0
		if big := string(text[:2]) == "\xfe\xff" || text[0] == 0 && text[1] != 0; little || big {
			s.filter(&fromUTF16{big: big})
			s.unicode = true
			s.readMagic()
		}
	}
	if rest, marked := bytes.CutPrefix(s.pending, []byte(byteOrderMark)); marked {
		s.pending, s.unicode = rest, true
	}
}

type fromUTF16 struct {
	big   bool
	odd   bool // whether first is half of a unit
	first byte
	high  rune // the first unit of a pair, or 0
}

func (u *fromUTF16) convert(dst, src []byte) ([]byte, error) {
	const invalid = 0xff // for half a pair, so that its row is bad
	for _, c := range src {
		if u.odd = !u.odd; u.odd {
			u.first = c
			continue
		}
		r := rune(c)<<8 | rune(u.first)
		if u.big {
			r = rune(u.first)<<8 | rune(c)
		}
		if u.high != 0 {
			if pair := utf16.DecodeRune(u.high, r); pair != utf8.RuneError {
				r = pair
			} else {
				dst = append(dst, invalid)
			}
			u.high = 0
		}
		if utf16.IsSurrogate(r) {
			u.high = r
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, nil
}

func (u *fromUTF16) finish(dst []byte) ([]byte, error) {
	if u.odd || u.high != 0 {
		return dst, errHalfUnit
	}
	return dst, nil
}

// settleLineEnds makes every carriage return a line end, if the first line ends in one alone.
func (s *Splitter) settleLineEnds() {
	end := s.firstLineEnd()
	if next := s.seek(end, func(c byte) bool { return c != '\r' }); next > end && s.at(next) != '\n' {
		s.filter(&fromReturns{})
	}
}

// firstLineEnd passes over a break in a quoted heading, which a spreadsheet may write otherwise than those between rows.
func (s *Splitter) firstLineEnd() int {
	isBreak := func(c byte) bool { return c == '\r' || c == '\n' }
	first := s.seek(0, isBreak)
	if bytes.HasPrefix(bytes.TrimSpace(s.pending[:first]), []byte("{")) {
		return first
	}
	f := anyFramer
	end := s.seek(0, func(c byte) bool {
		quoted := f.state == inQuotes
		f.first([]byte{c})
		return isBreak(c) && !quoted
	})
	if f.state == inQuotes { // never closed
		return first
	}
	return end
}

type fromReturns struct{ last byte }

func (r *fromReturns) convert(dst, src []byte) ([]byte, error) {
	for _, c := range src {
		if c == '\r' {
			dst = append(dst, '\n')
		} else if c != '\n' || r.last != '\r' {
			dst = append(dst, c)
		}
		r.last = c
	}
	return dst, nil
}

func (*fromReturns) finish(dst []byte) ([]byte, error) { return dst, nil }

// windows1252 holds the characters from 0x80 to 0x9f, with a zero for those unassigned. The rest are as in Unicode.
var windows1252 = []rune("€\x00‚ƒ„…†‡ˆ‰Š‹Œ\x00Ž\x00\x00‘’“”•–—˜™š›œ\x00žŸ")

// isWindows1252 reports whether text is not UTF-8, and is plausible as Windows-1252.
//
// Nothing in a file declares that encoding, and its first accent may come after any number of rows, so each piece
// of text is judged alone. Text that is mostly UTF-8 is damaged UTF-8. And no language that Windows-1252 serves has
// four accented letters in a row, as Cyrillic, Greek or Chinese would seem to in their own code pages.
func isWindows1252(text []byte) bool {
	const punctuation = "\x80\x84\x85\x91\x92\x93\x94\x95\x96\x97\x99\xa0\xab\xbb"
	if utf8.Valid(text) {
		return false
	}
	letters := 0
	for _, c := range text {
		switch {
		case c < utf8.RuneSelf:
			letters = 0
		case c < 0xa0 && windows1252[c-0x80] == 0:
			return false
		case strings.IndexByte(punctuation, c) < 0:
			if letters++; letters == 4 {
				return false
			}
		}
	}
	strays := 0 // less the characters that are well formed
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if text = text[size:]; size > 1 {
			strays--
		} else if r == utf8.RuneError {
			strays++
		}
	}
	return strays > 0
}

func appendWindows1252(dst, text []byte) []byte {
	for _, c := range text {
		r := rune(c)
		if c >= 0x80 && c < 0xa0 {
			r = windows1252[c-0x80]
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// A dialect is what the start of an input says about all its text.
type dialect struct {
	unicode bool // whether it is marked as Unicode, so that none of it is Windows-1252
	fenced  bool // whether it opened a Markdown code fence, whose end is no row

	rewritten bool // whether it is a document, whose records have lost their white space
}

func (d dialect) isLegacy(text []byte) bool { return !d.unicode && isWindows1252(text) }

const fence = "```"

func (d dialect) isFence(record []byte) bool {
	return d.fenced && string(bytes.TrimSpace(record)) == fence
}

// inUTF8 returns text, or a copy if it is in Windows-1252.
func (d dialect) inUTF8(text []byte) []byte {
	if d.isLegacy(text) {
		return appendWindows1252(nil, text)
	}
	return text
}
