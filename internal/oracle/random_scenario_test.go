package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/eddyq/eddyq/eddy"
)

// streamCount is the number of a scenario's first sources that are streams.
const streamCount = 3

// An author writes the steps of one scenario.
type author struct {
	*generator
	*scenario
	now      instant
	greatest instant // of all timestamps of streams
	latest   map[*source]instant
	tables   map[*source][]row // rows that may still be there
	sketches []sketch
	live     []*query
	ids      map[*query][]instance
	serial   int
	hasBegun bool // whether the first queries have been defined
}

func randomScenario(seed uint64, size scale, isReplay bool) *scenario {
	g := &generator{rand.New(rand.NewPCG(seed, 0)), size}
	sc := &scenario{isReplay: isReplay, until: never, sources: g.sources(), settings: settings{
		policy: pick(g, eddy.Adaptive, eddy.Lottery, eddy.Static, eddy.Random),
		batch:  g.skewed(2048), cut: g.skewed(2 * size.run), seed: seed,
	}}
	if size.rich > 0 {
		sc.stored = []*stored{g.storedWindow("m1", sc), g.storedWindow("m2", sc)}
		sc.stored[0].onDisk, sc.stored[1].onDisk = seed&1 != 0, seed&2 != 0
	}
	a := &author{
		generator: g, scenario: sc, now: start, greatest: dawn,
		latest: map[*source]instant{}, tables: map[*source][]row{}, ids: map[*query][]instance{},
	}
	a.write()
	return sc.with(sc.steps)
}

func (g *generator) sources() []*source {
	var sources []*source
	for _, name := range []string{"a", "b", "c"}[:streamCount] {
		s := &source{name: name, isTimed: !g.oneIn(4)}
		if s.isTimed {
			s.lateness = pick[instant](g, 0, 0, 1, 3) * second
		}
		sources = append(sources, s)
	}
	key := func() []int { return pick(g, []int{colK}, []int{colK}, []int{colS}, []int{colK, colF}) }
	return append(sources,
		&source{name: "keyed", isTable: true, key: key()},
		&source{name: "bag", isTable: true},
		&source{name: "timed", isTable: true, isTimed: true, key: pick(g, key(), key(), key(), nil)})
}

func (g *generator) storedWindow(name string, sc *scenario) *stored {
	d := &drafter{generator: g, isRich: true}
	w := &stored{name: name, source: sc.sources[g.IntN(streamCount)], window: d.someWindow(min(g.window, 12), !g.isLong())}
	w.window.isImplied, w.window.isStored = true, true
	w.isStatement = g.oneIn(2)
	for _, i := range g.Perm(5)[:g.IntN(3)] {
		key := []string{"k", "i", "k, i", "s, d", "k, ts"}[i]
		w.indexes = append(w.indexes, index{pick(g, "hash", "btree"), key})
	}
	return w
}

// write lays out the steps. A replay has all its queries and its untimed tables from the start.
func (a *author) write() {
	for _, s := range a.scenario.sources {
		for n := a.IntN(7); n > 0 && s.isTable; n-- {
			a.change(s)
		}
	}
	for range a.queries {
		a.define(a.newName("q"))
	}
	a.hasBegun = true
	quiet, quietFrom := pick(a.generator, a.scenario.sources...), a.IntN(3*a.rows)
	busy := a.scenario.sources[(a.seed+2)%uint64(len(a.scenario.sources))] // each in turn, so that tables evict too
	for written := 0; written < a.rows; {
		s, n := a.scenario.sources[a.IntN(pick(a.generator, streamCount, len(a.scenario.sources)))], a.skewed(a.run)
		if a.oneIn(6) {
			s = busy
		}
		if s == quiet && written > quietFrom || a.isReplay && s.isTable && !s.isTimed {
			continue
		}
		a.passTime()
		for range n {
			if written++; s.isTable {
				a.change(s)
			} else {
				a.arrive(s)
			}
			for !a.isReplay && a.IntN(a.rows+a.churn) < a.churn {
				a.register()
			}
			if !a.isReplay && a.IntN(a.rows) < 12 {
				a.interject()
			}
		}
	}
	if a.passTime(); a.isReplay && a.oneIn(4) {
		a.until = start + instant(a.IntN(int((a.now-start)/second)+8))*second
	}
}

func (a *author) add(s step) { a.steps = append(a.steps, s) }

func (a *author) passTime() {
	if elapsed := pick[instant](a.generator, 0, 0, 1, 1, 1, 2, 4) * second; elapsed > 0 {
		if a.now += elapsed; !a.isReplay {
			a.add(tick(a.now))
		}
	}
}

// arrive gives a stream a row. It may be out of order, late or ahead of the wall clock, or miss a whole second by 1 ns.
func (a *author) arrive(s *source) {
	if a.oneIn(12) {
		a.passTime()
	}
	t := a.now - pick[instant](a.generator, 0, 0, 0, 0, 1, 1, 1, 2, 4, -1, -2)*second
	if a.oneIn(15) {
		t += pick[instant](a.generator, -1, 1)
	}
	a.greatest = max(a.greatest, t)
	a.add(push{source: s, row: a.row(t)})
}

