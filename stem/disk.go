package stem

import (
	"cmp"
	"errors"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A Disk is the SteM of one DISK window: its rows, lifetimes and indexes, on shelves.
//
// Rows are filed by instant, so whatever follows from time alone is a range of keys: when a row enters, and when
// RANGE makes it leave. ROWS and field windows also push rows out. Those departures are worked out as rows are
// built, and wait in memory until the row is evicted, soon after every reader's clock has passed them.
type Disk struct {
	Key  string // tells it apart from the others of its stream
	Plan *plan.Materialized

	spec  window.Spec
	space Space
	batch int
	err   error

	rows   Shelf // by id
	held   int
	next   int64 // position
	spared int   // see Evict
	front  id    // no row is before it

	parts  Shelf // by partition: how many rows it has had, or its greatest field
	queues Shelf // by partition, and then in the order in which its rows are to be pushed out
	pushed []departure
	leaves map[int64]int64 // the same, by position

	indexes  []*diskIndex
	declared [][]int
	readers  []*DiskReader

	// Scratch.
	page       Page
	work       Workspace
	partitions partitions
	key, value []byte
}

// A departure is a row that is pushed out before RANGE would have made it leave.
type departure struct {
	leave int64
	row   id
}

var errMissingRow = errors.New("a row of a DISK window is missing from the store")

// NewDisk returns an empty SteM for a window, which reads and writes a batch of rows at a time.
func NewDisk(m *plan.Materialized, spec window.Spec, space Space, batch int) *Disk {
	return &Disk{
		Plan: m, spec: spec, space: space, batch: batch, rows: space.Create(), parts: space.Create(), queues: space.Create(),
		front: firstAfter(window.Dawn), spared: slack, leaves: map[int64]int64{},
	}
}

// Err returns the failure, if there has been one, since which the window's answers may have been wrong.
func (d *Disk) Err() error { return cmp.Or(d.space.Err(), d.err) }

// IsRead reports whether the SteM has any reader. If it has had one and has none, it is gone.
func (d *Disk) IsRead() bool { return len(d.readers) > 0 }

// Usage returns the rows held, and the bytes of memory that grow with them.
func (d *Disk) Usage() (rows, bytes int) { return d.held, 24*cap(d.pushed) + 32*len(d.leaves) }

// Build appends a row for each of some instants, which do not decrease. The first has the given position.
func (d *Disk) Build(from column.Selection, instants []int64, position int64) {
	d.declare()
	d.space.Linger()
	defer d.space.Rest()
	d.next = position + int64(len(instants))
	p := &d.page
	for at := 0; at < len(instants); {
		p.reset(d)
		for ; at < len(instants) && !p.isFull(); at++ {
			p.copyRow(id{instants[at], position + int64(at)}, from.Batch, int(from.Row(at)))
		}
		d.push(p)
		for i, row := range p.ids {
			d.key, d.value = row.append(d.key[:0]), p.encode(d.value[:0], i)
			d.rows.Add(d.key, d.value)
		}
		for _, x := range d.indexes {
			x.each(p, &d.work, x.shelf.Add)
		}
		d.held += len(p.ids)
	}
}

// Evict drops the rows that have left for every reader. It must not be called while tuples are being routed.
// Like a SteM in memory it spares the latest, which a new query whose clock is behind may yet see.
func (d *Disk) Evict() {
	d.space.Linger()
	defer d.space.Rest()
	settled := int64(window.Never)
	for _, r := range d.readers {
		settled = min(settled, *r.clock)
	}
	p, isDue := &d.page, func() bool { return len(d.pushed) > d.spared && d.pushed[0].leave <= settled }
	for isDue() {
		for p.reset(d); isDue() && !p.isFull(); d.pushed = d.pushed[1:] {
			d.fetch(d.pushed[0].row, p, settled)
			delete(d.leaves, d.pushed[0].row.position)
		}
		d.remove(p)
	}
	gone := d.spec.Gone(settled)
	for isOld := func(row id) bool { return row.instant <= gone && row.position < d.next-int64(d.spared) }; isOld(d.front); {
		p.reset(d)
		ended := d.scan(d.front, last, func(row id, value []byte) bool {
			if d.front = row; !isOld(row) || p.isFull() {
				return false
			}
			p.decode(row, value, settled)
			return true
		})
		d.dequeue(p)
		if d.remove(p); ended {
			d.front = firstAfter(gone)
		}
	}
}

func (d *Disk) remove(p *Page) {
	for i, row := range p.ids {
		d.key, d.value = row.append(d.key[:0]), p.encode(d.value[:0], i)
		d.rows.Remove(d.key, d.value)
	}
	for _, x := range d.indexes {
		x.each(p, &d.work, x.shelf.Remove)
	}
	d.held -= len(p.ids)
}

// scan visits the rows in [from, to) until visit returns false, and reports whether it came to their end.
func (d *Disk) scan(from, to id, visit func(row id, value []byte) bool) (ended bool) {
	if from.before(d.front) {
		from = d.front
	}
	if ended = true; from.before(to) {
		d.rows.Scan(from.append(nil), to.append(nil), func(key, value []byte) bool {
			ended = visit(idOf(key), value)
			return ended
		})
	}
	return ended
}

// get returns the value of a row that must be there.
func (d *Disk) get(row id) ([]byte, bool) {
	d.key = row.append(d.key[:0])
	value, found := d.rows.Get(d.key)
	if !found {
		d.err = errMissingRow
	}
	return value, found
}

// fetch adds a row that was pushed out to a page, unless it has since been evicted for its age.
func (d *Disk) fetch(row id, p *Page, instant int64) {
	if row.before(d.front) {
		return
	}
	if value, found := d.get(row); found {
		p.decode(row, value, instant)
	}
}

// leave returns the instant at which a row leaves, as far as the rows so far tell.
func (d *Disk) leave(row id) int64 {
	if leave, isPushed := d.leaves[row.position]; isPushed {
		return leave
	}
	return d.spec.Expiry(row.instant)
}

// drop gives up all the window's space.
func (d *Disk) drop() {
	for _, s := range []Shelf{d.rows, d.parts, d.queues} {
		s.Drop()
	}
	for _, x := range slices.Clone(d.indexes) {
		d.dropIndex(x)
	}
}
