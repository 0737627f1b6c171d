package compile

import (
	"encoding/binary"

	"github.com/eddyq/eddyq/internal/snap"
)

// A layout is what a snapshot says of a graph's structure. The structure itself is not stored: the same queries are
// registered again, and the layout gives each part the number that it had. Keys are made of those numbers, so each
// part then finds its own state. Nothing in it names a slot, a shape or a route.
//
// Its lookups work on a nil layout, which is that of a graph that is not being restored.
type layout struct {
	coder *snap.Coder

	serial   int
	sources  map[string]int // by name
	clocks   map[string]int // by their streams
	families map[string]uint32
	nodes    map[string]nodeLayout
	windows  map[string]*birth
	queries  map[uint32]queryLayout
	halts    bool // whether any hold has been given up early
}

type nodeLayout struct {
	output   int
	lastLane uint32
	lanes    map[uint32]laneLayout
}

type laneLayout struct {
	key    string
	halted bool
}

type queryLayout struct {
	born     []*birth                 // by instance
	standing map[string]int64         // floors, by windowKey
	variants map[string]variantLayout // by variantKey.name
}

type variantLayout struct {
	id   uint32
	born *birth
}

// describe returns the layout of g with its queries.
func (g *Graph) describe(queries []*Query) *layout {
	l := &layout{
		serial: g.serial, sources: map[string]int{}, clocks: map[string]int{}, families: map[string]uint32{},
		nodes: map[string]nodeLayout{}, windows: map[string]*birth{}, queries: make(map[uint32]queryLayout, len(queries)), halts: g.hasHalted,
	}
	for _, s := range g.Sources {
		l.sources[s.Name] = s.id
	}
	for _, c := range g.Clocks {
		l.clocks[clockKey(c.Streams)] = c.id
	}
	for key, f := range g.families {
		l.families[key] = f.id
	}
	for key, n := range g.nodes {
		l.nodes[key] = n.layout()
	}
	for m, k := range g.materialized {
		l.windows[m.Name] = k.born
	}
	for _, q := range queries {
		l.queries[q.id] = q.layout()
	}
	return l
}

func (n *Node) layout() nodeLayout {
	if n.Output == nil {
		return nodeLayout{}
	}
	l := nodeLayout{n.Output.id, n.lastLane, make(map[uint32]laneLayout, len(n.lanes))}
	for id, lane := range n.lanes {
		l.lanes[id] = laneLayout{lane.key, lane.halted}
	}
	return l
}

func (q *Query) layout() queryLayout {
	l := queryLayout{born: q.born}
	if t := q.template; t != nil {
		l.standing, l.variants = map[string]int64{}, map[string]variantLayout{}
		for key, s := range t.windows {
			l.standing[string(key)] = s.floor
		}
		for key, v := range t.variants {
			l.variants[key.name()] = variantLayout{v.id, v.born}
		}
	}
	return l
}

func clockKey(streams []*Source) string {
	var key []byte
	for _, s := range streams {
		key = binary.AppendUvarint(key, uint64(s.id))
	}
	return string(key)
}

func (l *layout) transfer(c *snap.Coder) {
	born := births{coder: c}
	snap.Int(c, &l.serial)
	c.Bool(&l.halts)
	snap.Named(c, &l.sources, func(id *int) { snap.Int(c, id) })
	snap.Named(c, &l.clocks, func(id *int) { snap.Int(c, id) })
	snap.Named(c, &l.families, func(id *uint32) { snap.Int(c, id) })
	snap.Named(c, &l.nodes, func(n *nodeLayout) {
		snap.Int(c, &n.output)
		snap.Int(c, &n.lastLane)
		snap.Numbered(c, &n.lanes, func(lane *laneLayout) {
			c.String(&lane.key)
			c.Bool(&lane.halted)
		})
	})
	snap.Named(c, &l.windows, born.transfer)
	snap.Numbered(c, &l.queries, func(q *queryLayout) {
		snap.List(c, &q.born, born.transfer)
		snap.Named(c, &q.standing, func(floor *int64) { snap.Int(c, floor) })
		snap.Named(c, &q.variants, func(v *variantLayout) {
			snap.Int(c, &v.id)
			born.transfer(&v.born)
		})
	})
}

// query returns the layout of a query, which is empty unless it is being restored.
func (l *layout) query(id uint32) queryLayout {
	if l == nil {
		return queryLayout{}
	}
	return l.queries[id]
}

func (l *layout) window(name string) *birth {
	if l == nil {
		return nil
	}
	return l.windows[name]
}

func (q *queryLayout) birth(instance int32) *birth {
	if int(instance) < len(q.born) {
		return q.born[instance]
	}
	return nil
}

// splitByBirth divides groups of rows, so that the instances of each were born together.
func (q *queryLayout) splitByBirth(groups [][]int32, instances []int32) (split [][]int32) {
	if len(q.born) == 0 {
		return groups
	}
	for _, rows := range groups {
		places := map[*birth]int{}
		for _, row := range rows {
			born := q.birth(instances[row])
			if _, known := places[born]; !known {
				places[born], split = len(split), append(split, nil)
			}
			split[places[born]] = append(split[places[born]], row)
		}
	}
	return split
}

// lookUp returns what a layout has under a key, and fails the restoring if it has nothing.
func lookUp[V any](l *layout, m map[string]V, key string) V {
	value, found := m[key]
	if !found {
		l.coder.Fail(snap.ErrMismatch)
	}
	return value
}

// The functions below number the new parts of a graph.

func (g *Graph) sourceID(name string) int {
	if l := g.past; l != nil {
		return lookUp(l, l.sources, name)
	}
	return g.nextSerial()
}

func (g *Graph) clockID(streams []*Source) int {
	if l := g.past; l != nil {
		return lookUp(l, l.clocks, clockKey(streams))
	}
	return g.nextSerial()
}

func (g *Graph) outputID(n *Node) int {
	l := g.past
	if l == nil {
		return g.nextSerial()
	}
	was := lookUp(l, l.nodes, n.key)
	n.lastLane = was.lastLane
	for id, saved := range was.lanes {
		n.lanes[id] = &lane{key: saved.key, halted: saved.halted, unclaimed: true}
		if _, taken := n.byKey[saved.key]; !taken || !saved.halted {
			n.byKey[saved.key] = id
		}
	}
	return was.output
}

func (g *Graph) familyID(f *Family) uint32 {
	if l := g.past; l != nil {
		if id := lookUp(l, l.families, f.key); l.coder.Err() == nil {
			return occupyAt(&g.byID, id, f)
		}
	}
	return occupy(&g.byID, f)
}

func (g *Graph) variantID(q *Query, v *variant) uint32 {
	if l := g.past; l != nil {
		if was := lookUp(l, l.queries[q.id].variants, v.key.name()); l.coder.Err() == nil {
			return occupyAt(&q.template.byID, was.id, v)
		}
	}
	return occupy(&q.template.byID, v)
}
