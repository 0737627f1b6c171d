package oracle

// A grouper draws what may be said of a group.
type grouper struct {
	*drafter
	selection    *selection
	kinds        []int // of the keys
	hasAggregate bool
}

func (d *drafter) grouping(s *selection, isSingle bool) *grouper {
	defer d.flatten()()
	g := &grouper{drafter: d, selection: s}
	for n := pick(d.generator, 0, 0, 1, 1, 1, maxKeys); n > 0 && !isSingle && (s.driver == nil || d.oneIn(2)); n-- {
		kind := pick(d.generator, colK, colK, colK, colS, colF, colD, colI, colTS)
		s.keys, g.kinds = append(s.keys, d.typed(pick(d.generator, d.own...).alias, kind)), append(g.kinds, kind)
	}
	if len(s.keys) < maxKeys && !isSingle && d.keepsToKey() && !d.oneIn(4) {
		s.keys, g.kinds = append(s.keys, field{pick(d.generator, d.own...).alias, colK}), append(g.kinds, colK)
	}
	return g
}

// output draws a key, a column of the driving row or an aggregate.
func (g *grouper) output(kind int) expr {
	for i, key := range g.selection.keys {
		if g.kinds[i] == kind && !g.oneIn(4) {
			return key
		}
	}
	if driver := g.selection.driver; driver != nil && g.oneIn(3) {
		return g.typed(driver.alias, kind)
	}
	return g.aggregate(kind)
}

func (g *grouper) aggregate(kind int) expr {
	item := pick(g.generator, g.own...)
	if item == g.selection.driver {
		item = pick(g.generator, g.own...)
	}
	// An aggregate may not read the outer queries alone, as it might by way of a subquery.
	defer func(saved scope) { g.scope = saved }(g.scope)
	g.hasAggregate, g.outer, g.driver = true, nil, g.selection.driver
	a := aggregate{name: pick(g.generator, "min", "max"), isDistinct: g.oneIn(6)}
	switch {
	case item.isStream() && g.oneIn(5):
		a.name, a.arg, a.isDistinct = pick(g.generator, "first", "last"), field{item.alias, kind}, false
	case kind == colK && !g.oneIn(4):
		if a.name = "count"; a.isDistinct || g.oneIn(2) {
			a.arg = g.typed(item.alias, g.IntN(len(columns)))
		}
	case kind == colI && !g.oneIn(4):
		a.name, a.arg = "sum", g.typed(item.alias, kind)
	case kind == colD && !g.oneIn(6):
		a.name = pick(g.generator, "sum", "sum", "avg", "avg", "median", "percentile", "variance", "stddev")
		if a.name != "sum" {
			kind = pick(g.generator, colI, colD)
		}
		if a.arg = g.typed(item.alias, kind); a.name == "percentile" {
			a.fraction = g.constant(func() value { return pick(g.generator, 0, 0.25, 0.5, 0.9, 1) })
		}
	default:
		a.arg = g.typed(item.alias, kind)
	}
	if g.oneIn(6) {
		a.filter = g.test(pick(g.generator, g.own...).alias, item.alias)
	}
	return a
}

// having draws a HAVING, which it must if nothing else shows that the selection is grouped.
func (g *grouper) having() {
	var terms []expr
	for len(terms) == 0 && !g.hasAggregate && len(g.selection.keys) == 0 || len(terms) < 2 && g.oneIn(3) {
		kind := pick(g.generator, colK, colK, colI, colD)
		var level expr
		switch driver := g.selection.driver; {
		case driver != nil && g.oneIn(2):
			level = field{driver.alias, kind}
		case g.mayNest() && g.oneIn(6):
			level = g.levelBySubquery(kind)
		case g.oneIn(6):
			level = g.output(kind)
		default:
			level = g.numberConstant()
		}
		terms = append(terms, compare(g.aggregate(kind), g.comparison(), level))
	}
	if len(terms) > 0 {
		g.selection.having = pick(g.generator, and, or)(terms...)
	}
}

// levelBySubquery draws a scalar subquery that reads none of the group's rows, but perhaps its key.
func (g *grouper) levelBySubquery(kind int) expr {
	defer g.enter()()
	s := g.drafter.selection(outputs{names: []string{"c0"}, kinds: []int{kind}, isSingle: true}, false)
	for i, key := range g.selection.keys {
		if _, isField := key.(field); isField && s.where == nil {
			s.where = compare(field{itemsOf(s.from)[0].alias, g.kinds[i]}, "=", key)
		}
	}
	return scalar(s)
}
