package expr

import (
	"math"

	"github.com/eddyq/eddyq/internal/column"
)

// maxText is the greatest length of a string that a function builds. A longer one is NULL, so that
// nested calls of replace cannot grow without bound.
const maxText = 16 << 20

// A call is the work of one kernel: to write every word of out from args.
//
// Most kernels ignore NULLs. The word of a NULL is 0, which is a valid value of every type, so they compute
// something harmless for those rows and [Scratch.apply] overwrites it. Throughout, a false ok means NULL.
type call struct {
	*Scratch
	node *node
	out  *column.Vector
	args []operand
}

// words fills out with the word that f gives for each row, in order.
func (c call) words(f func(i int) (word uint64, ok bool)) {
	for i := range c.out.Words {
		if word, ok := f(i); ok {
			c.out.Words[i] = word
		} else {
			c.out.SetNull(i)
		}
	}
}

// build fills out with the text that f appends for each row, in order.
func (c call) build(f func(dst []byte, i int) (_ []byte, ok bool)) {
	arena := c.out.Bytes
	for i := range c.out.Words {
		start := len(arena)
		if grown, ok := f(arena, i); ok && len(grown)-start <= maxText {
			arena, c.out.Words[i] = grown, column.Span(start, len(grown)-start)
		} else {
			arena = grown[:start]
			c.out.SetNull(i)
		}
	}
	c.out.Bytes = arena
}

// slice fills out with the part of the first argument that f picks in each row, without copying it.
func (c call) slice(f func(text []byte, i int) (from, to int, ok bool)) {
	x := c.args[0]
	c.out.Borrow(x.vec.Bytes)
	for i := range c.out.Words {
		if from, to, ok := f(x.text(i), i); ok {
			offset, _ := column.Unspan(x.word(i))
			c.out.Words[i] = column.Span(offset+from, to-from)
		} else {
			c.out.SetNull(i)
		}
	}
}

// finite returns the word of f, which is not ok if it is infinite or NaN.
func finite(f float64) (word uint64, ok bool) {
	word = math.Float64bits(f)
	if word == 1<<63 {
		word = 0
	}
	return word, word<<1 < 0x7ff<<53
}

func asDouble(word uint64) float64 { return math.Float64frombits(word) }
