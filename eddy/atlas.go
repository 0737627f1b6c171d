package eddy

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/stats"
)

// An atlas counts where tuples go, for [Eddy.Picture]. A visit only adds to a few numbers; all the rest waits for the picture.
type atlas struct {
	// The courses with one source and the same modules but for the anchor, the newest last.
	byModules map[string][]*course
	changes   []stats.Change // since the last picture
}

// A course is the flows whose source and modules have the same names, such as the tiers of one index.
type course struct {
	key     string
	source  string
	flows   []*Flow
	stops   []stop    // the anchor, and then the rest by name
	order   []int     // of the stops, in the last picture
	tallies [][]tally // by worker, and then like the stops; nil until the worker needs them
	load    float64   // fading nanoseconds
	isHeir  bool      // whether the tallies hold counts from under another anchor
}

// A stop is what pictures have found about a module of a course.
type stop struct {
	meterKey
	tuples, pairsIn, pairsOut, nanos recent
	inherited                        bool // whether those rest on tuples from under another anchor
}

// A tally is what one worker has brought to one stop since the last picture.
type tally struct {
	traffic
	depths             int // summed over the tuples
	completed, matches int // the tuples that needed no module after this one, and their pairs
	arrivals           []arrival
}

// An arrival counts the tuples that came from one place.
type arrival struct{ from, tuples int }

func (t *traffic) add(more traffic) {
	t.tuplesIn, t.tuplesOut = t.tuplesIn+more.tuplesIn, t.tuplesOut+more.tuplesOut
	t.pairsIn, t.pairsOut, t.cost = t.pairsIn+more.pairsIn, t.pairsOut+more.pairsOut, t.cost+more.cost
}

func (t *tally) arrive(from, tuples int) {
	for i := range t.arrivals {
		if t.arrivals[i].from == from {
			t.arrivals[i].tuples += tuples
			return
		}
	}
	t.arrivals = append(t.arrivals, arrival{from, tuples})
}

// take moves the counts of other here.
func (t *tally) take(other *tally) {
	t.add(other.traffic)
	t.depths, t.completed, t.matches = t.depths+other.depths, t.completed+other.completed, t.matches+other.matches
	for _, a := range other.arrivals {
		t.arrive(a.from, a.tuples)
	}
	other.clear()
}

func (t *tally) clear() { *t = tally{arrivals: t.arrivals[:0]} }

// talliesOf returns a worker's tallies. Only that worker may be running, or none.
func (c *course) talliesOf(worker int) []tally {
	if c.tallies[worker] == nil {
		const room = 4 // few stops are reached from more places, so a change of route seldom allocates
		tallies, arrivals := make([]tally, len(c.stops)), make([]arrival, room*len(c.stops))
		for i := range tallies {
			tallies[i].arrivals = arrivals[room*i:][:0:room]
		}
		c.tallies[worker] = tallies
	}
	return c.tallies[worker]
}

// gather moves all the workers' counts to the first one's tallies of a course with the same stops, and returns those.
func (c *course) gather(into *course) []tally {
	sums := into.talliesOf(0)
	for worker, tallies := range c.tallies {
		for i := 0; i < len(tallies) && (worker > 0 || into != c); i++ {
			sums[i].take(&tallies[i])
		}
	}
	return sums
}

// enter puts a new flow on its course, and gives each of its stations its place there.
func (a *atlas) enter(f *Flow) {
	byName := slices.Clone(f.order)
	slices.SortStableFunc(byName, func(i, j int) int {
		x, y := f.stations[i].meter.key, f.stations[j].meter.key
		return cmp.Or(cmp.Compare(x.name, y.name), cmp.Compare(x.kind, y.kind))
	})
	key := []byte(f.spec.Source)
	for i, module := range byName {
		s := &f.stations[module]
		s.place, key = 1+i, append(append(append(key, 0), s.meter.key.kind...), s.meter.key.name...)
	}
	alike := a.byModules[string(key)]
	at := slices.IndexFunc(alike, func(c *course) bool { return c.stops[anchor].meterKey == f.stations[anchor].meter.key })
	if at < 0 {
		c := newCourse(string(key), f)
		at, alike = len(alike), append(alike, c)
		a.byModules[c.key] = alike
	}
	c := alike[at]
	f.course, f.number, c.flows = c, len(c.flows), append(c.flows, f)
	f.tallies = c.talliesOf(0)
}

func newCourse(key string, f *Flow) *course {
	c := &course{key: key, source: f.spec.Source, stops: make([]stop, len(f.stations)), order: []int{anchor}, tallies: make([][]tally, len(f.twins))}
	for _, s := range f.stations {
		c.stops[s.place].meterKey = s.meter.key
	}
	for _, module := range f.order {
		c.order = append(c.order, f.stations[module].place)
	}
	return c
}

// leave takes a flow off its course. When an anchor moves, the new course inherits what the old one had counted.
func (a *atlas) leave(f *Flow) {
	c := f.course
	last := len(c.flows) - 1
	c.flows[f.number], c.flows[last].number = c.flows[last], f.number
	if c.flows[last], c.flows = nil, c.flows[:last]; last > 0 {
		return
	}
	alike := slices.DeleteFunc(a.byModules[c.key], func(other *course) bool { return other == c })
	if len(alike) == 0 {
		delete(a.byModules, c.key)
		return
	}
	a.byModules[c.key] = alike
	if heir := alike[len(alike)-1]; heir.load == 0 && heir.tallies[0][anchor].tuplesIn == 0 {
		heir.load, heir.isHeir = c.load, true
		c.gather(heir)
	}
}

// noteOrder notes that a flow has changed the order of its modules. Only the first worker's changes count.
func (e *Eddy) noteOrder(f *Flow, from, to []int) {
	e.ledger.routing.RouteChanges++
	if e.worker > 0 || len(e.atlas.changes) == stats.MostChanges {
		return
	}
	names := func(order []int) (names []string) {
		for _, module := range order[:min(len(order), stats.MostStops)] {
			names = append(names, f.stations[module].meter.key.name)
		}
		return names
	}
	e.atlas.changes = append(e.atlas.changes, stats.Change{
		Source: f.spec.Source, Anchor: f.stations[anchor].meter.key.name, From: names(from), To: names(to), Slots: f.slots,
	})
}

// NoteMove tells the next picture which anchors some of the slots of a call to [Eddy.Moved] have left and joined.
func (e *Eddy) NoteMove(source, from, to string, slots int) {
	changes := e.atlas.changes
	if at := slices.IndexFunc(changes, func(c stats.Change) bool {
		return c.IsMove && c.Source == source && c.From[0] == from && c.To[0] == to
	}); at >= 0 {
		changes[at].Slots += slots
	} else if len(changes) < stats.MostChanges {
		e.atlas.changes = append(changes, stats.Change{Source: source, IsMove: true, From: []string{from}, To: []string{to}, Slots: slots})
	}
}
