package explain

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/predindex"
)

// namesListed is how many of the queries that share something are named.
const namesListed = 3

// A question asks which queries use something. That is what mark marks, and the slots of those of a family's parts that
// have a tester or an anchor.
type question struct {
	entry *Entry
	lead  string // the words before the answer, which is left out if it is "nobody"
	mark  func(m *compile.Marks, bit uint64)

	family *compile.Family
	has    func(tests []predindex.Test, anchors []predindex.Anchor) bool
}

const sharedWith = "shared with "

// answer puts the answers in the questions' entries. The query that is being explained, if any, does not count.
func answer(e *engine.Engine, questions []question, self *engine.Query) {
	for some := range slices.Chunk(questions, 64) {
		marks := e.Graph().NewMarks()
		for i, q := range some {
			if q.entry.Shared = (&Sharing{Names: []string{}}); q.mark != nil {
				q.mark(marks, 1<<i)
			}
			if q.family != nil && !slices.ContainsFunc(some[:i], func(earlier question) bool { return earlier.family == q.family }) {
				markParts(marks, q.family, some)
			}
		}
		for q := range e.Queries {
			if q == self {
				continue
			}
			for found := marks.Collect(q.Compiled(), q.Running()); found != 0; found &= found - 1 {
				some[bits.TrailingZeros64(found)].entry.Shared.add(q.Name)
			}
		}
	}
	for _, q := range questions {
		if q.entry.Shared.Queries > 0 {
			q.entry.note(q.lead + q.entry.Shared.String())
		}
	}
}

func markParts(marks *compile.Marks, f *compile.Family, questions []question) {
	var tests []predindex.Test
	var anchors []predindex.Anchor
	for part := range f.Index.Parts {
		tests, anchors = part.Tests(tests[:0]), part.Anchors(anchors[:0])
		var found uint64
		for i, q := range questions {
			if q.family == f && q.has(tests, anchors) {
				found |= 1 << i
			}
		}
		if found != 0 {
			for _, slot := range part.Slots() {
				marks.Member(f, slot.Member, found)
			}
		}
	}
}

func (s *Sharing) add(name string) {
	if s.Queries++; len(s.Names) < namesListed {
		s.Names = append(s.Names, name)
	}
}

func (s *Sharing) String() string {
	names := strings.Join(s.Names, ", ")
	if more := s.Queries - len(s.Names); more > 0 {
		return names + " and " + number(more) + " more"
	}
	return names
}
