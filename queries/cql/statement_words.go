package cql

import (
	"slices"
	"strings"
)

func isWord(text string, t token, words ...string) bool {
	return t.kind == wordToken && slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(t.In(text), word) })
}

func (p *statementParser) atWord(words ...string) bool { return isWord(p.text, p.token, words...) }

func (p *statementParser) acceptWord(word string) bool {
	found := p.atWord(word)
	if found {
		p.next()
	}
	return found
}

// word passes one of the words that must come next, and returns it in upper case, or "" after an error.
func (p *statementParser) word(words ...string) string { return p.oneOf(either(words), words...) }

func (p *statementParser) oneOf(what string, words ...string) string {
	for _, word := range words {
		if p.acceptWord(word) {
			return word
		}
	}
	p.want(what, words...)
	return ""
}

// symbol passes a symbol that must come next.
func (p *statementParser) symbol(key string) {
	if !p.accept(key) {
		p.want(`"` + key + `"`)
	}
}

// label reads a name.
func (p *statementParser) label(what string) Name {
	switch text := p.token.In(p.text); {
	case p.atName():
		return p.anyName(what)
	case p.token.kind == stringToken:
		p.form = "names take double quotes, or none: " + Excerpt(Quote(unquote(text)))
	case p.token.kind == wordToken:
		p.form = `if ` + text + ` is a name, write "` + text + `"`
	}
	p.want(what)
	return Name{}
}

// path reads a column's name, which may have dots.
func (p *statementParser) path() Name {
	name := p.label("a column")
	for p.accept(".") {
		part := p.anyName("a name")
		name.End, name.Text = part.End, name.Text+"."+part.Text
	}
	return name
}

// list reads items between parentheses, with commas between them.
func (p *statementParser) list(item func()) {
	p.symbol("(")
	for more := true; more; more = p.accept(",") {
		item()
	}
	if !p.accept(")") {
		p.want(`"," or ")"`)
	}
}

// want fails at the token at hand, which may be a misspelling of one of the words.
func (p *statementParser) want(what string, words ...string) {
	if p.err != nil {
		return
	}
	hint := p.form
	if p.token.kind == wordToken {
		if meant := Suggest(p.token.In(p.text), words); meant != "" {
			hint = "did you mean " + meant + "?"
		}
	}
	if p.token.kind == endToken {
		p.fail(p.previous.Span, "expected "+what+` after "`+Excerpt(p.previous.In(p.text))+`", but the text ends`, hint)
		return
	}
	p.fail(p.token.Span, "expected "+what+", found "+p.found(), hint)
}

func either(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
