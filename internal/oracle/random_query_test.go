package oracle

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
)

// A sketch has one seed for a query's first FROM, and one for the rest of its text.
// Queries that have the first in common share their windows and probes, and with both they are twins.
type sketch struct {
	from, rest uint64
	isTemplate bool
}

// A drafter draws one query.
type drafter struct {
	*generator
	sketch
	scope
	isRich bool // it uses more than filters, windows and joins

	// What it may read.
	pool   []*source
	stored []*stored
	named  []*query

	// What it has drawn.
	params    []paramSpec
	numbers   []expr // the parameters that are compared with numbers
	scans     []*scan
	byAlias   map[string]*scan
	with      []binding
	lookBacks []previous
}

// A scope is what depends on the part of the query that is being drawn.
type scope struct {
	depth      int
	mayUseNow  bool
	isRepeated bool // under RSTREAM
	isFlat     bool // where no subquery and no previous may stand
	driver     *scan
	bounds     []expr  // window_start() and window_end(), where they have a meaning
	own, outer []*scan // the items of this FROM, and of those around it
}

// sometimes is true one time in n for a rich query, and never for another.
func (d *drafter) sometimes(n int) bool { return d.isRich && d.oneIn(n) }

// mayNest bounds the work of the model, which multiplies with every level.
func (d *drafter) mayNest() bool { return !d.isFlat && d.depth < 2 && len(d.byAlias) < 6 }

// enter starts a subquery, and returns the function that ends it.
func (d *drafter) enter() (leave func()) {
	saved := d.scope
	d.depth++
	return func() { d.scope = saved }
}

// query draws a query over some of the sources, windows and queries that there are.
func (g *generator) query(name string, s sketch, sc *scenario, live []*query) *query {
	d := &drafter{generator: &generator{rand.New(rand.NewPCG(s.from, 1)), g.scale}, sketch: s, byAlias: map[string]*scan{}}
	d.isRich = d.IntN(100) < d.rich
	// A replay reckons event time and arrival time apart.
	isTimed := sc.sources[d.IntN(streamCount)].isTimed
	suits := func(s *source) bool { return !sc.isReplay || s.isTimed == isTimed || s.isTable && !s.isTimed }
	d.pool, d.stored = only(sc.sources, suits), only(sc.stored, func(w *stored) bool { return suits(w.source) })
	d.named = only(live, func(q *query) bool { return q.isReadable && suits(q.streams()[0]) })

	out, isReadable := d.someOutputs(), !s.isTemplate && d.sometimes(3)
	if isReadable {
		out = sourceOutputs()
	}
	q := d.whole(out, d.IntN(5) < 2, pick(d.generator, "", "", istream, istream, dstream, rstream))
	q.name, q.with, q.lookBacks = name, d.with, d.lookBacks
	if s, isSelection := q.body.(*selection); isSelection && len(q.scans) == 2 && s.lookup() != nil {
		s.isStreamSQL = !d.oneIn(4)
	}
	q.isReadable = isReadable && len(q.streams()) > 0 && len(q.feeds()) <= 3
	switch {
	case q.isStream() && d.sometimes(6):
		q.throttle = d.hold(out)
	case !q.isStream() && d.sometimes(3):
		q.alert = d.hold(out)
	}
	q.isOnce = !isReadable && d.sometimes(12)
	used := regexp.MustCompile(`:p\d+`).FindAllString(q.rule(), -1)
	q.params = only(d.params, func(p paramSpec) bool { return slices.Contains(used, p.name.String()) })
	if len(q.params) > 0 && d.sometimes(5) {
		q.params = append(q.params, paramSpec{name: expires})
	}
	if len(q.params) == 0 && q.alert == nil && q.throttle == nil && !q.isOnce && d.oneIn(2) {
		if q.statement = selectInto; sc.isReplay && d.oneIn(2) { // in the service a view starts from history
			q.statement = createView
		}
	}
	return q
}

