package cql

import "strings"

// joins reads one entry of a FROM: an item and whatever is joined to it.
func (p *parser) joins() From {
	defer p.ascend(p.depth)
	start := p.token.Offset
	left := p.item()
	for {
		keyword := p.token
		kind, found := p.joinKind()
		if !found {
			return left
		}
		p.descend()
		join := &Join{Keyword: p.since(keyword.Offset), Kind: kind, Left: left}
		join.Right = p.item()
		switch {
		case keyword.key == "CROSS":
		case p.accept("ON"):
			join.On = p.expr()
		case p.accept("USING"):
			join.Using = p.names()
		case kind == OuterJoin:
		case p.token.kind == endToken || p.token.role != free || p.token.kind == symbolToken:
			p.fail(join.Keyword, Excerpt(join.Keyword.In(p.text))+" has no condition",
				"add ON or USING; ON true and CROSS JOIN pair every row with every other")
		default:
			p.unexpected("ON or USING", "ON", "USING")
		}
		join.Span, left = p.since(start), join
	}
}

func (p *parser) joinKind() (kind JoinKind, found bool) {
	switch p.token.key {
	case "JOIN":
		p.next()
		return InnerJoin, true
	case "INNER", "CROSS":
		kind = InnerJoin
	case "LEFT":
		kind = LeftJoin
	case "RIGHT":
		kind = RightJoin
	case "FULL":
		kind = FullJoin
	case "OUTER":
		kind = OuterJoin
	default:
		return 0, false
	}
	if p.next(); kind != InnerJoin && kind != OuterJoin {
		p.accept("OUTER")
	}
	p.expect("JOIN")
	return kind, true
}

func (p *parser) item() From {
	start := p.token.Offset
	item := p.slabs.items.add(Item{})
	switch {
	case p.at("("):
		var group From
		if item.Query, group = p.group(); item.Query == nil {
			return group
		}
	case p.atStreamOperator():
		item.Query = p.queryArm()
	default:
		item.Name = p.name("a stream or a table")
		p.reads.add(item.Name)
	}
	item.Window = p.window()
	if item.Alias = p.aliasName(); item.Window == nil {
		item.Window = p.window()
	}
	item.Span = p.since(start)
	return item
}

// group reads parentheses in a FROM, which hold either a query or joins.
func (p *parser) group() (Query, From) {
	defer p.ascend(p.descend())
	p.next()
	defer p.expect(")")
	if p.atQuery() {
		return p.query(), nil
	}
	start := p.token.Offset
	from := p.joins()
	// Only now is it known whether "((SELECT …)" began a join or a longer query.
	if item, ok := from.(*Item); ok && item.Query != nil && item.Window == nil && !item.Alias.Written() {
		return p.queryTail(start, item.Query), nil
	}
	return nil, from
}

func (p *parser) atPeriod() bool {
	return p.at("TRIGGER") && p.peek().key == "OVER" || p.at("OVER") && (p.peek().key == "TIME" || p.peek().key == "EVERY")
}

func (p *parser) period() *Period {
	if !p.atPeriod() {
		return nil
	}
	start := p.token.Offset
	if p.alias == p.previous.Span && strings.EqualFold(p.alias.In(p.text), "RESET") {
		p.fail(p.alias, "there is no RESET OVER", "OVER TIME starts afresh in each period, and TRIGGER OVER TIME never does")
		return nil
	}
	period := &Period{Trigger: p.accept("TRIGGER")}
	p.expect("OVER")
	period.Every = p.accept("EVERY")
	p.expect("TIME")
	p.expect("(")
	period.Length = p.length()
	p.expect(")")
	period.Span = p.since(start)
	return period
}
