package rulefile

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Place is a character of a rule file. It keeps the file's text in memory, which a [Position] does not.
type Place struct {
	file         *file
	line, column int32
}

// Position returns the place's file, line and column.
func (p Place) Position() Position { return Position{p.file.name, int(p.line), int(p.column)} }

// Problem returns an error at p.
func (p Place) Problem(message, hint string) Problem {
	problem := Problem{File: p.file.name, Line: int(p.line), Column: int(p.column), Message: message, Hint: hint}
	if !p.file.mayHoldSecret(problem.Line) {
		problem.Excerpt, problem.Caret = excerpt(p.file.line(problem.Line), problem.Column)
	}
	return problem
}

// Warning returns a warning at p.
func (p Place) Warning(message, hint string) Problem {
	problem := p.Problem(message, hint)
	problem.Warning = true
	return problem
}

// offset returns the index of p in its file's runes.
func (p Place) offset() int {
	f := p.file
	f.index()
	if int(p.line) > len(f.starts) {
		return len(f.runes)
	}
	return min(f.starts[p.line-1]+int(p.column)-1, len(f.runes))
}

// place is the inverse of [Place.offset].
func (f *file) place(offset int) Place {
	f.index()
	line, _ := slices.BinarySearch(f.starts, offset+1)
	return Place{f, int32(line), int32(offset - f.starts[line-1] + 1)}
}

// A Text is a YAML scalar, taken as written: NO, on and 007 are all strings. Or it is a part of a statement.
type Text struct {
	Value string
	Place // where the scalar begins, with its anchor, its quote or its | if it has one
}

// At returns the place of the character at a byte offset into Value. For white space and for the end of
// Value, that is just after the last character before it.
//
// YAML folds, indents and trims, but only ever white space. In every style, the nth other character of a value
// is the nth other character (or escape for one) after the scalar's opening, so counting those finds it.
func (t Text) At(offset int) Place {
	offset = min(max(offset, 0), len(t.Value))
	if t.file.script {
		return t.file.place(t.offset() + utf8.RuneCountInString(t.Value[:offset]))
	}
	before := 0
	for _, r := range t.Value[:offset] {
		if !isSpace(r) {
			before++
		}
	}
	target, size := utf8.DecodeRuneInString(t.Value[offset:])
	between := size == 0 || isSpace(target)

	at, style := t.opening()
	runes := t.file.runes
	for at < len(runes) && (before > 0 || !between) {
		r, length := unescape(runes[at:], style)
		if !isSpace(r) {
			if before == 0 {
				break
			}
			before--
		}
		at += length
	}
	return t.file.place(min(at, len(runes)))
}

// opening returns the offset at which the scalar's content starts, and the character that sets its style:
// a quote, | or >, or 0 if it is plain.
func (t Text) opening() (at int, style rune) {
	at = t.offset()
	runes := t.file.runes
	skipTo := func(stop func(rune) bool) {
		for at < len(runes) && !stop(runes[at]) {
			at++
		}
	}
	for at < len(runes) {
		switch r := runes[at]; {
		case isSpace(r):
			at++
		case r == '&', r == '!':
			skipTo(isSpace)
		case r == '#':
			skipTo(isBreak)
		case r == '|', r == '>':
			skipTo(isBreak)
			return at, r
		case r == '"', r == '\'':
			return at + 1, r
		default:
			return at, 0
		}
	}
	return at, 0
}

// unescape returns the first character of a scalar's source, and the length of its spelling. An escape that
// stands for white space gives a space, and other one-letter escapes give their letter.
func unescape(source []rune, style rune) (r rune, length int) {
	switch {
	case len(source) < 2:
	case style == '\'' && source[0] == '\'':
		return '\'', 2
	case style == '"' && source[0] == '\\':
		if kind := strings.IndexRune("xuU", source[1]); kind >= 0 {
			length = min(2+2<<kind, len(source))
			code, _ := strconv.ParseInt(string(source[2:length]), 16, 32) // YAML has checked the digits
			if utf16.IsSurrogate(rune(code)) {                            // JSON's pair, which is one character
				length = min(2*length, len(source))
			}
			return rune(code), length
		}
		if strings.ContainsRune("tnrNLP", source[1]) {
			return ' ', 2
		}
		return source[1], 2
	}
	return source[0], 1
}

// CutByComment reports whether the scalar is plain and ends at a #, which its writer may have meant as text.
func (t Text) CutByComment() bool {
	if _, style := t.opening(); style != 0 || t.file.script {
		return false
	}
	rest := t.file.runes[t.At(len(t.Value)).offset():]
	next := slices.IndexFunc(rest, func(r rune) bool { return r != ' ' && r != '\t' })
	return next >= 0 && rest[next] == '#'
}
