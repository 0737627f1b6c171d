package vault

import (
	"slices"
	"sort"
	"sync"

	"github.com/eddyq/eddyq/internal/wal"
)

// A mark is a place between two groups: the records from a position on are in the messages from a sequence on.
type mark struct {
	Position wal.Position `json:"position"`
	Seq      uint64       `json:"seq"`
}

// markEvery is about how much more of the log is kept, and copied by a new owner, than is needed.
const markEvery = 64 << 10

// marks find the sequence for a position. They may be used from several goroutines.
type marks struct {
	mu   sync.Mutex
	some []mark // in order
	last mark   // the end of the log
}

// note is told of every mark. Those of the history come late, but in their own order.
func (ms *marks) note(m mark) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if m.Seq > ms.last.Seq {
		ms.last = m
	}
	if i := ms.after(m.Position); i == 0 || m.Position-ms.some[i-1].Position >= markEvery {
		ms.some = slices.Insert(ms.some, i, m)
	}
}

func (ms *marks) after(p wal.Position) int {
	return sort.Search(len(ms.some), func(i int) bool { return ms.some[i].Position > p })
}

// before returns a mark that is at a position or not long before it, or else the least that it is given.
func (ms *marks) before(p wal.Position, least mark) mark {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if n := len(ms.some); ms.last.Position <= p && (n == 0 || ms.some[n-1].Position < ms.last.Position) {
		ms.some = append(ms.some, ms.last)
	}
	if i := ms.after(p); i > 0 && ms.some[i-1].Seq > least.Seq {
		return ms.some[i-1]
	}
	return least
}

// forget lets go of the marks before one.
func (ms *marks) forget(first mark) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.some = slices.Delete(ms.some, 0, ms.after(first.Position-1))
}
