package expr

import (
	"regexp"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// A Scratch is the working memory of one goroutine: a stack of vectors, and what it has made of the patterns
// and zones that it has met. Nothing in it affects a result. The zero Scratch is ready to use.
type Scratch struct {
	slots    []*slot
	used     int
	operands []operand // a stack of the arguments of the calls under way

	// LIKE patterns and JSON paths parse about as fast as a cache could find them, so only their memory is kept.
	like    likePattern
	path    jsonPath
	text    []byte // one row's temporary text
	regexps cache[*regexp.Regexp]
	zones   cache[*zone]
}

// A slot is one level of the stack. Whoever takes it uses the field that it needs.
type slot struct {
	vector column.Vector
	view   column.Vector // apart from vector, so that someone else's memory is never reused
	rows   []int32
}

// maxIdleArena is the greatest arena that a released vector keeps, so that one huge batch is not paid for for ever.
const maxIdleArena = 32 << 20

// Mark returns the height of the stack, for [Scratch.Release].
func (s *Scratch) Mark() int { return s.used }

// Release gives back every vector handed out since the mark.
func (s *Scratch) Release(mark int) {
	for ; s.used > mark; s.used-- {
		top := s.slots[s.used-1]
		// Letting go of borrowed memory leaves the input free to be collected.
		if top.view.Words != nil {
			top.view = column.Vector{}
		}
		if top.vector.Type.HasBytes() {
			top.vector.Reset(column.Unknown)
			if cap(top.vector.Bytes) > maxIdleArena {
				top.vector.Bytes = nil
			}
		}
	}
}

func (s *Scratch) push() *slot {
	if s.used == len(s.slots) {
		s.slots = append(s.slots, new(slot))
	}
	s.used++
	return s.slots[s.used-1]
}

// vector takes a vector of n rows, none of them NULL. The caller must write every word.
func (s *Scratch) vector(t column.Type, n int) *column.Vector {
	v := &s.push().vector
	v.Resize(t, n)
	return v
}

// rows takes a list of n unset row numbers.
func (s *Scratch) rows(n int) []int32 {
	top := s.push()
	top.rows = slices.Grow(top.rows[:0], n)[:n]
	return top.rows
}

// spread returns x as a vector of n rows.
func (s *Scratch) spread(x operand, n int) *column.Vector {
	if x.len() == n {
		return x.vec
	}
	out := s.vector(x.vec.Type, n)
	if out.Type.HasBytes() {
		out.Borrow(x.vec.Bytes)
	}
	if x.null(0) {
		fillNull(out)
	} else {
		fill(out.Words, x.word(0))
	}
	return out
}
