package cql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// scan returns the first token at or after an offset. It keeps no state, so looking ahead is just calling it.
// What is wrong with a bad token is worked out only if it is reported; see [badTokenError].
func scan(text string, at int) token {
	at = skipSpace(text, at)
	if at == len(text) {
		return token{Span: Span{at, at}}
	}
	switch c := text[at]; {
	case isDigit(c), c == '.' && isDigit(byteAt(text, at+1)):
		return scanNumber(text, at)
	case c == '\'':
		return scanQuoted(text, at, stringToken)
	case c == '"':
		return scanQuoted(text, at, quotedToken)
	case c == ':':
		if end := skipWord(text, at+1); end > at+1 {
			return token{Span: Span{at, end}, kind: paramToken}
		}
	}
	if end := skipWord(text, at); end > at {
		k := keywordOf(text[at:end])
		return token{Span: Span{at, end}, kind: wordToken, role: k.role, key: k.key}
	}
	return scanSymbol(text, at)
}

func scanSymbol(text string, at int) token {
	switch pair := text[at:min(at+2, len(text))]; pair {
	case "<=", ">=", "<>", "!=", "==", "&&", "||", "::":
		return token{Span: Span{at, at + 2}, kind: symbolToken, key: pair}
	case "/*":
		return token{Span: Span{at, at + 2}, kind: badToken}
	}
	switch text[at] {
	case '(', ')', '[', ']', '{', '}', ',', '.', ';', '+', '-', '*', '/', '%', '=', '<', '>', '!':
		return token{Span: Span{at, at + 1}, kind: symbolToken, key: text[at : at+1]}
	}
	_, size := utf8.DecodeRuneInString(text[at:])
	return token{Span: Span{at, at + size}, kind: badToken}
}

// scanNumber reads a number, or a duration if letters follow it with no space, as in 1h30m.
func scanNumber(text string, at int) token {
	end := skipDigits(text, at)
	if byteAt(text, end) == '.' {
		end = skipDigits(text, end+1)
	}
	if c := byteAt(text, end); c == 'e' || c == 'E' {
		digits := end + 1
		if sign := byteAt(text, digits); sign == '+' || sign == '-' {
			digits++
		}
		if isDigit(byteAt(text, digits)) {
			end = skipDigits(text, digits)
		}
	}
	unit := skipWord(text, end)
	if unit == end {
		return token{Span: Span{at, end}, kind: numberToken}
	}
	for byteAt(text, unit) == '.' && isDigit(byteAt(text, unit+1)) {
		unit = skipWord(text, unit+1)
	}
	return token{Span: Span{at, unit}, kind: durationToken}
}

// scanQuoted reads up to the closing quote. A doubled quote stands for one.
func scanQuoted(text string, at int, kind tokenKind) token {
	for end := at + 1; ; end++ {
		length := strings.IndexByte(text[end:], text[at])
		if length < 0 {
			return token{Span: Span{at, len(text)}, kind: badToken}
		}
		if end += length + 1; byteAt(text, end) != text[at] {
			return token{Span: Span{at, end}, kind: kind}
		}
	}
}

// skipSpace passes white space and comments, and stops at a comment that never ends.
func skipSpace(text string, at int) int {
	for at < len(text) {
		switch c := text[at]; {
		case c == ' ', c >= '\t' && c <= '\r':
			at++
		case c == '-' && byteAt(text, at+1) == '-':
			for at < len(text) && text[at] != '\n' && text[at] != '\r' {
				at++
			}
		case c == '/' && byteAt(text, at+1) == '*':
			end, closed := skipComment(text, at)
			if !closed {
				return at
			}
			at = end
		case c < utf8.RuneSelf:
			return at
		default:
			r, size := utf8.DecodeRuneInString(text[at:])
			if !unicode.IsSpace(r) && r != '\ufeff' {
				return at
			}
			at += size
		}
	}
	return at
}

// skipComment passes a block comment. They nest, as in standard SQL.
func skipComment(text string, at int) (end int, closed bool) {
	for open := 0; at+1 < len(text); {
		switch text[at : at+2] {
		case "/*":
			open, at = open+1, at+2
		case "*/":
			if open, at = open-1, at+2; open == 0 {
				return at, true
			}
		default:
			at++
		}
	}
	return 0, false
}

func skipWord(text string, at int) int {
	for at < len(text) {
		c := text[at]
		if lower := c | ('a' - 'A'); lower >= 'a' && lower <= 'z' || isDigit(c) || c == '_' {
			at++
			continue
		}
		if c < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			break
		}
		at += size
	}
	return at
}

func skipDigits(text string, at int) int {
	for isDigit(byteAt(text, at)) {
		at++
	}
	return at
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func byteAt(text string, at int) byte {
	if at < len(text) {
		return text[at]
	}
	return 0
}
