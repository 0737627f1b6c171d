package cql

func isStreamOperator(key string) bool {
	return key == "ISTREAM" || key == "DSTREAM" || key == "RSTREAM"
}

func (p *parser) atStreamOperator() bool { return isStreamOperator(p.token.key) && p.peek().key == "(" }

// atQuery reports whether what follows an opening parenthesis is surely a query.
func (p *parser) atQuery() bool {
	return p.at("SELECT") || p.atStreamOperator() || p.at("WITH") && p.peek().role == free && p.peek().kind != symbolToken
}

// atQueryTail reports whether a query that was in parentheses goes on.
func (p *parser) atQueryTail() bool {
	return p.at("UNION") || p.at("EXCEPT") || p.at("INTERSECT") || p.at("ORDER") || p.at("LIMIT")
}

func (p *parser) query() Query {
	start := p.token.Offset
	if !p.at("WITH") {
		return p.queryTail(start, p.queryArm())
	}
	with := &With{Keyword: p.next().Span}
	for more := true; more; more = p.accept(",") {
		binding := Binding{Name: p.name("a name for the query")}
		if p.at("(") {
			binding.Columns = p.names()
		}
		p.expect("AS")
		binding.Query = p.queryInParens()
		with.Bindings = append(with.Bindings, binding)
		p.reads.hide(binding.Name)
	}
	body := p.token.Offset
	with.Query = p.queryTail(body, p.queryArm())
	with.Span = p.since(start)
	p.reads.reveal(with.Bindings)
	return with
}

func (p *parser) queryInParens() Query {
	defer p.ascend(p.descend())
	if p.expect("("); p.err != nil {
		return nil
	}
	query := p.query()
	p.expect(")")
	return query
}

// queryTail reads the set operations, ORDER BY and LIMIT after a query's first arm.
func (p *parser) queryTail(start int, first Query) Query {
	defer p.ascend(p.depth)
	query := p.intersections(start, first)
	var last *SetOperation
	for p.at("UNION") || p.at("EXCEPT") {
		last = p.setOperator(query, last)
		arm := p.token.Offset
		last.Arms = append(last.Arms, p.intersections(arm, p.queryArm()))
		last.Span, query = p.since(start), last
	}
	if p.at("ORDER") || p.at("LIMIT") {
		return p.top(start, query)
	}
	return query
}

func (p *parser) intersections(start int, query Query) Query {
	defer p.ascend(p.depth)
	var last *SetOperation
	for p.at("INTERSECT") {
		last = p.setOperator(query, last)
		last.Arms = append(last.Arms, p.queryArm())
		last.Span, query = p.since(start), last
	}
	return query
}

// setOperator reads an operator and returns the operation that the next arm belongs to: last, if it is alike.
func (p *parser) setOperator(left Query, last *SetOperation) *SetOperation {
	keyword := p.next()
	all := p.accept("ALL")
	if !all {
		p.accept("DISTINCT")
	}
	if last != nil && last.Operator == SetOperator(keyword.key) && last.All == all {
		return last
	}
	p.descend()
	return &SetOperation{Keyword: p.since(keyword.Offset), Operator: SetOperator(keyword.key), All: all, Arms: []Query{left}}
}

func (p *parser) top(start int, query Query) Query {
	top := &Top{Keyword: p.token.Span, Query: query}
	if p.accept("ORDER") {
		p.expect("BY")
		top.Keyword = p.since(top.Keyword.Offset)
		for more := true; more; more = p.accept(",") {
			key := SortKey{Expr: p.expr()}
			key.Descending = !p.accept("ASC") && p.accept("DESC")
			if p.accept("NULLS") {
				if key.NullsFirst = p.accept("FIRST"); !key.NullsFirst && !p.accept("LAST") {
					p.unexpected("FIRST or LAST", "FIRST", "LAST")
				}
			}
			top.Order = append(top.Order, key)
		}
	}
	if p.accept("LIMIT") {
		top.Limit = p.expr()
	}
	top.Span = p.since(start)
	if streamed, ok := query.(*Streamed); ok {
		top.Query, streamed.Query, streamed.Span = streamed.Query, top, top.Span
		return streamed
	}
	return top
}