func (d *drafter) hold(out outputs) *hold {
	h := &hold{period: d.length(d.duration), by: d.Perm(len(out.names))}
	h.by = h.by[:d.IntN(min(len(h.by), maxKeys)+1)]
	if c := slices.Index(out.kinds, colK); c >= 0 && d.keepsToKey() {
		h.by = []int{c}
	}
	for _, c := range h.by {
		h.names = append(h.names, out.names[c])
	}
	return h
}

// whole draws a query that is a stream or a relation in its own right. The operator is for one that is not driven.
func (d *drafter) whole(out outputs, isDriven bool, op operator) *query {
	q, before := &query{}, len(d.scans)
	if !isDriven {
		q.operator = op
	}
	d.scope = scope{depth: d.depth, mayUseNow: isDriven || op == rstream, isRepeated: q.operator == rstream}
	switch {
	case isDriven:
		q.arms = []*selection{d.selection(out, true)}
		for q.body = q.arms[0]; len(q.arms) < 3 && d.sometimes(6); {
			d.driver = nil
			q.arms = append(q.arms, d.selection(out, true))
			q.body = &setOperation{unionAll, q.body, q.arms[len(q.arms)-1]}
		}
	case q.operator == rstream && d.sometimes(2):
		q.body = d.bars(out)
	default:
		q.body = d.relation(out)
	}
	q.scans = slices.Clone(d.scans[before:])
	if q.operator != "" && d.oneIn(2) {
		d.undress(q.body)
	}
	return q
}

// undress takes away an unbounded window that goes without saying, and may put a delay in its place.
func (d *drafter) undress(body relation) {
	if s, isSelection := body.(*selection); isSelection {
		for _, item := range itemsOf(s.from) {
			if w := item.window; w != nil && !w.isBounded() && w.slide == nil && !w.isImplied {
				if item.window = nil; d.sometimes(2) {
					item.delay = d.length(d.duration)
				}
			}
		}
	}
}

func itemsOf(f from) []*scan {
	if j, isJoin := f.(*join); isJoin {
		return append(itemsOf(j.left), itemsOf(j.right)...)
	}
	return []*scan{f.(*scan)}
}

func (d *drafter) relation(out outputs) relation {
	if len(d.byAlias) > 4 || !d.sometimes(7) {
		return d.selection(out, false)
	}
	defer d.enter()()
	return &setOperation{pick(d.generator, unionAll, union, except, intersect), d.relation(out), d.relation(out)}
}

// derived draws a subquery for a FROM. If it has a name, that is from a WITH.
func (d *drafter) derived(isStream bool) (q *query, name string) {
	if known := only(d.with, func(b binding) bool { return b.query.isStream() || !isStream }); len(known) > 0 && d.oneIn(2) {
		b := pick(d.generator, known...)
		d.scans = append(d.scans, b.query.scans...)
		return b.query, b.name
	}
	defer d.enter()()
	isShared := d.oneIn(3)
	if isStream || d.oneIn(2) {
		q = d.whole(sourceOutputs(), d.oneIn(2), pick(d.generator, istream, dstream, rstream, rstream))
	} else {
		before := len(d.scans)
		d.driver, d.own, d.mayUseNow = nil, nil, d.mayUseNow && d.isRepeated && !isShared
		if isShared || !d.oneIn(3) {
			d.outer = nil
		}
		q = &query{body: d.relation(sourceOutputs())}
		q.scans = slices.Clone(d.scans[before:])
	}
	if isShared {
		name = fmt.Sprint("v", len(d.with))
		d.with = append(d.with, binding{name, q})
	}
	return q, name
}

// nested draws a subquery for an expression over an item.
func (d *drafter) nested(alias string, kind int, isScalar bool) relation {
	defer d.enter()()
	d.outer = append(slices.Clip(d.outer), d.byAlias[alias])
	if d.oneIn(4) {
		d.outer = nil
	}
	out := outputs{names: []string{"c0"}, kinds: []int{kind}, isSingle: isScalar && !d.oneIn(6)}
	return d.relation(out)
}

func aliases(items []*scan) (names []string) {
	for _, s := range items {
		names = append(names, s.alias)
	}
	return names
}

func only[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(x T) bool { return !keep(x) })
}
