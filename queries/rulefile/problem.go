package rulefile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/queries"
)

// A Position is a file, a line and a column. Both count from 1, columns in characters, and are 0 if unknown.
type Position struct {
	File         string
	Line, Column int
}

// String returns file:line:column, less what is unknown.
func (p Position) String() string {
	text := p.File
	if p.Line > 0 {
		text += ":" + strconv.Itoa(p.Line)
	}
	if p.Column > 0 {
		text += ":" + strconv.Itoa(p.Column)
	}
	return text
}

// A Problem is an error or a warning.
type Problem struct {
	File         string
	Line, Column int
	Message      string // names the offending word
	Hint         string // a way out
	Warning      bool

	Excerpt string // the source line, clipped and safe to print; empty if there is none
	Caret   int    // the width on a terminal of what comes before the place in Excerpt
}

// Position returns where the problem lies.
func (p Problem) Position() Position { return Position{p.File, p.Line, p.Column} }

// String returns the place and the message on one line, and below it the source, a caret and the hint.
func (p Problem) String() string {
	text := p.Position().String() + ": "
	if p.Warning {
		text += "warning: "
	}
	text = printable(text + p.Message)
	if p.Excerpt != "" {
		text += "\n  " + p.Excerpt + "\n  " + strings.Repeat(" ", p.Caret) + "^"
	}
	if p.Hint != "" {
		text += "\n  " + printable(p.Hint)
	}
	return text
}

// Problems are all that is wrong with some rules.
type Problems []Problem

// HasErrors reports whether any problem is more than a warning.
func (ps Problems) HasErrors() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return !p.Warning })
}

// Err returns ps if it has errors, and otherwise nil.
func (ps Problems) Err() error {
	if ps.HasErrors() {
		return ps
	}
	return nil
}

// String renders every problem, with no newline after the last.
func (ps Problems) String() string {
	parts := make([]string, len(ps))
	for i, p := range ps {
		parts[i] = p.String()
	}
	return strings.Join(parts, "\n")
}

// Error is the same as String.
func (ps Problems) Error() string { return ps.String() }

// Sorted orders ps by place and drops repeats, which come of using one anchor several times.
func (ps Problems) Sorted() Problems {
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ps)
}

// Quote puts a word of the user's in quotes for a message, shortened if it is long, or is a URL with a secret.
func Quote(word string) string {
	if scheme, _, isURL := strings.Cut(word, "://"); isURL && isSecretURL(word) {
		word = scheme + "://…"
	}
	const most = 60
	count := 0
	for i := range word {
		if count++; count > most {
			return strconv.Quote(word[:i] + "…")
		}
	}
	return strconv.Quote(word)
}

// Suggest returns a hint for a word that is not among the candidates: the closest, or else all of them.
func Suggest(word string, candidates []string) string {
	if closest := queries.Suggest(word, candidates); closest != "" {
		return didYouMean(closest)
	}
	return "expected " + oneOf(candidates)
}

func didYouMean(word string) string { return "did you mean " + Quote(word) + "?" }

func oneOf(words []string) string {
	const most = 20
	switch last := len(words) - 1; {
	case last < 1:
		return strings.Join(words, "")
	case last >= most:
		return strings.Join(words[:most], ", ") + ", …"
	default:
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
}
