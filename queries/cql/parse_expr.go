package cql

import "fmt"

// A level is a precedence. They are PostgreSQL's, from the loosest.
type level uint8

const (
	notInfix level = iota
	orLevel
	andLevel
	notLevel
	isLevel
	compareLevel
	matchLevel // BETWEEN, IN, LIKE
	concatLevel
	sumLevel
	productLevel
	zoneLevel
	signLevel
	suffixLevel // [] and ::
)

// infix returns the level of the operator at hand, and its standard spelling if it has a node in common with others.
func (p *parser) infix() (level, Operator) {
	switch key := p.token.key; key {
	case "OR":
		return orLevel, Or
	case "AND", "&&":
		return andLevel, And
	case "IS":
		return isLevel, ""
	case "=", "==":
		return compareLevel, Equal
	case "<>", "!=":
		return compareLevel, NotEqual
	case "<", "<=", ">", ">=":
		return compareLevel, Operator(key)
	case "NOT", "BETWEEN", "IN", "LIKE", "ILIKE":
		return matchLevel, ""
	case "||":
		if p.pipes == PipesOr {
			return orLevel, Or
		}
		return concatLevel, Concat
	case "+", "-":
		return sumLevel, Operator(key)
	case "*", "/", "%":
		return productLevel, Operator(key)
	case "AT":
		if p.peek().key == "TIME" {
			return zoneLevel, ""
		}
	case "[", "::":
		return suffixLevel, ""
	}
	return notInfix, ""
}

func (p *parser) expr() Expr { return p.above(notInfix) }

func (p *parser) exprs() []Expr {
	var list []Expr
	for more := true; more; more = p.accept(",") {
		list = append(list, p.expr())
	}
	return list
}

// above reads an expression whose operators all bind tighter than floor.
func (p *parser) above(floor level) Expr {
	start, sibling := p.token.Offset, p.height
	p.height = 0
	left := p.prefixed()
	for {
		symbol := p.token
		at, operator := p.infix()
		if at <= floor {
			p.height = max(p.height, sibling)
			return left
		}
		switch at {
		case orLevel, andLevel, concatLevel:
			left = p.chain(start, left, at, operator)
		case isLevel:
			left = p.is(start, left)
		case compareLevel:
			left = p.comparison(start, left, operator)
		case matchLevel:
			left = p.match(start, left)
		case zoneLevel, suffixLevel:
			left = p.suffix(start, left)
		default:
			p.next()
			right := p.above(at)
			left = p.slabs.binaries.add(Binary{Span: p.since(start), Operator: operator, Left: left, Right: right})
		}
		// Reading a + b + c takes no recursion, but walking its tree will, since one sum lies inside the other.
		if at > andLevel {
			if p.height++; p.height > p.limits.Depth {
				p.tooDeep(symbol)
			}
		}
	}
}

func (p *parser) prefixed() Expr {
	switch p.token.key {
	case "NOT", "!":
		return p.unary(Not, notLevel)
	case "+":
		return p.unary(Plus, signLevel)
	case "-":
		if !p.atNumber() {
			return p.unary(Minus, signLevel)
		}
	}
	return p.primary()
}

func (p *parser) unary(operator Operator, at level) Expr {
	defer p.ascend(p.descend())
	start := p.next().Offset
	x := p.above(at)
	return &Unary{Span: p.since(start), Operator: operator, X: x}
}

func (p *parser) chain(start int, first Expr, at level, operator Operator) Expr {
	terms := p.slabs.terms.list(first, 8)
	for next := at; next == at; next, _ = p.infix() {
		p.next()
		terms = append(terms, p.above(at))
	}
	return p.slabs.chains.add(Chain{Span: p.since(start), Operator: operator, Terms: terms})
}

func (p *parser) is(start int, x Expr) Expr {
	p.next()
	not := p.accept("NOT")
	what := Null
	switch {
	case p.accept("DISTINCT"):
		p.expect("FROM")
		right := p.above(isLevel)
		return &Distinct{Span: p.since(start), Not: not, Left: x, Right: right}
	case p.accept("TRUE"):
		what = True
	case p.accept("FALSE"):
		what = False
	case !p.accept("NULL"):
		p.unexpectedWith("NULL, TRUE, FALSE or DISTINCT FROM", "compare other values with = or <>",
			[]string{"NOT", "NULL", "TRUE", "FALSE", "DISTINCT"})
	}
	return &Is{Span: p.since(start), Not: not, X: x, What: what}
}

func (p *parser) comparison(start int, left Expr, operator Operator) Expr {
	p.next()
	var result Expr
	if all := p.at("ALL"); (all || p.at("ANY") || p.at("SOME")) && p.peek().key == "(" {
		p.next()
		set := p.parenthesised()
		result = &Quantified{Span: p.since(start), Operator: operator, All: all, X: left, Set: set}
	} else {
		right := p.above(compareLevel)
		result = p.slabs.binaries.add(Binary{Span: p.since(start), Operator: operator, Left: left, Right: right})
	}
	if next, _ := p.infix(); next == compareLevel {
		p.fail(p.token.Span, "unexpected "+p.found()+" after a comparison", "join comparisons with AND or OR, or use BETWEEN")
	}
	return result
}

func (p *parser) match(start int, x Expr) Expr {
	not := p.accept("NOT")
	switch {
	case p.accept("BETWEEN"):
		between := p.slabs.betweens.add(Between{Not: not, X: x, Low: p.above(matchLevel)})
		if !p.accept("&&") {
			p.expect("AND")
		}
		between.High = p.above(matchLevel)
		between.Span = p.since(start)
		return between
	case p.accept("IN"):
		in := &In{Not: not, X: x}
		p.inSet(in)
		in.Span = p.since(start)
		return in
	case p.at("LIKE"), p.at("ILIKE"):
		like := &Like{Not: not, IgnoreCase: p.next().key == "ILIKE", X: x}
		if like.Pattern = p.above(matchLevel); p.accept("ESCAPE") {
			like.Escape = p.above(matchLevel)
		}
		like.Span = p.since(start)
		return like
	}
	p.unexpectedWith("BETWEEN, IN or LIKE", "other tests are written x IS NOT NULL, x <> y or NOT (…)",
		[]string{"BETWEEN", "IN", "LIKE", "ILIKE"})
	return nil
}

func (p *parser) inSet(in *In) {
	defer p.ascend(p.descend())
	if !p.accept("(") {
		p.unexpectedWith(`"("`, "write x IN (1, 2), or x = ANY(list) for an array", nil)
	}
	defer p.expect(")")
	first := p.exprOrQuery()
	if subquery, ok := first.(*Subquery); ok && !subquery.Exists && !p.at(",") {
		in.Query = subquery.Query
		return
	}
	for in.List = []Expr{first}; p.accept(","); in.List = append(in.List, p.expr()) {
		if len(in.List) >= p.limits.InList {
			p.fail(p.token.Span, fmt.Sprintf("the IN list passes the limit of %d values at %s", p.limits.InList, p.found()),
				"join with a table of the values, or "+raise("in_list"))
		}
	}
}

func (p *parser) suffix(start int, x Expr) Expr {
	switch p.next().key {
	case "[":
		defer p.ascend(p.descend())
		index := p.expr()
		p.expect("]")
		return &Element{Span: p.since(start), Array: x, Index: index}
	case "::":
		to := p.typeName()
		return &Cast{Span: p.since(start), X: x, Type: to}
	}
	p.expect("TIME")
	p.expect("ZONE")
	zone := p.above(zoneLevel)
	return &Zoned{Span: p.since(start), X: x, Zone: zone}
}
