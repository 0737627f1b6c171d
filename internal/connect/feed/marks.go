package feed

import (
	"maps"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/connect"
)

// A record may end within a message of several rows, since those of another partition may fall between them.
// The partition's mark then stays before that message, and a second mark, under a name with this suffix, counts the
// rows of it that have been logged. Sources never see that one.
const rowsSuffix = "\x00rows"

// marks are those in the log, by name.
type marks map[string]connect.Mark

func marksOf(all []connect.Mark) marks {
	m := marks{}
	for _, k := range all {
		m[k.Partition] = k
	}
	return m
}

func (m marks) ofPartitions() map[string]connect.Mark {
	from := maps.Clone(m)
	maps.DeleteFunc(from, func(name string, _ connect.Mark) bool { return strings.HasSuffix(name, rowsSuffix) })
	return from
}

func rowsMark(at connect.Mark, rows int) connect.Mark {
	return connect.Mark{Partition: at.Partition + rowsSuffix, Epoch: at.Epoch + "@" + strconv.FormatInt(at.Next, 10), Next: int64(rows)}
}

// move appends what must be logged for a partition to stand so many rows after a mark.
func (m marks) move(changed []connect.Mark, to connect.Mark, rows int) []connect.Mark {
	if old, known := m[to.Partition]; !known || old != to {
		m[to.Partition], changed = to, append(changed, to)
	}
	if rows > 0 || m[to.Partition+rowsSuffix].Next > 0 && len(changed) > 0 && changed[len(changed)-1] == to {
		within := rowsMark(to, rows)
		m[within.Partition], changed = within, append(changed, within)
	}
	return changed
}

// takeRows returns how many rows of a batch's first message have been logged, and forgets that.
func (m marks) takeRows(b *connect.Batch) int {
	if _, first := m[b.Partition]; !first {
		return 0
	}
	delete(m, b.Partition)
	want := rowsMark(connect.Mark{Partition: b.Partition, Epoch: b.Epoch, Next: b.Messages[0].Offset}, 0)
	if got := m[want.Partition]; got.Epoch == want.Epoch {
		return int(got.Next)
	}
	return 0
}
