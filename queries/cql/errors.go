package cql

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// An Error is a mistake in a query's syntax, or a limit that it passes.
type Error struct {
	Span
	Message string
	Hint    string
}

func (e *Error) Error() string { return e.Message }

// continuations are the keywords that can follow a complete expression or item.
var continuations = strings.Fields("FROM WHERE AND OR AS NOT BETWEEN LIKE ILIKE JOIN INNER LEFT RIGHT FULL OUTER CROSS " +
	"USING GROUP HAVING ORDER LIMIT UNION EXCEPT INTERSECT ESCAPE DESC")

// strayHints explain tokens that are out of place for a well-known reason.
var strayHints = map[string]string{
	"NATURAL": "name the columns: JOIN … USING (a, b)",
	"OFFSET":  "a continuous query has no pages; use LIMIT alone",
	"INTO":    "the results take the query's name; remove INTO",
	"SELECT":  "a subquery goes in parentheses",
	"WHERE":   clauseOrder,
	"GROUP":   clauseOrder,
	"HAVING":  clauseOrder,
	"ON":      "ON belongs to a JOIN, other than CROSS JOIN; after a comma, use WHERE",
	")":       "check that the parentheses match",
	"]":       "check that the brackets match",
}

// foreignWords are those of other dialects that pass for a name, so that the trouble shows only after them.
var foreignWords = map[string]string{
	"RANGE":     windowBrackets,
	"ROWS":      windowBrackets,
	"PARTITION": windowBrackets,
	"RECURSIVE": "a query cannot read itself; remove RECURSIVE",
	"LATERAL":   "join on a condition, or use a subquery in an expression, which may read the row at hand",
	"OVER":      "the periods are OVER TIME(1m), OVER EVERY TIME(1m) and TRIGGER OVER TIME(1m); for rows use a window such as [ROWS 100]",
}

const windowBrackets = "a window goes in brackets, as in trades [RANGE 15 SECONDS]"

const theEnd = "the end of the query"

const clauseOrder = "the order is SELECT, FROM, JOIN, WHERE, GROUP BY, HAVING, ORDER BY, LIMIT; all but JOIN come once"

func raise(setting string) string { return "raise " + setting + " under limits" }

// fail records the first error, and ends the text.
func (p *parser) fail(at Span, message, hint string) {
	if p.err == nil {
		p.err = &Error{Span: at, Message: message, Hint: hint}
	}
	p.token = token{Span: Span{len(p.text), len(p.text)}}
}

// found describes the token at hand.
func (p *parser) found() string {
	switch text := Excerpt(p.token.In(p.text)); p.token.kind {
	case endToken:
		return theEnd
	case stringToken, quotedToken:
		return text
	default:
		return `"` + text + `"`
	}
}

// unexpected fails at the token at hand, which may be a misspelling of one of the keywords.
func (p *parser) unexpected(wanted string, keywords ...string) {
	p.unexpectedWith(wanted, "", keywords)
}

// unexpectedWith is unexpected, with a hint that suits the place better than a general one would.
func (p *parser) unexpectedWith(wanted, hint string, keywords []string) {
	if p.err != nil {
		return
	}
	t, before := p.token, Excerpt(p.previous.In(p.text))
	// In "FROM s WHER x > 1" the trouble shows at x, because WHER passes for an alias.
	if p.alias.Written() && p.alias == p.previous.Span && t.kind != endToken && len(before) > 2 {
		if meant := Suggest(before, continuations); meant != "" {
			p.fail(p.alias, `unknown keyword "`+before+`"`, "did you mean "+meant+"?")
			return
		}
	}
	hint = cmp.Or(p.misspelling(keywords), hint, foreignWords[strings.ToUpper(before)], p.generalHint(wanted))
	if t.kind == endToken && before != "" {
		p.fail(p.previous.Span, fmt.Sprintf(`expected %s after "%s", but the query ends`, wanted, before), hint)
		return
	}
	if wanted == theEnd {
		p.fail(t.Span, "unexpected "+p.found(), hint)
		return
	}
	p.fail(t.Span, "expected "+wanted+", found "+p.found(), hint)
}

func (p *parser) misspelling(keywords []string) string {
	if p.token.kind == wordToken && p.token.key == "" {
		if meant := Suggest(p.token.In(p.text), keywords); meant != "" {
			return "did you mean " + meant + "?"
		}
	}
	return ""
}

func (p *parser) generalHint(wanted string) string {
	t, text := p.token, p.token.In(p.text)
	wantsName := strings.HasPrefix(wanted, "a ") || strings.HasPrefix(wanted, "an ")
	switch {
	case wanted == "SELECT":
		return "a query looks like SELECT a, b FROM stream WHERE …"
	case t.kind == endToken:
		return "add " + wanted
	case p.previous.kind == stringToken && p.previous.End == t.Offset && t.kind == wordToken:
		return "a quote inside a string is written twice, as in 'it''s'"
	case p.previous.key == "=" && (t.key == ">" || t.key == "<"):
		return "write " + t.key + "="
	case p.previous.kind == numberToken && isUnit(text):
		return "write INTERVAL '" + Excerpt(p.previous.In(p.text)) + " " + strings.ToLower(text) + "'"
	case wantsName && t.role == reserved && t.key != "SELECT":
		quoting := `if ` + text + ` is a name, write "` + text + `"`
		if p.previous.key == "," {
			return "remove the comma before it; or, " + quoting
		}
		return "add " + wanted + " before it; or, " + quoting
	case t.kind == stringToken && (wanted == "an alias" || wanted == "a column" || wanted == "a stream or a table"):
		return "names take double quotes, or none: " + Excerpt(Quote(unquote(text)))
	case wantsName && t.key != "SELECT":
		return "add " + wanted + " before it, or remove it"
	case wanted == `")"` && (t.key == "FROM" || t.key == "WHERE" || t.key == ","):
		return "close the parenthesis before it"
	}
	return cmp.Or(p.misspelling(continuations), strayHints[t.key], "a comma, an operator or a keyword may be missing before it")
}

// badTokenError explains text that scan could make nothing of.
func badTokenError(text string) (message, hint string) {
	first, _ := utf8.DecodeRuneInString(text)
	message = fmt.Sprintf("unexpected character %q", first)
	switch first {
	case '\'':
		return "the string " + Excerpt(text) + " is never closed", "end it with '; a quote inside a string is written twice, as in 'it''s'"
	case '"':
		return "the name " + Excerpt(text) + " is never closed", `end it with "`
	case '/':
		return "the comment that starts with /* is never closed", "end it with */"
	case '‘', '’', '“', '”', '`':
		return message, `use straight quotes: 'text' for a string, "name" for a name`
	case '?', '$', '@', ':':
		return message, `a parameter is written :name; a name with such a character goes in double quotes`
	case '&', '|':
		return message, "write AND or OR"
	case '^':
		return message, "write pow(x, y)"
	case '~':
		return message, "write regexp_like(text, pattern)"
	case '#':
		return message, "a comment starts with --; a name with # goes in double quotes"
	}
	return message, "remove it, or put the name or string that it belongs to in quotes"
}

func encodingError(text string) *Error {
	at := 0
	for {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size <= 1 {
			return &Error{Span{at, at + 1}, fmt.Sprintf("the byte %#x is not UTF-8", text[at]), "save the query as UTF-8"}
		}
		at += size
	}
}
