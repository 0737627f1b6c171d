package compile

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
)

// A Kept is a materialized window.
type Kept struct {
	Reader *stem.Reader // nil for a DISK window
	Disk   *stem.DiskReader
	Clock  *Clock
	Floor  int64
	family *Family
	born   *birth
}

// AddWindow keeps a materialized window whole from now on.
func (g *Graph) AddWindow(m *plan.Materialized) {
	s := g.declared[m.Stream]
	g.conceive(g.past.window(m.Name))
	k := &Kept{Clock: g.clock([]*Source{s}), Floor: g.position(s)}
	k.born = g.bear()
	if g.materialized[m] = k; m.OnDisk && g.Space != nil {
		k.Disk = g.disk(s, m, k.Floor).Open(&k.Clock.At)
	}
	// A family with no members moves the window along with the clock, and a reader that could probe holds its rows.
	block := &plan.Block{Items: []plan.Item{{Source: m.Stream, Window: m.Window, Of: m}}}
	k.family = (&wiring{graph: g}).wire(&plan.Node{Operator: plan.Changes}, block, k.Clock, true).family
	k.family.users++
	if k.Disk == nil {
		k.Reader = s.SteM.Open(k.family.Items[0].window, &k.Clock.At, true)
	}
}

// Window returns a materialized window, or nil.
func (g *Graph) Window(m *plan.Materialized) *Kept { return g.materialized[m] }

// Windows yields the materialized windows, in no order.
func (g *Graph) Windows() iter.Seq[*plan.Materialized] { return maps.Keys(g.materialized) }

// RemoveWindow stops keeping a materialized window, and reports whether there was one.
func (g *Graph) RemoveWindow(m *plan.Materialized) bool {
	k := g.materialized[m]
	if k != nil {
		k.family.Items[0].Source.close(k.Reader, k.Disk)
		k.family.users--
		g.unswept = true
		delete(g.materialized, m)
	}
	return k != nil
}

// disk returns the SteM of a DISK window. One that is just like it, and is still being read, has the same rows.
func (g *Graph) disk(s *Source, m *plan.Materialized, floor int64) *stem.Disk {
	spec := s.windowSpec(&m.Window, nil)
	key := string(append(binary.AppendVarint(spec.AppendKey(nil), floor), m.Name...))
	i, found := slices.BinarySearchFunc(s.Disks, key, func(d *stem.Disk, key string) int { return strings.Compare(d.Key, key) })
	if !found {
		s.Disks = slices.Insert(s.Disks, i, stem.NewDisk(m, spec, g.Space, g.Batch))
	}
	s.Disks[i].Key, s.Disks[i].Plan = key, m
	return s.Disks[i]
}

// read makes an item one of a materialized window.
func (item *Item) read(m *plan.Materialized, k *Kept) {
	if item.indexed = slices.Concat(m.Indexes...); k.Disk != nil {
		item.disk = k.Disk.Disk()
	}
}

// close lets go of those of two readers of a source that are not nil.
func (s *Source) close(r *stem.Reader, disk *stem.DiskReader) {
	if r != nil {
		r.Close()
	}
	if disk != nil {
		disk.Close()
		s.Disks = slices.DeleteFunc(s.Disks, func(d *stem.Disk) bool { return !d.IsRead() })
	}
}

// Err returns the failure of a DISK window that the family reads, or nil.
func (f *Family) Err() error {
	for i := range f.Items {
		if d := f.Items[i].disk; d != nil && d.Err() != nil {
			return d.Err()
		}
	}
	return nil
}
