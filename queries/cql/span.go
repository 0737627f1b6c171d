package cql

import (
	"strings"
	"unicode"
)

// A Span is a range of bytes in a query's text. The zero Span marks something that was not written.
type Span struct{ Offset, End int }

// Place returns s. Every node has it, by embedding its Span.
func (s Span) Place() Span { return s }

// Written reports whether s marks any text.
func (s Span) Written() bool { return s.End > s.Offset }

// To returns the span from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{s.Offset, last.End} }

// In returns the bytes of text that s marks.
func (s Span) In(text string) string { return text[s.Offset:s.End] }

// Excerpt returns text in a form fit for a message: short, on one line, and with no control characters.
func Excerpt(text string) string {
	const most = 60
	var excerpt []rune
	for _, r := range text {
		switch {
		case len(excerpt) == most:
			return strings.TrimRight(string(excerpt), " ") + "…"
		case unicode.IsSpace(r):
			if len(excerpt) == 0 || excerpt[len(excerpt)-1] != ' ' {
				excerpt = append(excerpt, ' ')
			}
		case unicode.IsPrint(r):
			excerpt = append(excerpt, r)
		default:
			excerpt = append(excerpt, unicode.ReplacementChar)
		}
	}
	return string(excerpt)
}

// A Name is one identifier.
type Name struct {
	Span
	Text   string // without its quotes
	Quoted bool
}

// Matches reports whether n names something that was declared with a spelling. Case matters only in quotes.
func (n Name) Matches(declared string) bool {
	return n.Text == declared || !n.Quoted && strings.EqualFold(n.Text, declared)
}