// change inserts or deletes a row of a table. A replay must be given a timed change before any later row of a stream.
func (a *author) change(s *source) {
	t := a.now + instant(a.IntN(6)-3)*second
	p := push{source: s, row: a.row(t), deletes: a.oneIn(12)}
	if held := a.tables[s]; len(held) > 0 && a.IntN(2*a.keys+4) < len(held) {
		i := a.IntN(len(held))
		p.row, p.deletes = slices.Clone(held[i]), len(held) > 2*a.keys || !a.oneIn(4)
		if p.deletes {
			a.tables[s] = slices.Delete(held, i, i+1)
		}
	}
	switch {
	case s.isTimed && a.isReplay:
		a.latest[s] = max(t, a.latest[s], a.greatest-a.greatest%second+second)
		p.row[colTS] = a.latest[s]
	case s.isTimed && !p.deletes && a.oneIn(5):
		p.row[colTS] = nil
	}
	if !p.deletes {
		a.tables[s] = append(a.tables[s], p.row)
	}
	a.add(p)
}

// interject reads a relation, or advances a stream.
func (a *author) interject() {
	relations := only(a.live, func(q *query) bool { return !q.isStream() })
	if s := a.scenario.sources[a.IntN(streamCount)]; s.isTimed && a.oneIn(3) {
		a.add(advance{s, a.now + instant(a.IntN(5)-3)*second - instant(a.IntN(2))})
	} else if len(relations) > 0 {
		a.add(read{pick(a.generator, relations...)})
	}
}

func (a *author) newName(prefix string) string {
	a.serial++
	return fmt.Sprint(prefix, a.serial)
}

// register adds, replaces or removes a query or some instances.
func (a *author) register() {
	if len(a.live) == 0 || a.IntN(len(a.live)+a.queries/2) < a.queries/2 {
		a.define(a.newName("q"))
		return
	}
	i := a.IntN(len(a.live))
	if q := a.live[i]; len(q.params) > 0 && !a.oneIn(6) {
		for range a.skewed(4) {
			a.changeInstances(q)
		}
		return
	}
	if isRead(a.live[i], a.live) {
		return
	}
	name := a.live[i].name
	a.add(drop{a.live[i]})
	if a.live = slices.Delete(a.live, i, i+1); a.oneIn(3) {
		a.define(name)
	}
}

// define adds a query, which often has the FROM of an earlier one, and sometimes all its text.
func (a *author) define(name string) {
	s := sketch{a.Uint64(), a.Uint64(), a.oneIn(2)}
	if len(a.sketches) > 0 && a.oneIn(2) {
		if old := pick(a.generator, a.sketches...); a.oneIn(4) {
			s = old
		} else {
			s.from, s.isTemplate = old.from, old.isTemplate
		}
	}
	// What a later reader gets from an alert or a throttle depends on the readers before it: see isSeenLateBy.
	readable := only(a.live, func(q *query) bool { return !a.hasBegun || !q.hasHold() })
	q := a.query(name, s, a.scenario, readable)
	a.sketches, a.live = append(a.sketches, s), append(a.live, q)
	if a.add(define{q}); len(q.params) > 0 && (a.isReplay || !a.oneIn(4)) {
		a.addInstances(q)
	}
}

func (a *author) addInstances(q *query) {
	most := min(a.instances, 4)
	if a.oneIn(len(q.feeds())*len(q.feeds())) && len(q.feeds()) <= 3 {
		most = a.instances
	}
	var added []instance
	for range a.skewed(most) {
		added = append(added, a.instance(q, a.newName("u")))
	}
	a.ids[q] = append(a.ids[q], added...)
	a.add(put{q, added})
}

func (a *author) changeInstances(q *query) {
	instances := a.ids[q]
	if len(instances) == 0 || a.oneIn(3) {
		a.addInstances(q)
		return
	}
	switch i := a.IntN(len(instances)); a.IntN(8) {
	case 0:
		a.add(put{q, []instance{instances[i]}})
	case 1, 2, 3:
		instances[i] = a.instance(q, instances[i].id)
		a.add(put{q, []instance{instances[i]}})
	case 4:
		for _, in := range instances[i:] {
			a.add(remove{q, in.id})
		}
		a.ids[q] = instances[:i]
	default:
		a.add(remove{q, instances[i].id}) // the id stays, and so may come back
	}
}

func (a *author) instance(q *query, id string) instance {
	in := instance{id, map[param]value{}}
	for _, p := range q.params {
		if p.name == expires {
			in.params[expires] = pick[value](a.generator, nil, a.now+instant(a.IntN(20)-2)*second, a.now+instant(a.IntN(a.rows))*second)
		} else {
			in.params[p.name] = p.draw()
		}
	}
	return in
}
