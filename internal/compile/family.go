package compile

import (
	"encoding/binary"
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
	"github.com/eddyq/eddyq/window"
)

// Mode says which rows begin tuples in a family.
type Mode uint8

// The modes. A change that ISTREAM or DSTREAM does not report matters only if it cancels one that it does,
// so those are routed first, and the others only at the instants that had results.
const (
	Plain           Mode = iota // the first item's rows, as they arrive
	Driven                      // the first item's rows, in time order
	Changes                     // every entry and departure
	EntriesFirst                // for ISTREAM
	DeparturesFirst             // for DSTREAM
)

// A Family is the blocks that have one FROM: the same sources, windows and join keys, on one clock.
// A member is one instance of one of those blocks.
type Family struct {
	Mode  Mode
	Items []Item
	Index *predindex.Index
	// Behind is set while some new member has yet to be given what the windows already hold.
	Behind bool

	id        uint32
	key       string
	nodes     []*Node // that it feeds
	users     int     // those, or a materialized window
	until     int64
	unsettled bool

	projections []*projection // nil where a number is free
	byShape     map[string]uint32
	members     []member
	derived     []*Node  // the nodes that its items read
	lanes       []uint32 // for each member, its lane of each of those
}

// An Item is one entry of a family's FROM.
type Item struct {
	Source *Source
	Reader *stem.Reader // nil for the stream of a plain filter
	// Disk is set for a DISK window. Reader then holds the stream's rows only until the clock has reached them.
	Disk *stem.DiskReader

	links   []stem.Link // of its probe
	disk    *stem.Disk
	window  window.Spec
	outer   bool
	indexed []int // the columns of a materialized window's indexes
}

type member struct {
	projection uint32
	constants  int32
}

// family returns the family with the given FROM. The clock is nil for plain filters.
func (g *Graph) family(clock *Clock, mode Mode, items []Item, joins []join) *Family {
	key := append(g.key[:0], byte(mode), byte(len(items)))
	if clock != nil {
		key = binary.AppendUvarint(key, uint64(clock.id))
	}
	for _, item := range items {
		key = item.window.AppendKey(binary.AppendUvarint(key, uint64(item.Source.id)))
		if item.outer {
			key = append(key, 1)
		}
		if item.disk != nil {
			key = append(binary.AppendUvarint(append(key, 2), uint64(len(item.disk.Key))), item.disk.Key...)
		}
		key = append(key, 0)
	}
	for _, j := range joins {
		key = append(key, j.key...)
	}
	if g.key = key; g.families[string(key)] != nil {
		return g.families[string(key)]
	}

	f := &Family{Mode: mode, Items: slices.Clone(items), key: string(key), until: window.Never, byShape: map[string]uint32{}}
	g.families[f.key], f.id = f, g.familyID(f)
	f.open(clock)
	f.Index = predindex.New(predindex.Config{Items: g.indexItems(f, joins), Label: f.label, Feeds: f.feeds, Eddy: g.eddy, Workspace: &g.filters})
	if clock == nil {
		items[0].Source.Plain = append(items[0].Source.Plain, Step{Family: f})
	} else {
		clock.Steps = append(clock.Steps, Step{Family: f})
		clock.noteReads(f)
	}
	return f
}

// occupy puts x in the first free place of a list, and returns the place.
func occupy[T any](list *[]*T, x *T) uint32 {
	i := slices.Index(*list, nil)
	if i < 0 {
		i, *list = len(*list), append(*list, nil)
	}
	(*list)[i] = x
	return uint32(i)
}

func (f *Family) open(clock *Clock) {
	for i := range f.Items {
		item := &f.Items[i]
		switch s := item.Source; {
		case item.disk != nil:
			item.Reader, item.Disk = s.SteM.Open(window.Everything, &clock.At, false), item.disk.Open(&clock.At)
		case clock != nil:
			item.Reader = s.SteM.Open(item.window, &clock.At, f.isProbed(i))
			item.Reader.Advance(clock.At)
		case i > 0:
			item.Reader = s.SteM.Open(item.window, &s.Version, true)
		}
		if n := item.Source.Node; n != nil {
			n.users++
			f.derived = append(f.derived, n)
		}
	}
}

// CaughtUp notes that the new members have had their first instant.
func (f *Family) CaughtUp() {
	if f.Behind = false; f.Index.HasNewcomers() {
		f.Index.Introduced()
	}
}

// Starts reports whether tuples begin at an item.
func (f *Family) Starts(item int) bool { return item == 0 || f.Mode > Driven }

func (f *Family) isProbed(item int) bool { return len(f.Items) > 1 && (item > 0 || f.Mode > Driven) }

func (g *Graph) indexItems(f *Family, joins []join) []predindex.Item {
	graph := newJoinGraph(f.Items, joins)
	items := make([]predindex.Item, len(f.Items))
	for i, item := range f.Items {
		var probe eddy.Module
		f.Items[i].links = graph.links[i]
		if f.isProbed(i) && item.Disk != nil {
			probe = &stem.DiskProbe{
				Label: item.Source.Name, Item: i, Reader: item.Disk, Links: graph.links[i], Allowed: graph.allows(i), Workspace: &g.probes,
			}
		} else if f.isProbed(i) {
			probe = &stem.Probe{
				Label: item.Source.Name, Item: i, Reader: item.Reader, Links: graph.links[i],
				Allowed: graph.allows(i), Current: f.Mode == Plain, Workspace: &g.probes,
			}
		}
		items[i] = predindex.Item{Label: item.Source.Name, Starts: f.Starts(i), Probe: probe, Outer: item.outer, Rows: item.Source.SteM.Rows()}
	}
	return items
}

func (g *Graph) dropFamily(f *Family) {
	f.Index.Close()
	for _, item := range f.Items {
		item.Source.close(item.Reader, item.Disk)
	}
	for _, n := range f.derived {
		n.users--
	}
	delete(g.families, f.key)
	g.byID[f.id] = nil
}

// touch notes that a family's members have changed.
func (g *Graph) touch(f *Family) {
	if !f.unsettled {
		f.unsettled, g.unsettled = true, append(g.unsettled, f)
	}
}

// Unindexed returns the number of members that every tuple of their family must visit.
func (g *Graph) Unindexed() int {
	n := 0
	for _, f := range g.families {
		n += f.Index.Unindexed()
	}
	return n
}

// NeedsFirstInstant reports whether anything can happen before any stream has a row: a relation over tables alone,
// an aggregate of no rows, or a boundary.
func (g *Graph) NeedsFirstInstant() bool {
	for _, f := range g.families {
		if !slices.ContainsFunc(f.Items, func(item Item) bool { return item.Source.Table == nil }) {
			return true
		}
	}
	for _, n := range g.nodes {
		if n.plan.Always || n.plan.Operator == plan.Boundaries {
			return true
		}
	}
	return false
}
