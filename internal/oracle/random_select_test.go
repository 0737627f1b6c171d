package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// outputs says what a select list must have. A kind is the column whose type an output has.
type outputs struct {
	names    []string
	kinds    []int
	isSingle bool // one row is wanted
}

func (d *drafter) someOutputs() (out outputs) {
	for i := range d.skewed(4) {
		out.names = append(out.names, fmt.Sprint("c", i))
		out.kinds = append(out.kinds, pick(d.generator, colTS, colK, colK, colI, colI, colD, colD, colD, colS, colF))
	}
	if d.keepsToKey() {
		out.kinds[0] = colK
	}
	return out
}

// sourceOutputs are the columns of every source, so that a query with them can stand wherever a source can.
func sourceOutputs() outputs {
	kinds := []int{colTS, colK, colI, colD, colS, colF}
	return outputs{names: columnNames(kinds), kinds: kinds}
}

func (d *drafter) selection(out outputs, isDriven bool) *selection {
	defer func(own []*scan) { d.own = own }(d.own)
	s := &selection{names: out.names}
	d.own = nil
	items := d.items(isDriven)
	var where []expr
	if s.from, where = d.joins(items); isDriven {
		s.driver = d.driver
	}
	if d.own = items; d.depth == 0 && d.rest != 0 {
		d.Rand, d.rest = rand.New(rand.NewPCG(d.rest, 2)), 0
	}
	if len(d.outer) > 0 && !d.oneIn(8) {
		where = append(where, d.correlation())
	}
	if d.isRich && d.oneIn(2) || !d.isRich && !d.oneIn(pick(d.generator, len(items), 1+8/len(items))+1) {
		where = append(where, d.condition(aliases(items), d.skewed(3-d.depth/2)-rank(d.isRich)))
	}
	if d.keepsToKey() && d.oneIn(4) {
		where = append(where, compare(field{pick(d.generator, items...).alias, colK}, "=", d.constant(d.key)))
	}
	if len(where) > 0 {
		s.where = and(where...)
	}
	// Beside tables alone, an aggregate would sum up the whole stream.
	maySum := !isDriven || slices.ContainsFunc(items, func(item *scan) bool {
		return item != s.driver && (item.source == nil || !item.source.isTable)
	})
	d.finish(s, out, maySum)
	return s
}

func (d *drafter) correlation() expr {
	own, outer := pick(d.generator, d.own...).alias, pick(d.generator, d.outer...).alias
	switch {
	case d.isLong():
		return d.narrowLink(own, outer)
	case d.oneIn(6):
		return d.test(outer, own)
	}
	return d.link(own, outer)
}

// finish draws the select list of a selection, and what follows its WHERE.
func (d *drafter) finish(s *selection, out outputs, maySum bool) {
	output := func(kind int) expr { return d.typed(pick(d.generator, d.own...).alias, kind) }
	if s.isGrouped = maySum && (d.sometimes(2) || out.isSingle && d.oneIn(2)); s.isGrouped {
		g := d.grouping(s, out.isSingle)
		output = g.output
		defer g.having()
	}
	for _, kind := range out.kinds {
		if kind == colTS && d.bounds != nil && !d.oneIn(3) {
			s.list = append(s.list, pick(d.generator, d.bounds...))
		} else {
			s.list = append(s.list, output(kind))
		}
	}
	if !d.isRich && len(d.numbers) > 0 && d.oneIn(6) {
		s.list, s.names = append(s.list, pick(d.generator, d.numbers...)), append(s.names, "given")
	}
	s.isDistinct = maySum && d.sometimes(7)
	if out.isSingle && !s.isGrouped {
		s.limit = literal{int64(1)}
	} else if maySum && d.sometimes(5) {
		s.limit = d.constant(func() value { return pick[int64](d.generator, 0, 1, 1, 2, 2, 3, 5) })
	}
	for n := d.IntN(3); n > 0 && s.limit != nil; n-- {
		c := d.IntN(len(s.list))
		by := expr(shorthand{s.list[c], s.names[c]})
		if !s.isDistinct && d.oneIn(2) {
			by = output(pick(d.generator, colTS, colI, colD, colS))
		}
		s.order = append(s.order, sorting{by, d.oneIn(2), d.oneIn(3)})
	}
}

