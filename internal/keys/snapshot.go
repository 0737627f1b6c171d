package keys

import "github.com/eddyq/eddyq/internal/snap"

// Transfer writes or reads the table. Keys keep their numbers, and are hashed again.
func (t *Table) Transfer(c *snap.Coder) {
	if t.keys.Transfer(c); !c.Reading() || c.Err() != nil {
		return
	}
	t.cells = nil
	t.resize(4)
	t.Reserve(0)
	used := t.keys.InUse()
	for from := 0; from < len(used); from += step {
		for i, print := range t.own.fetch(t, t.keys.Columns, from, min(from+step, len(used))) {
			if id := from + i; used[id] {
				*t.seek(print, t.keys.Columns, id) = cell{print.word, print.tag, int32(id) + 1}
			}
		}
	}
}
