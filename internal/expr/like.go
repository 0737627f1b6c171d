package expr

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// LikeKind is the form of a LIKE pattern, as far as an index can use it.
type LikeKind uint8

// The forms of a LIKE pattern.
const (
	LikeExact      LikeKind = iota // no wildcard: the text equals the prefix
	LikePrefixOnly                 // the prefix and then only %: the text starts with it
	LikeOther                      // starting with the prefix is needed, but not enough
)

var (
	errLongEscape = errors.New("the ESCAPE of a LIKE must be one character, or empty for none")
	errLastEscape = errors.New("the LIKE pattern ends with its escape character; write it twice to match it")
)

// CheckLike tells why a LIKE with this pattern and escape character, "" for none, would be NULL for every text.
func CheckLike(pattern, escape string) error {
	return new(likePattern).parse([]byte(pattern), []byte(escape), false)
}

// LikePrefix returns the literal text before a LIKE pattern's first wildcard, and what follows it.
// A pattern that [CheckLike] refuses is LikeOther, with no prefix.
func LikePrefix(pattern, escape string) (prefix string, kind LikeKind) {
	var p likePattern
	if p.parse([]byte(pattern), []byte(escape), false) != nil {
		return "", LikeOther
	}
	rest := p.pieces
	if first := rest[0]; !first.floats && first.skip == 0 {
		prefix, rest = string(p.literals[:first.to]), rest[1:]
	}
	switch {
	case len(rest) == 0:
		return prefix, LikeExact
	case len(rest) == 1 && rest[0].skip == 0 && rest[0].from == rest[0].to:
		return prefix, LikePrefixOnly
	}
	return prefix, LikeOther
}

// A likePattern is a parsed pattern: at least one piece, of which only the last may have no literal.
type likePattern struct {
	pieces   []likePiece
	literals []byte
}

// A likePiece is a run of wildcards, whose order does not matter, and the literal after it.
type likePiece struct {
	skip     int64 // the number of _
	floats   bool  // there is a %
	from, to int   // in literals
}

// parse replaces p, keeping its memory. With fold, the literals are put in lower case.
func (p *likePattern) parse(pattern, escape []byte, fold bool) error {
	if _, size := utf8.DecodeRune(escape); size != len(escape) {
		return errLongEscape
	}
	pieces, literals, piece := p.pieces[:0], p.literals[:0], likePiece{}
	for len(pattern) > 0 {
		if b := pattern[0]; len(escape) > 0 && b == escape[0] && bytes.HasPrefix(pattern, escape) {
			if pattern = pattern[len(escape):]; len(pattern) == 0 {
				return errLastEscape
			}
		} else if b == '%' || b == '_' {
			if piece.to > piece.from {
				pieces, piece = append(pieces, piece), likePiece{from: piece.to, to: piece.to}
			}
			piece.floats = piece.floats || b == '%'
			piece.skip += int64(column.BoolWord(b == '_'))
			pattern = pattern[1:]
			continue
		}
		size := 1 // the literal runs up to whatever may be special
		for size < len(pattern) && pattern[size] != '%' && pattern[size] != '_' &&
			(len(escape) == 0 || pattern[size] != escape[0]) {
			size++
		}
		if fold {
			literals = lowerCase.append(literals, pattern[:size])
		} else {
			literals = append(literals, pattern[:size]...)
		}
		pattern, piece.to = pattern[size:], len(literals)
	}
	p.pieces, p.literals = append(pieces, piece), literals
	return nil
}

// match places each floating piece as early as it can. If a fixed piece after it then fails, only that floating
// piece needs to move on: moving an earlier one could offer it nothing that it cannot reach by itself. So the
// time is at worst the product of the two lengths, never exponential.
func (p *likePattern) match(text []byte) bool {
	retry, retryAt := -1, 0 // the latest floating piece, and where it would look next
	for i, at := 0, 0; ; {
		piece := &p.pieces[i]
		literal, last := p.literals[piece.from:piece.to], i == len(p.pieces)-1
		var ok bool
		if i == retry {
			at = retryAt
		} else if at, ok = skipChars(text, at, piece.skip); !ok {
			return false
		}
		switch {
		case piece.floats && last:
			return bytes.HasSuffix(text[at:], literal)
		case piece.floats:
			found := bytes.Index(text[at:], literal)
			if found < 0 {
				return false
			}
			retry, retryAt = i, at+found+1
			i, at = i+1, at+found+len(literal)
		case last && bytes.Equal(text[at:], literal):
			return true
		case !last && bytes.HasPrefix(text[at:], literal):
			i, at = i+1, at+len(literal)
		case retry < 0:
			return false
		default:
			i = retry
		}
	}
}

// like serves ILike too, by putting both sides in lower case as PostgreSQL does.
func like(c call) {
	text, pattern, fold := c.args[0], c.args[1], c.node.op == plan.ILike
	var err error
	c.words(func(i int) (uint64, bool) {
		if len(c.args) == 2 {
			if pattern.changes(i) {
				err = c.like.parse(pattern.text(i), nil, fold)
			}
		} else if escape := c.args[2]; pattern.changes(i) || escape.changes(i) {
			err = c.like.parse(pattern.text(i), escape.text(i), fold)
		}
		subject := text.text(i)
		if fold {
			if text.changes(i) {
				c.text = lowerCase.append(c.text[:0], subject)
			}
			subject = c.text
		}
		return column.BoolWord(err == nil && c.like.match(subject)), err == nil
	})
}