func (p *parser) queryArm() Query {
	switch {
	case p.at("SELECT"):
		return p.selectQuery()
	case p.at("("):
		return p.queryInParens()
	case isStreamOperator(p.token.key):
		keyword := p.next()
		query := p.queryInParens()
		return &Streamed{Span: p.since(keyword.Offset), Keyword: keyword.Span, Operator: StreamOperator(keyword.key), Query: query}
	}
	p.unexpected("SELECT", "SELECT", "WITH", "ISTREAM", "DSTREAM", "RSTREAM")
	return nil
}

func (p *parser) selectQuery() Query {
	start := p.next().Offset
	s := p.slabs.selects.add(Select{})
	operator := p.selectList(s)
	if p.accept("FROM") {
		for more := true; more; more = p.accept(",") {
			s.From = append(s.From, p.joins())
		}
		s.Period = p.period()
	}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if keyword := p.token; p.accept("GROUP") {
		p.expect("BY")
		s.GroupBy = &Clause{Keyword: p.since(keyword.Offset)}
		s.GroupBy.List = p.exprs()
	}
	if keyword := p.token; p.accept("HAVING") {
		s.Having = &Clause{Keyword: keyword.Span, List: []Expr{p.expr()}}
	}
	s.Span = p.since(start)
	if operator.Written() {
		return &Streamed{Span: s.Span, Keyword: operator.Span, Operator: StreamOperator(operator.key), Query: s}
	}
	return s
}

// selectList reads what lies between SELECT and FROM, and returns the stream operator around it, if any.
func (p *parser) selectList(s *Select) (operator token) {
	p.quantifier(s)
	if p.atStreamOperator() {
		operator = p.next()
		p.next()
		p.quantifier(s)
	} else if isStreamOperator(p.token.key) {
		if after := p.peek(); after.key == "*" || after.key == "DISTINCT" || after.kind == wordToken && after.role == free {
			p.fail(p.token.Span, p.token.key+" needs parentheses", "write SELECT "+p.token.key+"(a, b) FROM …")
		}
	}
	for more := true; more; more = p.accept(",") {
		s.Outputs = append(s.Outputs, p.output())
	}
	if operator.Written() {
		if p.expect(")"); p.at(",") || p.at("AS") {
			p.fail(p.token.Span, "unexpected "+p.found()+" after "+operator.key+"(…)",
				"the whole select list goes inside, as in "+operator.key+"(a AS x, b)")
		}
	}
	return operator
}

func (p *parser) quantifier(s *Select) {
	if p.at("DISTINCT") {
		if s.Distinct = p.next().Span; p.at("ON") {
			p.fail(p.token.Span, "there is no DISTINCT ON", "for each key's latest row use a window such as [PARTITION BY key ROWS 1]")
		}
	} else if p.at("ALL") {
		// ALL is not reserved, so it is a column unless an output follows.
		if after := p.peek(); after.key == "*" || after.kind != symbolToken && after.kind != endToken && after.role == free {
			p.next()
		}
	}
}

func (p *parser) output() Output {
	if p.at("*") {
		return Output{Expr: &Star{Span: p.next().Span}}
	}
	if dot := p.peek(); dot.key == "." && scan(p.text, dot.End).key == "*" {
		item := p.name("a name")
		p.next()
		return Output{Expr: &Star{Span: item.To(p.next().Span), Item: item}}
	}
	return Output{Expr: p.expr(), Alias: p.aliasName()}
}

// aliasName reads an alias, with or without AS, if there is one.
func (p *parser) aliasName() Name {
	switch {
	case p.accept("AS"):
		// FROM may be an alias, but only if the real one follows.
		if after := p.peek().key; p.at("FROM") && after != "FROM" && after != "," && after != ")" {
			p.unexpected("an alias")
		}
	case p.token.kind == wordToken && p.token.role == free && !p.atPeriod():
		p.alias = p.token.Span
	case p.token.kind != quotedToken:
		return Name{}
	}
	return p.anyName("an alias")
}
