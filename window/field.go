package window

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/heap"
	"github.com/eddyq/eddyq/internal/keys"
)

// A field window holds, for each key, the rows whose field is within reach of the greatest so far.
// The field need not increase, so each key's rows wait in a heap, the lowest first.
type field struct {
	lifetimes
	spec  Spec
	keys  *keys.Table
	parts []part  // by key
	key   []int32 // by row
}

type part struct {
	greatest float64
	seen     bool
	rows     heap.Min[int32]
}

func newField(log *Log, spec Spec) *field {
	w := &field{lifetimes: lifetimes{log: log}, spec: spec, keys: log.newKeys(spec.Key)}
	w.key = w.skipPast()
	return w
}

// FieldValue returns a row's field. Times count in seconds.
func FieldValue(v *column.Vector, row int) float64 {
	switch v.Type {
	case column.Double:
		return v.Double(row)
	case column.Int:
		return float64(v.Int(row))
	default:
		return float64(v.Int(row)) / 1e9
	}
}

// FieldEdge returns the order of the greatest field that is out of reach of another.
func (s *Spec) FieldEdge(greatest float64) int64 { return FieldOrder(greatest - s.Reach) }

func (w *field) Advance(to int64) {
	from, end := len(w.enter), w.reached.count(w.log.Instants, to)
	if from >= end {
		return
	}
	for i, id := range w.intern(w.keys, w.spec.Key, from, end) {
		row, instant := int32(from+i), w.log.Instants[from+i]
		w.add(instant)
		w.key = append(w.key, id)
		for len(w.parts) <= int(id) {
			w.parts = append(w.parts, part{})
		}
		if w.log.Rows.Columns[w.spec.Field].IsNull(int(row)) {
			w.end(row, instant)
			continue
		}
		p := &w.parts[id]
		w.hold(p, row)
		for edge := w.spec.FieldEdge(p.greatest); p.rows.Len() > 0 && p.rows.Least() <= edge; {
			_, lowest := p.rows.Pop()
			w.end(lowest, instant)
		}
	}
	w.settle()
}

func (w *field) hold(p *part, row int32) {
	value := FieldValue(&w.log.Rows.Columns[w.spec.Field], int(row))
	if !p.seen || value > p.greatest {
		p.greatest, p.seen = value, true
	}
	p.rows.Push(FieldOrder(value), row)
}

// FieldOrder returns an integer that sorts as a field does.
func FieldOrder(f float64) int64 {
	return column.OrderKey(column.Double, column.DoubleWord(f))
}

func (w *field) Compact(kept, places []int32) {
	w.compact(kept, places)
	w.key = Keep(w.key, kept)
	for i := range w.parts {
		w.parts[i].rows.Clear()
	}
	for row, leave := range w.leave {
		if leave == Never {
			w.hold(&w.parts[w.key[row]], int32(row))
		}
	}
}
