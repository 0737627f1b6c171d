package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A sketch has one seed for a query's FROM, and one for the rest of its text.
// Queries that have the first in common share their windows and probes, and with both they are twins.
type sketch struct {
	from, rest uint64
	isTemplate bool
}

// query draws a query over some of the sources.
func (g *generator) query(name string, s sketch, sc *scenario) *query {
	d := &drafter{generator: &generator{rand.New(rand.NewPCG(s.from, 1)), g.scale}, isTemplate: s.isTemplate}
	q := &query{name: name}
	isDriven := d.IntN(5) < 2
	if !isDriven {
		q.operator = pick(d.generator, "", "", istream, istream, dstream, rstream)
	}
	d.mayUseNow = isDriven || q.operator == rstream
	items := d.items(sc, isDriven, q.operator)
	body := &selection{}
	var where []expr
	body.from, where = d.joins(items, isDriven)

	d.Rand = rand.New(rand.NewPCG(s.rest, 2))
	if !d.oneIn(pick(d.generator, len(items), 1+8/len(items)) + 1) {
		where = append(where, d.condition(aliases(items), d.skewed(3)))
	}
	if len(where) > 0 {
		body.where = and(where...)
	}
	for range d.skewed(4) {
		body.list = append(body.list, d.output(pick(d.generator, items...).alias))
	}
	q.body, q.params = body, d.params
	return q
}

func aliases(items []*scan) (names []string) {
	for _, s := range items {
		names = append(names, s.alias)
	}
	return names
}

// items draws the items of a FROM. The more there are, the smaller their windows, to keep the join in bounds.
func (d *drafter) items(sc *scenario, isDriven bool, op operator) []*scan {
	items := make([]*scan, pick(d.generator, d.scale.items...))
	driver, pool := -1, d.pool(sc)
	if isDriven {
		driver = pick(d.generator, 0, 0, d.IntN(len(items)))
	}
	size := d.window
	if len(items) > 2 || op == rstream {
		size = min(size, 4)
	}
	mayGrow := size == d.window && (!d.isLong() || len(items) == 1)
	isPlain := isDriven && d.oneIn(4)
	for i := range items {
		s := &scan{alias: fmt.Sprint("x", i)}
		switch {
		case i != driver && isPlain:
			s.source = pick(d.generator, only(pool, func(s *source) bool { return s.isTable && !s.isTimed })...)
		case i == driver || d.oneIn(2):
			s.source = pick(d.generator, only(pool, func(s *source) bool { return !s.isTable })...)
		default:
			s.source = pick(d.generator, pool...)
		}
		if items[i] = s; !s.source.isTable && i != driver {
			s.window = d.someWindow(size, mayGrow)
		}
	}
	// A stream with no window is unbounded too, unless it would drive the query.
	unbounded := only(items, func(s *scan) bool { return s.window != nil && !s.window.isBounded() })
	if !isDriven && (op != "" || len(unbounded) > 1) && d.oneIn(2) {
		for _, s := range unbounded {
			s.window = nil
		}
	}
	return items
}

// pool returns the sources that one query may combine. A replay reckons event time and arrival time apart.
func (d *drafter) pool(sc *scenario) []*source {
	isTimed := sc.sources[d.IntN(streamCount)].isTimed
	return only(sc.sources, func(s *source) bool { return !sc.isReplay || s.isTimed == isTimed || s.isTable && !s.isTimed })
}

func only[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(x T) bool { return !keep(x) })
}

func (d *drafter) someWindow(size int, mayGrow bool) *window {
	// A parameter has few values, so that instances meet.
	least := min(d.minWindow, size/2+1)
	lengths := []int{least + d.IntN(size-least+1), least + d.IntN(size-least+1), d.IntN(size + 1)}
	count := func() value { return int64(pick(d.generator, lengths...)) }
	seconds := func() value { return time.Duration(pick(d.generator, lengths...)) * time.Second }
	limit := func(draw func() value) expr {
		if d.oneIn(2) {
			return literal{draw()}
		}
		return d.constant(draw)
	}
	partition := pick(d.generator, []int{colK}, []int{colK}, []int{colF}, []int{colS}, []int{colK, colF})
	few := func() value { return int64(d.skewed(min(size/2, 3))) }
	switch n := d.IntN(12); {
	case n == 0 && mayGrow:
		return &window{}
	case n == 1:
		return &window{isNow: true}
	case n <= 3:
		return &window{partition: partition, rows: limit(few)}
	case n == 4:
		return &window{partition: partition, rows: limit(few), span: limit(seconds)}
	case n <= 7:
		return &window{rows: limit(count)}
	}
	return &window{span: limit(seconds)}
}

// joins joins some items from left to right, and returns the conditions that it leaves to WHERE.
func (d *drafter) joins(items []*scan, isDriven bool) (joined from, where []expr) {
	joined = items[0]
	inWhere := len(items) <= 3 && !d.isLong() && d.oneIn(4)
	unjoined := pick(d.generator, comma, crossJoin)
	for i := 1; i < len(items); i++ {
		if inWhere && d.oneIn(6) {
			joined = &join{kind: unjoined, left: joined, right: items[i]}
			continue
		}
		other := pick(d.generator, items[:i]...).alias
		var terms []expr
		if d.isLong() {
			terms = append(terms, d.narrowLink(items[i].alias, other))
		}
		if !d.isLong() || d.oneIn(3) {
			terms = append(terms, d.link(items[i].alias, other))
		}
		if d.oneIn(4) {
			terms = append(terms, d.test(items[i].alias, other))
		}
		if d.oneIn(5) {
			terms = append(terms, d.link(items[i].alias, pick(d.generator, items[:i]...).alias))
		}
		j := &join{kind: innerJoin, left: joined, right: items[i], on: and(terms...)}
		switch {
		case inWhere:
			j.kind, j.on, where = unjoined, nil, append(where, terms...)
		case isDriven && slices.ContainsFunc(items[:i], (*scan).isBare) && d.oneIn(2):
			j.kind = leftJoin
		}
		joined = j
	}
	return joined, where
}

// narrowLink draws a condition that few pairs meet: an equality, or a band, which a probe searches by order.
func (d *drafter) narrowLink(a, b string) expr {
	x, y := field{a, colK}, field{b, colK}
	if d.oneIn(3) {
		return compare(x, "=", y)
	}
	return and(compare(x, pick(d.generator, ">", ">="), y), compare(x, "<=", arithmetic(y, "+", literal{int64(1)})))
}
