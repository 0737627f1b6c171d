package oracle

import "fmt"

// A paramSpec is a template's parameter, and a way to draw its values.
type paramSpec struct {
	name param
	draw func() value
}

// constant returns a literal or, in a template, often a parameter.
func (d *drafter) constant(draw func() value) expr {
	if !d.isTemplate || d.oneIn(3) {
		return literal{draw()}
	}
	d.params = append(d.params, paramSpec{param(fmt.Sprint("p", len(d.params))), draw})
	return d.params[len(d.params)-1].name
}

// A domain is a type: how to draw an expression of it over one item, and a constant to compare that with.
type domain struct {
	subject  func(alias string) expr
	constant func() expr
}

func (d *drafter) domain() domain {
	if d.oneIn(3) {
		return domain{d.textOf, func() expr { return d.constant(d.orNull(d.text, 25)) }}
	}
	return domain{d.numberOf, d.numberConstant}
}

func (d *drafter) numberConstant() expr {
	if len(d.numbers) > 0 && d.oneIn(6) {
		return pick(d.generator, d.numbers...)
	}
	e := d.constant(d.orNull(d.number, 25))
	if _, isParam := e.(param); isParam {
		d.numbers = append(d.numbers, e)
	}
	return e
}

// numberOf draws from few expressions, so that queries share them.
func (d *drafter) numberOf(alias string) expr {
	k, i, x := field{alias, colK}, field{alias, colI}, field{alias, colD}
	switch d.IntN(16) {
	case 0:
		return arithmetic(i, pick(d.generator, "+", "-", "*", "/", "%"), k)
	case 1:
		return arithmetic(x, pick(d.generator, "*", "/"), i)
	case 2:
		return arithmetic(pick(d.generator, k, i, x), pick(d.generator, "+", "-", "*", "/"), d.constant(d.number))
	case 3:
		return pick(d.generator, length(field{alias, colS}), coalesce(k, literal{int64(1)}))
	}
	return pick(d.generator, k, i, x)
}

func (d *drafter) textOf(alias string) expr {
	switch s := (field{alias, colS}); d.IntN(10) {
	case 0:
		return lower(s)
	case 1:
		return concatenate(s, d.constant(d.text))
	default:
		return s
	}
}

func (d *drafter) comparison() string {
	return pick(d.generator, "=", "=", "<>", "<", "<=", ">", ">=")
}

func (d *drafter) inequality() string { return pick(d.generator, "<", "<=", ">", ">=") }

// condition draws a tree of tests of some items.
func (d *drafter) condition(aliases []string, depth int) expr {
	if depth == 0 || d.oneIn(3) {
		return d.test(pick(d.generator, aliases...), pick(d.generator, aliases...))
	}
	if d.oneIn(7) {
		return not(d.condition(aliases, depth))
	}
	terms := make([]expr, pick(d.generator, 2, 2, 2, 3, 4))
	for i := range terms {
		terms[i] = d.condition(aliases, depth-1)
	}
	return pick(d.generator, and, or)(terms...)
}

// test draws a predicate of each kind that has an index, and some that have none. Few read the other item.
func (d *drafter) test(alias, other string) expr {
	if d.mayNest() && d.sometimes(4) {
		return d.subqueryTest(alias)
	}
	if kind := pick(d.generator, colK, colI, colD, colS); d.mayLookBack(alias) && d.sometimes(10) {
		return compare(d.previous(alias, kind), d.comparison(), field{alias, kind})
	}
	switch of := d.domain(); d.IntN(16) {
	case 0, 1:
		list := make([]expr, d.skewed(6))
		for i := range list {
			list[i] = of.constant()
		}
		return d.perhapsNot(in(of.subject(alias), list), "IN", "NOT IN")
	case 2, 3:
		return d.perhapsNot(between(of.subject(alias), of.constant(), of.constant()), "BETWEEN", "NOT BETWEEN")
	case 4, 5:
		if !d.oneIn(5) {
			return d.patternTest(alias)
		}
		arms := make([]expr, 1+d.skewed(20))
		for i := range arms {
			arms[i] = d.patternTest(alias)
		}
		return or(arms...)
	case 6:
		return d.flagTest(field{alias, colF})
	case 7:
		if d.oneIn(2) {
			return d.perhapsNot(distinct(of.subject(alias), of.constant()), "IS", "IS NOT")
		}
		return d.perhapsNot(is(of.subject(alias), nil), "IS", "IS NOT")
	case 8:
		return compare(of.subject(alias), d.comparison(), of.subject(other))
	case 9:
		return compare(of.constant(), d.comparison(), of.subject(alias))
	case 10:
		if d.mayUseNow {
			return compare(field{alias, colTS}, d.inequality(), earlier(now{}, d.constant(d.duration)))
		}
		return compare(d.numberConstant(), d.comparison(), literal{d.number()})
	default:
		return compare(of.subject(alias), d.comparison(), of.constant())
	}
}

func (d *drafter) patternTest(alias string) expr {
	switch text := d.textOf(alias); d.IntN(8) {
	case 0, 1:
		return d.perhapsNot(like(text, d.constant(d.orNull(d.pattern, 25))), "LIKE", "NOT LIKE")
	case 2:
		return d.perhapsNot(ilike(text, d.constant(d.orNull(d.pattern, 25))), "ILIKE", "NOT ILIKE")
	case 3:
		return regexpLike(text, d.constant(d.orNull(d.regexp, 25)))
	case 4:
		return inCIDR(text, d.constant(d.orNull(d.network, 25)))
	default:
		return pick(d.generator, startsWith, startsWith, endsWith, contains)(text, d.constant(d.orNull(d.text, 25)))
	}
}

func (d *drafter) flagTest(f expr) expr {
	if d.oneIn(4) {
		return compare(f, d.comparison(), d.constant(d.orNull(d.flag, 10)))
	}
	return pick(d.generator, f, not(f), d.perhapsNot(is(f, d.flag()), "IS", "IS NOT"))
}

func (d *drafter) perhapsNot(x expr, word, opposite string) expr {
	if d.oneIn(3) {
		return negated(x, word, opposite)
	}
	return x
}

// link draws a condition that joins two items.
func (d *drafter) link(a, b string) expr {
	if d.keepsToKey() && d.oneIn(2) { // the others often do too
		return compare(field{a, colK}, "=", field{b, colK})
	}
	if d.oneIn(2) {
		a, b = b, a
	}
	switch of := d.domain(); d.IntN(12) {
	case 0, 1:
		return compare(of.subject(a), "=", of.subject(b))
	case 2, 3:
		return compare(of.subject(a), d.comparison(), of.subject(b))
	case 4:
		c := pick(d.generator, colI, colD)
		return between(field{a, c}, field{b, c}, arithmetic(field{b, c}, "+", d.constant(d.key)))
	case 5:
		return compare(field{a, colTS}, d.inequality(), earlier(field{b, colTS}, d.constant(d.duration)))
	case 6:
		return or(d.link(a, b), d.link(a, b))
	case 7:
		return and(d.link(a, b), d.link(a, b))
	}
	return compare(field{a, colK}, "=", field{b, colK})
}
