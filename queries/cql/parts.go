package cql

// A Part is one of several queries in a text.
type Part struct {
	Span
	Pipes Pipes
}

// ParseParts reads several queries, which share their parameters, as one UNION ALL with no Keyword.
// The limits apply to each. It is otherwise like [Parser.Parse].
func (r *Parser) ParseParts(text string, parts []Part, limits Limits) (Tree, *Error) {
	for _, part := range parts {
		if p := r.begin(part.In(text), limits, part.Pipes); p.err != nil {
			p.err.Offset, p.err.End = p.err.Offset+part.Offset, p.err.End+part.Offset
			return Tree{}, p.err
		}
	}
	p := r.begin("", limits, PipesJoin)
	union := &SetOperation{Span: Span{End: len(text)}, Operator: Union, All: true}
	for _, part := range parts {
		p.text, p.pipes, p.token = text[:part.End], part.Pipes, token{Span: Span{part.Offset, part.Offset}}
		p.next()
		if union.Arms = append(union.Arms, p.wholeQuery()); p.err != nil {
			return Tree{}, p.err
		}
	}
	return Tree{Query: union, Params: p.params}, nil
}
