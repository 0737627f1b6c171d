// Package cql reads SQL with CQL's windows into a syntax tree. It is not a supported API.
//
// The tree records what was written and where, in bytes. It gives no meaning to names, types or units.
package cql

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Limits bound a query's text. A zero field takes its default.
type Limits struct {
	Text   int // bytes
	Depth  int // levels of nesting
	InList int // values in one IN list
}

// OrDefaults returns l with the default in each zero field.
func (l Limits) OrDefaults() Limits {
	return Limits{Text: cmp.Or(l.Text, 1<<20), Depth: cmp.Or(l.Depth, 200), InList: cmp.Or(l.InList, 100_000)}
}

// Pipes is a meaning of ||. Which one a query intends can depend on types, so the caller chooses.
type Pipes uint8

// The meanings of ||.
const (
	PipesJoin Pipes = iota // as in PostgreSQL
	PipesOr                // as in StreamSQL
)

// A Tree is a parsed query.
type Tree struct {
	Query  Query
	Params []Name // each at its first use, with the colon in its Span but not in its Text
}

// A Parser reads queries one after another, in the same memory. The zero Parser is ready to use.
type Parser struct{ slabs slabs }

// Parse reads one query, which may end in a semicolon. It stops at the first mistake.
// The tree is valid until the next call.
func (r *Parser) Parse(text string, limits Limits, pipes Pipes) (Tree, *Error) {
	p := r.begin(text, limits, pipes)
	query := p.wholeQuery()
	if p.err != nil {
		return Tree{}, p.err
	}
	return Tree{Query: query, Params: p.params}, nil
}

func (p *parser) wholeQuery() Query {
	query := p.query()
	if p.accept(";") && p.token.kind != endToken {
		p.fail(p.token.Span, "unexpected "+p.found()+" after the semicolon", "give each query its own entry")
	}
	if p.token.kind != endToken {
		p.unexpected(theEnd)
	}
	return query
}

// ParseWindow reads what stands between the brackets of a window. The tree has its parameters, and no query.
func (r *Parser) ParseWindow(text string, limits Limits) (*Window, Tree, *Error) {
	p := r.begin(text, limits, PipesJoin)
	w := p.windowBody()
	if p.token.kind != endToken {
		p.unexpectedWith("the end of the window", moreWindow, windowWords)
	}
	w.Span = p.since(0)
	return w, Tree{Params: p.params}, p.err
}

// begin returns a parser at the first token, or one that has already failed.
func (r *Parser) begin(text string, limits Limits, pipes Pipes) parser {
	r.slabs.reset()
	p := parser{text: text, limits: limits.OrDefaults(), pipes: pipes, slabs: &r.slabs}
	switch {
	case len(text) > p.limits.Text:
		p.fail(Span{}, fmt.Sprintf("the query text has %d bytes, and the limit is %d", len(text), p.limits.Text),
			"move long lists into a table or a template's parameters, or "+raise("query_text"))
	case !utf8.ValidString(text):
		err := encodingError(text)
		p.fail(err.Span, err.Message, err.Hint)
	}
	p.next()
	return p
}

// A parser descends recursively. After an error it sees only the end of the text, so every loop stops
// and no rule needs to check. The half-made tree is dropped.
type parser struct {
	text   string
	limits Limits
	pipes  Pipes
	slabs  *slabs

	token    token
	previous token
	alias    Span // the latest alias without AS, which may really be a misspelled keyword
	depth    int  // of the parentheses and the like around the token
	height   int  // of the infix operators in the expression just read
	err      *Error

	params     []Name
	paramIndex map[string]int
	reads      *reads // nil unless they are wanted
}

// next moves on, and returns the token that it passed.
func (p *parser) next() token {
	p.previous = p.token
	if p.err == nil {
		if p.token = scan(p.text, p.token.End); p.token.kind == badToken {
			message, hint := badTokenError(p.token.In(p.text))
			p.fail(p.token.Span, message, hint)
		}
	}
	return p.previous
}

func (p *parser) peek() token { return scan(p.text, p.token.End) }

func (p *parser) at(key string) bool { return p.token.key == key }

func (p *parser) accept(key string) bool {
	if p.token.key != key {
		return false
	}
	p.next()
	return true
}

// expect passes a keyword or a symbol that must come next.
func (p *parser) expect(key string) {
	if p.accept(key) {
		return
	}
	if keywordOf(key).key == "" {
		key = `"` + key + `"`
	}
	p.unexpected(key, key)
}

// since returns the span from an offset to the end of the last token passed.
func (p *parser) since(start int) Span { return Span{start, p.previous.End} }

// descend counts a level of nesting, and returns the depth for [parser.ascend] to restore.
func (p *parser) descend() int {
	if p.depth++; p.depth > p.limits.Depth {
		p.tooDeep(p.token)
	}
	return p.depth - 1
}

func (p *parser) tooDeep(at token) {
	p.fail(at.Span, fmt.Sprintf(`the nesting depth at "%s" is past the limit of %d`, Excerpt(at.In(p.text)), p.limits.Depth),
		"simplify the query, or "+raise("query_depth"))
}

func (p *parser) ascend(depth int) { p.depth = depth }

func (p *parser) atName() bool {
	return p.token.kind == quotedToken || p.token.kind == wordToken && p.token.role != reserved
}

// name reads a name where a reserved word would mean something else.
func (p *parser) name(what string) Name {
	if !p.atName() {
		p.unexpected(what)
	}
	return p.anyName(what)
}

// anyName reads a name where nothing else can stand.
func (p *parser) anyName(what string) Name {
	switch t := p.token; {
	case t.kind == wordToken:
		return Name{Span: p.next().Span, Text: t.In(p.text)}
	case t.kind != quotedToken:
		p.unexpected(what)
	case t.In(p.text) == `""`:
		p.fail(t.Span, `"" is an empty name`, "strings take single quotes: ''")
	default:
		return Name{Span: p.next().Span, Text: unquote(t.In(p.text)), Quoted: true}
	}
	return Name{}
}

// names reads a list of columns in parentheses.
func (p *parser) names() []Name {
	p.expect("(")
	var names []Name
	for more := true; more; more = p.accept(",") {
		names = append(names, p.name("a column"))
	}
	p.expect(")")
	return names
}

func (p *parser) param() *Param {
	t := p.next()
	name := t.In(p.text)[1:]
	key := strings.ToLower(name)
	index, known := p.paramIndex[key]
	if !known {
		if p.paramIndex == nil {
			p.paramIndex = make(map[string]int)
		}
		index = len(p.params)
		p.paramIndex[key], p.params = index, append(p.params, Name{Span: t.Span, Text: name})
	}
	return &Param{Span: t.Span, Index: index}
}
