package cql

const intoPlace = "INTO and one name stand at the end of the statement, or just before its FROM"

func (p *statementParser) selectInto() {
	s := &p.s
	s.Action, s.Verb, p.form = SelectInto, p.token.Span, intoPlace
	if s.Name = p.delimitQuery(); s.Into.Written() || p.err != nil {
		return
	}
	var before token // the last but one
	for t := scan(p.text, s.Query.Offset); t.End < s.Query.End; t = scan(p.text, t.End) {
		before = t
	}
	if word := before.In(p.text); before.kind == wordToken && before.key == "" && Suggest(word, []string{"INTO"}) != "" {
		p.fail(before.Span, `unknown keyword "`+word+`"`, "did you mean INTO?")
	}
}

// delimitQuery passes a query without parsing it, sets Query and Into, and returns the name after INTO.
// It leaves the query's mistakes, unbalanced parentheses among them, for the parser of queries to explain.
func (p *statementParser) delimitQuery() (into Name) {
	s := &p.s
	s.Query = Span{p.token.Offset, p.token.Offset}
	depth, intoDepth, selected := 0, 0, false
	for p.err == nil && !p.atEnd() && !p.endsQuery(selected && depth == 0) {
		switch {
		case isUnclosed(p.text, p.token):
			message, hint := badTokenError(p.token.In(p.text))
			p.fail(p.token.Span, message, hint)
		case p.at("("):
			depth++
		case p.at(")"):
			depth--
		case p.at("SELECT") && depth == 0:
			selected = true
		case p.atInto():
			if s.Into.Written() {
				p.fail(p.token.Span, "this statement has an INTO already", "give each name a SELECT of its own, or read one from the other")
				return into
			}
			if into, intoDepth = p.into(), depth; p.err != nil || !p.at("FROM") {
				return p.outermost(into, intoDepth != 0 && p.at(")"))
			}
			continue
		}
		s.Query.End = p.token.End
		p.previous, p.token = p.token, scan(p.text, p.token.End)
	}
	return p.outermost(into, intoDepth != 0 && depth == 0)
}

func (p *statementParser) outermost(into Name, nested bool) Name {
	if nested {
		p.fail(p.s.Into, "INTO cannot stand in parentheses", "move it to the end of the statement")
	}
	return into
}

func (p *statementParser) into() Name {
	start := p.next().Offset
	if p.at("FROM") {
		p.want("a name")
	}
	name := p.label("a name")
	p.s.Into = p.since(start)
	return name
}

// endsQuery reports whether the token at hand belongs to what follows a query, even with no semicolon before it.
func (p *statementParser) endsQuery(afterSelect bool) bool {
	switch {
	case p.at("SELECT"):
		before := p.previous.key
		return afterSelect && before != "UNION" && before != "EXCEPT" && before != "INTERSECT" && before != "ALL" && before != "DISTINCT" &&
			!p.afterOperator()
	case p.token.kind != wordToken || p.token.key != "":
		return false
	case p.s.Action == CreateView && p.atWord("OPTIONS"):
		return p.peek().key == "("
	}
	return opensStatement(p.text, p.token) && !p.afterOperator()
}

// atInto tells the keyword from a column or an alias called into.
func (p *statementParser) atInto() bool {
	if !p.at("INTO") || p.previous.key == "." || p.previous.key == "AS" {
		return false
	}
	after := p.peek()
	return after.kind == quotedToken || after.kind == wordToken && after.role == free || !p.afterOperator()
}

// afterOperator reports whether the last token passed calls for a value or a name after it.
func (p *statementParser) afterOperator() bool {
	switch t := p.previous; t.key {
	case ")", "]", "}", "*", "NULL", "TRUE", "FALSE":
		return false
	case "BY", "ON", "JOIN":
		return true
	default:
		return t.kind == symbolToken || t.role == reserved
	}
}
