package cql

func (p *parser) primary() Expr {
	switch {
	case p.token.kind == stringToken:
		return p.literal(String)
	case p.token.kind == paramToken:
		return p.param()
	case p.atNumber():
		return p.number()
	}
	if p.token.key != "" {
		if e := p.keywordForm(); e != nil {
			return e
		}
	}
	name := p.name("an expression")
	if !name.Quoted && (p.at("(") || p.at("{")) {
		return p.call(name)
	}
	return p.ref(name)
}

// keywordForm reads an expression that opens with a keyword or a parenthesis.
// It returns nil for a keyword that is being used as a name.
func (p *parser) keywordForm() Expr {
	switch p.token.key {
	case "(":
		return p.parenthesised()
	case "NULL":
		return p.literal(Null)
	case "TRUE":
		return p.literal(True)
	case "FALSE":
		return p.literal(False)
	case "CASE":
		return p.caseExpr()
	}
	switch after := p.peek(); {
	case p.at("INTERVAL") && (after.kind == stringToken || after.kind == numberToken || after.kind == durationToken || after.kind == paramToken):
		return p.interval()
	case (p.at("TIMESTAMP") || p.at("DATE")) && after.kind == stringToken:
		start := p.next().Offset
		p.next()
		return &Literal{Span: p.since(start), Kind: Timestamp, Text: unquote(after.In(p.text))}
	case p.at("ARRAY") && after.key == "[":
		return p.array()
	case p.at("EXISTS") && after.key == "(":
		start := p.next().Offset
		query := p.queryInParens()
		return &Subquery{Span: p.since(start), Exists: true, Query: query}
	case (p.at("GROUP") || p.at("ORDER")) && after.key == "BY":
		p.unexpected("an expression")
	}
	return nil
}

func (p *parser) literal(kind LiteralKind) *Literal {
	literal := p.slabs.literals.add(Literal{Span: p.token.Span, Kind: kind, Text: p.token.In(p.text)})
	if p.next(); kind == String {
		literal.Text = unquote(literal.Text)
	}
	return literal
}

// atNumber reports whether a number or a duration comes next, perhaps after a minus sign.
func (p *parser) atNumber() bool {
	kind := p.token.kind
	if p.at("-") {
		kind = p.peek().kind
	}
	return kind == numberToken || kind == durationToken
}

// number takes a minus sign into the literal, without which the least int could not be written.
func (p *parser) number() *Literal {
	start := p.token.Offset
	negative, kind := p.accept("-"), Number
	if p.token.kind == durationToken {
		kind = Duration
	}
	literal := p.literal(kind)
	if negative {
		literal.Offset, literal.Text = start, "-"+literal.Text
	}
	return literal
}

func (p *parser) ref(first Name) *Ref {
	parts := p.slabs.names.list(first, 1)
	for p.accept(".") {
		parts = append(parts, p.anyName("a column"))
	}
	return p.slabs.refs.add(Ref{Span: p.since(first.Offset), Parts: parts})
}

func (p *parser) parenthesised() Expr {
	defer p.ascend(p.descend())
	start := p.next().Offset
	x := p.exprOrQuery()
	p.expect(")")
	if subquery, ok := x.(*Subquery); ok && !subquery.Exists {
		subquery.Span = p.since(start)
		return subquery
	}
	return &Paren{Span: p.since(start), X: x}
}

// exprOrQuery reads what follows an opening parenthesis. A query comes back as a [*Subquery].
func (p *parser) exprOrQuery() Expr {
	start := p.token.Offset
	if p.atQuery() {
		query := p.query()
		return &Subquery{Span: p.since(start), Query: query}
	}
	x := p.expr()
	if subquery, ok := x.(*Subquery); ok && !subquery.Exists && p.atQueryTail() {
		subquery.Query = p.queryTail(start, subquery.Query)
		subquery.Span = p.since(start)
	}
	return x
}

func (p *parser) caseExpr() Expr {
	defer p.ascend(p.descend())
	start := p.next().Offset
	c := &Case{}
	if !p.at("WHEN") {
		c.Operand = p.expr()
	}
	for more := true; more; more = p.at("WHEN") {
		p.expect("WHEN")
		arm := When{When: p.expr()}
		p.expect("THEN")
		arm.Then = p.expr()
		c.Arms = append(c.Arms, arm)
	}
	if p.accept("ELSE") {
		c.Else = p.expr()
	}
	if !p.accept("END") {
		p.unexpectedWith("END", "close the CASE with END", []string{"WHEN", "ELSE", "END"})
	}
	c.Span = p.since(start)
	return c
}

func (p *parser) array() Expr {
	defer p.ascend(p.descend())
	start := p.next().Offset
	array := &Array{}
	if p.next(); !p.at("]") {
		array.Elements = p.exprs()
	}
	p.expect("]")
	array.Span = p.since(start)
	return array
}
