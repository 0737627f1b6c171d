package connectors

import (
	"errors"
	"strings"
)

// A Pattern is text in which {column}, {id}, {query} and {tags.NAME} stand for a result's values. {{ and }} are braces.
type Pattern string

// A Piece of a pattern is some text, or the name between a pair of braces.
type Piece struct {
	Text   string
	IsName bool
}

// Pieces cuts a pattern up.
func (p Pattern) Pieces() (pieces []Piece, err error) {
	for rest := string(p); rest != ""; {
		at := strings.IndexAny(rest, "{}")
		switch {
		case at < 0:
			return append(pieces, Piece{Text: rest}), nil
		case at > 0:
			pieces, rest = append(pieces, Piece{Text: rest[:at]}), rest[at:]
		case strings.HasPrefix(rest, "{{"), strings.HasPrefix(rest, "}}"):
			pieces, rest = append(pieces, Piece{Text: rest[:1]}), rest[2:]
		default:
			name, after, closed := strings.Cut(rest[1:], "}")
			if rest[0] == '}' || !closed || name == "" || strings.Contains(name, "{") {
				return nil, errors.New("its braces do not enclose a name")
			}
			pieces, rest = append(pieces, Piece{name, true}), after
		}
	}
	return pieces, nil
}
