package machine

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/snap"
)

// A Mark is how far one partition of a source has been read. It is logged in the same record as the rows before it.
type Mark struct {
	Partition string // unique among all that the stream could read, so a changed source does not meet old marks
	Epoch     string // what tells this numbering of the partition from another, such as that of a topic made again
	Next      int64  // the first offset that has not been read
}

func (k *Mark) transfer(c *snap.Coder) {
	c.String(&k.Partition)
	c.String(&k.Epoch)
	snap.Int(c, &k.Next)
}

func transferMarks(c *snap.Coder, marks *[]Mark) {
	snap.List(c, marks, func(k *Mark) { k.transfer(c) })
}

// Marks returns the latest mark of each partition that has fed a stream or table since it was created.
func (m *Machine) Marks(source string) []Mark {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l := m.ledgers.byName[strings.ToLower(source)]; l != nil {
		return slices.Clone(l.marks)
	}
	return nil
}

func (l *ledger) mark(marks []Mark) {
	for _, k := range marks {
		at, found := slices.BinarySearchFunc(l.marks, k, func(a, b Mark) int { return strings.Compare(a.Partition, b.Partition) })
		if found {
			l.marks[at] = k
		} else {
			l.marks = slices.Insert(l.marks, at, k)
		}
	}
}