// bars draws the body of an RSTREAM over one SLIDE window, which may be written as OVER TIME.
func (d *drafter) bars(out outputs) *selection {
	item, slide := d.item(place{isDriver: true}), d.length(d.slide)
	w := &window{slide: slide, span: pick(d.generator, slide, d.length(d.seconds(6)))}
	s := &selection{names: out.names, from: item}
	item.window, item.delay, d.own, d.isFlat = w, nil, []*scan{item}, true
	if d.oneIn(2) {
		s.where = d.condition(aliases(d.own), 1)
	}
	// With a SLIDE in a subquery as well, nothing says which is meant.
	hasOneSlide := item.query == nil || item.isNamed() || len(slides(item.query.scans)) == 0
	if hasOneSlide && d.oneIn(2) && (d.depth > 0 || len(d.with) == 0) {
		recent := *item
		recent.window, w.span, w.isImplied = &window{span: slide, slide: slide}, slide, true
		s.period = &period{"OVER TIME", slide, &recent}
		if d.oneIn(3) {
			s.period = &period{"OVER EVERY TIME", slide, nil}
		} else if d.oneIn(2) && !d.isLong() {
			s.period.words, w.span = "TRIGGER OVER TIME", nil
		}
		d.scans = append(d.scans, &recent)
	}
	if hasOneSlide && w.span != nil {
		d.bounds = []expr{shorthand{now{}, "window_end()"}, shorthand{earlier(now{}, w.span), "window_start()"}}
	}
	d.finish(s, out, true)
	return s
}

// typed draws an expression over one item, with the type of a column.
func (d *drafter) typed(alias string, kind int) expr {
	x, k := field{alias, kind}, field{alias, colK}
	switch {
	case d.mayNest() && d.sometimes(25):
		return scalar(d.nested(alias, kind, true))
	case d.mayLookBack(alias) && d.sometimes(20):
		return d.previous(alias, kind)
	case kind == colK && d.keepsToKey(), !d.oneIn(4):
		return x
	}
	switch kind {
	case colTS:
		if d.mayUseNow {
			return now{}
		}
	case colK:
		return pick(d.generator, arithmetic(k, "%", literal{int64(2)}), coalesce(k, literal{int64(1)}))
	case colI:
		return pick(d.generator, arithmetic(x, pick(d.generator, "+", "*"), k), length(field{alias, colS}))
	case colD:
		return arithmetic(x, pick(d.generator, "+", "*", "/"), pick[expr](d.generator, k, d.constant(d.number)))
	case colS:
		return d.textOf(alias)
	case colF:
		return d.test(alias, alias)
	}
	return x
}

func (d *drafter) mayLookBack(alias string) bool {
	s := d.byAlias[alias]
	return !d.isFlat && slices.Contains(d.own, s) && s.isStream() && (s.window == nil || !s.window.isStored)
}

func (d *drafter) previous(alias string, kind int) expr {
	e := previous{item: d.byAlias[alias], x: field{alias, kind}}
	for range d.IntN(3) {
		e.by = append(e.by, field{alias, pick(d.generator, colK, colK, colS, colF)})
	}
	if d.keepsToKey() {
		e.by = append(e.by, field{alias, colK})
	}
	if d.oneIn(3) {
		e.within = d.length(d.duration)
	}
	d.lookBacks = append(d.lookBacks, e)
	return e
}

// flatten rules out subqueries and previous, until the function that it returns is called.
func (d *drafter) flatten() (restore func()) {
	saved := d.scope
	d.isFlat = true
	return func() { d.scope = saved }
}

// subqueryTest draws a condition on an item that has a subquery.
func (d *drafter) subqueryTest(alias string) expr {
	kind := pick(d.generator, colK, colK, colI, colD, colS)
	x := field{alias, kind}
	if kind == colI && d.oneIn(2) {
		kind = colD
	}
	switch d.IntN(3) {
	case 0:
		e := exists(d.nested(alias, kind, false))
		return pick(d.generator, e, not(e))
	case 1:
		return d.perhapsNot(among(x, d.nested(alias, kind, false)), "IN", "NOT IN")
	}
	return compare(x, d.comparison(), scalar(d.nested(alias, kind, true)))
}
