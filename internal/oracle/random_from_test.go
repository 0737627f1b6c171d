package oracle

import (
	"fmt"
	"slices"
	"time"
)

// A place is what a FROM item must be.
type place struct {
	isDriver bool
	isTable  bool // an untimed one
	size     int  // of its window
	mayGrow  bool
}

// items draws the items of a FROM. The more there are, the smaller their windows, to keep the join in bounds.
func (d *drafter) items(isDriven bool) []*scan {
	items := make([]*scan, pick(d.generator, d.scale.items...))
	if d.depth > 0 {
		items = items[:min(len(items), pick(d.generator, 1, 1, 2))]
	}
	p := place{size: d.window}
	if len(items) > 2 || d.isRepeated || d.isLong() && d.depth > 0 {
		p.size = min(p.size, 4)
	}
	p.mayGrow = p.size == d.window && (!d.isLong() || len(items) == 1 && !d.isRich)
	if isDriven {
		d.driver = d.item(place{isDriver: true})
		items[pick(d.generator, 0, 0, d.IntN(len(items)))], p.isTable = d.driver, d.oneIn(5)
	}
	for i := range items {
		if items[i] == nil {
			items[i] = d.item(p)
		}
	}
	return items
}

func (d *drafter) item(p place) *scan {
	s := &scan{alias: fmt.Sprint("x", len(d.byAlias))}
	d.byAlias[s.alias] = s
	isStream := func(s *source) bool { return !s.isTable }
	switch named := only(d.named, func(q *query) bool { return q.isStream() || !p.isDriver }); {
	case p.isTable:
		s.source = pick(d.generator, only(d.pool, func(s *source) bool { return s.isTable && !s.isTimed })...)
	case !p.isDriver && d.mayPrecede() && d.sometimes(5):
		s.source, s.query, s.name = d.driver.source, d.driver.query, d.driver.name
		s.window = &window{span: d.length(d.seconds(p.size)), isPreceding: true}
	case !p.isDriver && len(d.stored) > 0 && d.sometimes(10-7*rank(d.driver != nil && d.depth == 0)):
		w := pick(d.generator, d.stored...)
		s.source, s.name, s.window = w.source, w.name, w.window
	case len(named) > 0 && d.sometimes(4):
		s.query = pick(d.generator, named...)
		s.name = s.query.name
	case d.mayNest() && d.sometimes(5):
		s.query, s.name = d.derived(p.isDriver)
	case p.isDriver || d.oneIn(2):
		s.source = pick(d.generator, only(d.pool, isStream)...)
	default:
		s.source = pick(d.generator, d.pool...)
	}
	if s.source != nil && s.name == "" {
		s.name = s.source.name
	}
	if p.isDriver && d.sometimes(6) {
		s.delay = d.length(d.duration)
	} else if !p.isDriver && s.isBare() {
		s.window = d.someWindow(p.size, p.mayGrow)
	}
	d.scans = append(d.scans, s)
	return s
}

func (d *drafter) mayPrecede() bool {
	return d.driver != nil && d.driver.delay == nil && (d.driver.source != nil || d.driver.isNamed())
}

// length returns a limit of a window, or the like.
func (d *drafter) length(draw func() value) expr {
	if d.oneIn(2) {
		return literal{draw()}
	}
	return d.constant(draw)
}

// count draws from few lengths, so that instances meet.
func (d *drafter) count(size int) func() value {
	least := min(d.minWindow, size/2+1)
	lengths := []int{least + d.IntN(size-least+1), least + d.IntN(size-least+1), d.IntN(size + 1)}
	return func() value { return int64(pick(d.generator, lengths...)) }
}

func (d *drafter) seconds(size int) func() value {
	count := d.count(size)
	return func() value { return time.Duration(count().(int64) * int64(second)) }
}

func (d *drafter) slide() value { return time.Duration(pick(d.generator, 1, 2, 2, 3, 4)) * time.Second }

func (d *drafter) someWindow(size int, mayGrow bool) *window {
	partition := pick(d.generator, []int{colK}, []int{colK}, []int{colF}, []int{colS}, []int{colK, colF})
	few := func() value { return int64(d.skewed(min(size/2, 3))) }
	keepsToKey := d.keepsToKey()
	if keepsToKey {
		partition = pick(d.generator, []int{colK}, []int{colK, colF})
	}
	switch n := d.IntN(12); {
	case d.sometimes(7):
		w := &window{slide: d.length(d.slide)}
		if !mayGrow || !d.oneIn(5) {
			w.span = d.length(d.seconds(size))
		}
		return w
	case d.sometimes(10):
		w := &window{partition: pick(d.generator, nil, partition), on: colTS}
		if !d.isLong() {
			w.on = pick(d.generator, colTS, colK, colI, colD)
		}
		if w.on == colTS {
			w.reach = d.length(d.seconds(size))
		} else {
			w.reach = d.length(func() value { return pick(d.generator, 0, 0.5, 1, 2, 2.5) })
		}
		return w
	case n == 0 && mayGrow:
		return &window{}
	case n == 1:
		return &window{isNow: true}
	case n <= 3:
		return &window{partition: partition, rows: d.length(few)}
	case n == 4:
		return &window{partition: partition, rows: d.length(few), span: d.length(d.seconds(size))}
	case n <= 7 && !keepsToKey:
		return &window{rows: d.length(d.count(size))}
	}
	return &window{span: d.length(d.seconds(size))}
}

// joins joins some items from left to right, and returns the conditions that it leaves to WHERE.
func (d *drafter) joins(items []*scan) (joined from, where []expr) {
	joined = items[0]
	inWhere := len(items) <= 3 && !d.isLong() && d.oneIn(4)
	unjoined := pick(d.generator, comma, crossJoin)
	for i := 1; i < len(items); i++ {
		if inWhere && d.oneIn(6) {
			joined = &join{kind: unjoined, left: joined, right: items[i]}
			continue
		}
		other, kind := pick(d.generator, items[:i]...).alias, d.joinKind(items, i)
		driver := d.driver
		if slices.Index(items, driver) > i {
			d.driver = nil // so that no subquery has PRECEDING
		}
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
		j := &join{kind: kind, left: joined, right: items[i], on: and(terms...)}
		if d.driver = driver; inWhere {
			j.kind, j.on, where = unjoined, nil, append(where, terms...)
		}
		joined = j
	}
	return joined, where
}

// joinKind draws the join of one item to those before it. It never pads the driver.
// Nor does it put a PRECEDING window, which depends on the driver, in an outer join that comes before that.
func (d *drafter) joinKind(items []*scan, item int) joinKind {
	precedes := func(s *scan) bool { return s.window != nil && s.window.isPreceding }
	switch driver := slices.Index(items, d.driver); {
	case driver >= 0 && driver < item:
		return pick(d.generator, innerJoin, leftJoin)
	case !d.sometimes(2), driver > item && slices.ContainsFunc(items[:item+1], precedes):
		return innerJoin
	case driver == item:
		return rightJoin
	}
	return pick(d.generator, leftJoin, rightJoin, fullJoin)
}

// narrowLink draws a condition that few pairs meet: an equality, or a band, which a probe searches by order.
func (d *drafter) narrowLink(a, b string) expr {
	x, y := field{a, colK}, field{b, colK}
	if d.oneIn(3) {
		return compare(x, "=", y)
	}
	return and(compare(x, pick(d.generator, ">", ">="), y), compare(x, "<=", arithmetic(y, "+", literal{int64(1)})))
}
