package feed

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
)

// longestArrears bounds what is read again after a crash, and what a broker can drop meanwhile to make a false gap.
const longestArrears = time.Second

// arrears are marks that have passed only other machines' rows, and wait for the next record.
//
// Else a message would cost a record in every log of a cluster. To lose them is to read those rows again, and drop them again.
// A mark with a new name or epoch never waits, as it may be where the source starts, which could not be found again.
type arrears struct {
	marks marks
	due   time.Time
}

func (a *arrears) add(moved []connect.Mark) {
	if len(a.marks) == 0 {
		a.marks, a.due = marks{}, time.Now().Add(longestArrears)
	}
	for _, k := range moved {
		a.marks[k.Partition] = k
	}
}

func (a *arrears) isDue() bool { return len(a.marks) > 0 && !time.Now().Before(a.due) }

// take empties the arrears, and returns them before some later marks.
func (a *arrears) take(later []connect.Mark) []connect.Mark {
	if len(a.marks) == 0 {
		return later
	}
	all := slices.SortedFunc(maps.Values(a.marks), func(a, b connect.Mark) int { return strings.Compare(a.Partition, b.Partition) })
	a.marks = nil
	return append(all, later...)
}
