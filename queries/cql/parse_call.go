package cql

import "strings"

// call reads what follows a function's name.
func (p *parser) call(name Name) Expr {
	defer p.ascend(p.descend())
	key := p.previous.key
	braces := p.accept("{")
	if braces {
		p.expect("}")
	}
	p.expect("(")
	switch {
	case key == "CAST":
		return p.cast(name.Offset)
	case key == "EXTRACT":
		return p.extract(name.Offset)
	case key == "PREVIOUS":
		return p.previousRow(name.Offset)
	case isStreamOperator(key):
		p.fail(name.Span, key+" cannot stand inside an expression", "put it around the whole select list: SELECT "+key+"(a, b) FROM …")
	}
	call := &Call{Name: name, Distinct: p.accept("DISTINCT")}
	switch {
	case p.at(")") && !call.Distinct:
		call.Star = braces && strings.EqualFold(name.Text, "count")
	case !call.Distinct && p.accept("*"):
		call.Star = true
	default:
		call.Args = p.exprs()
	}
	p.expect(")")
	if p.at("FILTER") && p.peek().key == "(" {
		p.next()
		p.next()
		p.expect("WHERE")
		call.Filter = p.expr()
		p.expect(")")
	}
	if p.at("OVER") && p.peek().key == "(" {
		p.fail(p.token.Span, "a function cannot have OVER (…)", "put a window on the stream, as in FROM trades [RANGE 5m], or use previous(x)")
	}
	call.Span = p.since(name.Offset)
	return call
}

func (p *parser) cast(start int) Expr {
	cast := &Cast{X: p.expr()}
	if !p.accept("AS") {
		p.unexpectedWith("AS", "write CAST(x AS int)", nil)
	}
	cast.Type = p.typeName()
	p.expect(")")
	cast.Span = p.since(start)
	return cast
}

func (p *parser) typeName() Type {
	t := Type{Name: p.name("a type")}
	if strings.EqualFold(t.Name.Text, "double") {
		p.accept("PRECISION")
	}
	if p.accept("(") {
		if p.token.kind != numberToken {
			p.unexpected("a length")
		}
		t.Length = p.literal(Number)
		p.expect(")")
	}
	if t.Array = p.at("[") && p.peek().key == "]"; t.Array {
		p.next()
		p.next()
	}
	t.Span = p.since(t.Name.Offset)
	return t
}

func (p *parser) extract(start int) Expr {
	extract := &Extract{}
	if p.token.kind == stringToken {
		field := p.literal(String)
		extract.Field = Name{Span: field.Span, Text: field.Text}
	} else {
		extract.Field = p.name("a field such as hour")
	}
	if !p.accept("FROM") {
		p.unexpectedWith("FROM", "write extract(hour FROM ts)", nil)
	}
	extract.X = p.expr()
	p.expect(")")
	extract.Span = p.since(start)
	return extract
}

func (p *parser) previousRow(start int) Expr {
	previous := &Previous{X: p.expr()}
	if p.accept("BY") {
		previous.By = p.exprs()
	}
	if p.accept("WITHIN") {
		previous.Within = p.length()
	}
	if !p.accept(")") {
		p.unexpectedWith(`")"`, "write previous(x BY key WITHIN 1h); BY and WITHIN are optional", []string{"BY", "WITHIN"})
	}
	previous.Span = p.since(start)
	return previous
}
