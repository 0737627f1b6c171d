package literal

import (
	"bytes"
	"unicode/utf8"
)

// scan reads a number in any spelling, and appends its digits to buf.
func (d Decimal) scan(buf, text []byte) (n numeral, err error) {
	text, n.negative = cutSign(bytes.TrimSpace(text))
	end, marks, last := 0, 0, 0
	for ; end < len(text) && text[end]|0x20 != 'e'; end++ {
		if !isDigit(text[end]) {
			marks, last = marks+1, end
		}
	}
	if end < len(text) {
		if n.exponent, err = scanExponent(text[end+1:]); err != nil {
			return n, err
		}
	}
	whole, fraction := text[:end], text[:0]
	switch {
	case marks == end:
		return n, ErrNumber
	case marks == 1 && text[last] == '.' && d != Comma:
		whole, fraction = text[:last], text[last+1:end]
	case marks > 0:
		if whole, fraction, err = d.split(whole); err != nil {
			return n, err
		}
	}
	n.digits = appendDigits(appendDigits(buf, whole), fraction)
	n.exponent -= len(fraction)
	for len(n.digits) > 0 && n.digits[len(n.digits)-1] == '0' {
		n.digits, n.exponent = n.digits[:len(n.digits)-1], n.exponent+1
	}
	if len(n.digits) == 0 {
		n.exponent = 0
	}
	return n, nil
}

// appendDigits appends the digits of text, less the zeros that would lead dst.
func appendDigits(dst, text []byte) []byte {
	for _, c := range text {
		if isDigit(c) && (c != '0' || len(dst) > 0) {
			dst = append(dst, c)
		}
	}
	return dst
}

func cutSign(text []byte) (rest []byte, negative bool) {
	const minus = "\u2212"
	switch {
	case len(text) > 0 && (text[0] == '-' || text[0] == '+'):
		return text[1:], text[0] == '-'
	case len(text) >= len(minus) && string(text[:len(minus)]) == minus:
		return text[len(minus):], true
	}
	return text, false
}

func scanExponent(text []byte) (int, error) {
	text, negative := cutSign(text)
	if len(text) == 0 || leadingDigits(text) != len(text) {
		return 0, ErrNumber
	}
	var exponent int64
	for _, c := range text {
		exponent = min(exponent*10+int64(c-'0'), 1<<30) // beyond what any run of digits could make up for
	}
	if negative {
		exponent = -exponent
	}
	return int(exponent), nil
}

// split cuts digits with separators at their decimal mark, if they have one.
func (d Decimal) split(text []byte) (whole, fraction []byte, err error) {
	pointWhole, pointFraction, point := Point.cut(text)
	commaWhole, commaFraction, comma := Comma.cut(text)
	switch {
	case !point && !comma:
		return nil, nil, ErrNumber
	case d == Point && !point, d == Comma && !comma:
		return nil, nil, ErrDecimal
	case d == 0 && point && comma && len(pointWhole) != len(commaWhole):
		return nil, nil, ErrAmbiguousNumber
	case d == Comma || !point:
		return commaWhole, commaFraction, nil
	}
	return pointWhole, pointFraction, nil
}

// cut cuts text at the mark d, and reports whether that makes it a number.
func (d Decimal) cut(text []byte) (whole, fraction []byte, ok bool) {
	whole = text
	if i := bytes.IndexByte(text, byte(d)); i >= 0 {
		whole, fraction = text[:i], text[i+1:]
	}
	return whole, fraction, leadingDigits(fraction) == len(fraction) && isGrouped(whole)
}

// isGrouped reports whether text is bare digits, or groups with one kind of separator: 1,234,567 or India's 12,34,567.
func isGrouped(text []byte) bool {
	first := leadingDigits(text)
	if first == len(text) {
		return true
	}
	separator, size := utf8.DecodeRune(text[first:])
	switch separator {
	case ',', '.', ' ', '\'', '\u2019', '\u00a0', '\u2009', '\u202f':
	default:
		return false
	}
	if first == 0 || first > 3 || text[0] == '0' {
		return false
	}
	for rest, width := text[first:], 0; bytes.HasPrefix(rest, text[first:first+size]); {
		group := leadingDigits(rest[size:])
		if rest = rest[size+group:]; len(rest) == 0 {
			return group == 3
		}
		if width == 0 {
			width = group
		}
		if group != width || width != 3 && (width != 2 || first == 3 || separator != ',') {
			return false
		}
	}
	return false
}

func leadingDigits(text []byte) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}
