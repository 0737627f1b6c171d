package stem

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/window"
)

// partitions is the memory for taking a page one partition at a time.
type partitions struct {
	keys  []byte // of each row's partition, end to end
	ends  []int
	order []int32 // the rows, by partition and then by time
	list  []partition
	edges []int64 // by row, in a field window: the greatest field that has left once the row has come

	from, to, out []byte
}

// A partition is the rows of a page that have one key.
type partition struct {
	key  []byte
	rows []int32

	isKnown       bool
	before, after int64 // what the shelf of partitions has for it
	from, to      int64 // its queue gives up the places in [from, to]
}

func (s *partitions) key(row int32) []byte { return s.keys[s.ends[row]:s.ends[row+1]] }

// split lists a page's partitions, with what is stored for each.
func (d *Disk) split(p *Page) []partition {
	s := &d.partitions
	s.keys, s.ends, s.order, s.list = s.keys[:0], append(s.ends[:0], 0), s.order[:0], s.list[:0]
	for i := range p.ids {
		for _, c := range d.spec.Key {
			s.keys = appendCell(s.keys, &p.Rows.Columns[c], i)
		}
		s.ends, s.order = append(s.ends, len(s.keys)), append(s.order, int32(i))
	}
	slices.SortFunc(s.order, func(a, b int32) int { return cmp.Or(bytes.Compare(s.key(a), s.key(b)), cmp.Compare(a, b)) })
	for rows := s.order; len(rows) > 0; {
		part, n := partition{key: s.key(rows[0]), from: 1}, 1
		for n < len(rows) && bytes.Equal(s.key(rows[n]), part.key) {
			n++
		}
		if value, found := d.parts.Get(part.key); found {
			part.isKnown, part.before = true, readOrdered(value)
		}
		part.rows, rows = rows[:n], rows[n:]
		s.list = append(s.list, part)
	}
	return s.list
}

// push queues a page of new rows, and notes the departures that they cause.
// All the writes come before all the reads, since a shelf is slow to turn from one to the other.
func (d *Disk) push(p *Page) {
	if !d.spec.OnField && d.spec.Rows == window.NoLimit {
		return
	}
	first, parts, s := len(d.pushed), d.split(p), &d.partitions
	s.edges = slices.Grow(s.edges[:0], len(p.ids))[:len(p.ids)]
	for i := range parts {
		if d.spec.OnField {
			d.queueByField(p, &parts[i])
		} else {
			d.queueInOrder(p, &parts[i])
		}
	}
	s.out = s.out[:0]
	for i := range parts {
		d.pop(p, &parts[i])
	}
	for out := s.out; len(out) > 0; {
		size := int(readOrdered(out))
		d.queues.Remove(out[8:8+size], nil)
		out = out[8+size:]
	}
	slices.SortStableFunc(d.pushed[first:], func(a, b departure) int { return cmp.Compare(a.leave, b.leave) })
}

// place returns the key of a row in its partition's queue.
func (d *Disk) place(part *partition, place int64, row id) []byte {
	d.key = row.append(appendOrdered(append(d.key[:0], part.key...), place))
	return d.key
}

// store writes what a partition has after the page.
func (d *Disk) store(part *partition) {
	d.value = appendOrdered(appendOrdered(d.value[:0], part.before), part.after)
	if !part.isKnown {
		d.parts.Add(part.key, d.value[8:])
	} else if part.after != part.before {
		d.parts.Replace(part.key, d.value[:8], d.value[8:])
	}
}

// queueInOrder numbers a partition's rows. Under ROWS n, row k pushes out row k − n.
func (d *Disk) queueInOrder(p *Page, part *partition) {
	part.after = part.before
	for _, i := range part.rows {
		if d.spec.Rows == 0 {
			d.end(p.ids[i], p.ids[i].instant)
			continue
		}
		p.ordinals[i] = part.after
		d.queues.Add(d.place(part, part.after, p.ids[i]), nil)
		part.after++
	}
	if d.spec.Rows > 0 {
		part.from, part.to = max(part.before-d.spec.Rows, 0), part.after-1-d.spec.Rows
		d.store(part)
	}
}

// queueByField files a partition's rows by their field. Each pushes out those that it leaves out of reach.
func (d *Disk) queueByField(p *Page, part *partition) {
	field, edges := &p.Rows.Columns[d.spec.Field], d.partitions.edges
	greatest, edge := math.Inf(-1), int64(math.MinInt64)
	if part.isKnown {
		greatest = math.Float64frombits(uint64(part.before))
		edge = d.spec.FieldEdge(greatest)
	}
	part.from = edge + 1
	for _, i := range part.rows {
		place := edge
		if !field.IsNull(int(i)) {
			value := window.FieldValue(field, int(i))
			greatest = max(greatest, value)
			place, edge = window.FieldOrder(value), d.spec.FieldEdge(greatest)
		}
		if edges[i] = edge; place > edge {
			d.queues.Add(d.place(part, place, p.ids[i]), nil)
		} else {
			d.end(p.ids[i], p.ids[i].instant)
		}
	}
	if part.to, part.after = edge, int64(column.DoubleWord(greatest)); !math.IsInf(greatest, -1) {
		d.store(part)
	}
}

// pop ends the rows that a partition's new ones push out, and lists their keys for removal.
func (d *Disk) pop(p *Page, part *partition) {
	if part.from > part.to {
		return
	}
	s := &d.partitions
	s.from = appendOrdered(append(s.from[:0], part.key...), part.from)
	s.to = pastPrefix(appendOrdered(append(s.to[:0], part.key...), part.to))
	d.queues.Scan(s.from, s.to, func(key, _ []byte) bool {
		place := readOrdered(key[len(part.key):])
		by := int(place + d.spec.Rows - part.before)
		if d.spec.OnField {
			by = sort.Search(len(part.rows), func(i int) bool { return s.edges[part.rows[i]] >= place })
		}
		d.end(idOf(key), p.ids[part.rows[by]].instant)
		s.out = append(appendOrdered(s.out, int64(len(key))), key...)
		return true
	})
}

// end makes a row leave, unless RANGE has by then.
func (d *Disk) end(row id, leave int64) {
	if leave < d.spec.Expiry(row.instant) {
		d.pushed, d.leaves[row.position] = append(d.pushed, departure{leave, row}), leave
	}
}

// dequeue takes rows that RANGE has ended out of their queues, and forgets the partitions that this empties.
func (d *Disk) dequeue(p *Page) {
	if d.spec.Rows == window.NoLimit {
		return
	}
	for _, part := range d.split(p) {
		for _, i := range part.rows {
			if p.ordinals[i] >= part.before-d.spec.Rows && part.isKnown {
				d.queues.Remove(d.place(&part, p.ordinals[i], p.ids[i]), nil)
			}
		}
		if newest := part.rows[len(part.rows)-1]; p.ordinals[newest] == part.before-1 {
			d.parts.Remove(part.key, appendOrdered(d.value[:0], part.before))
		}
	}
}
