// Package snap codes state as bytes, for the log and for checkpoints.
//
// A [Coder] either writes or reads, and one function that hands it pointers does both, so the two cannot drift apart.
// The bytes describe nothing, not even their version: the file that holds them does that, and guards them with a checksum.
package snap

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// ErrMalformed is the error for bytes that the same calls did not write.
var ErrMalformed = errors.New("the stored state is cut short or malformed")

// ErrMismatch is the error for state that was saved from something else than what it is read into.
var ErrMismatch = errors.New("the stored state does not fit the definitions")

// A Coder writes values or reads them. The zero value writes. After an error it reads zeros.
type Coder struct {
	data    []byte   // written since the last of full, or still to be read
	full    [][]byte // large lists lie apart, so that they are copied only once
	later   func(*Coder)
	reading bool
	err     error
}

// NewWriter returns a coder that appends to a buffer.
func NewWriter(buffer []byte) *Coder { return &Coder{data: buffer} }

// NewReader returns a coder that reads data. Nothing that it gives out refers to them.
func NewReader(data []byte) *Coder { return &Coder{data: data, reading: true} }

// Reading reports whether c reads.
func (c *Coder) Reading() bool { return c.reading }

// Later ends a writer's values with those that a function will write, from state that no longer changes.
// So that can be done after a lock is released. [Coder.Finish] calls it.
func (c *Coder) Later(write func(*Coder)) { c.later = write }

// Finish writes what was left for later, if anything, into an empty buffer. It returns the room that is left there.
func (c *Coder) Finish(room []byte) []byte {
	write := c.later
	if write == nil {
		return room
	}
	c.full, c.data, c.later = append(c.full, c.data), room, nil
	write(c)
	return c.Room()
}

// Room returns the part of a writer's buffer that it has not used.
func (c *Coder) Room() []byte { return c.data[len(c.data):] }

// Chunks returns what has been written, in pieces.
func (c *Coder) Chunks() [][]byte {
	c.Finish(nil)
	return append(slices.Clip(c.full), c.data)
}

// Data returns what has been written, or what is still to be read.
func (c *Coder) Data() []byte {
	if c.Finish(nil); len(c.full) > 0 {
		c.data, c.full = slices.Concat(c.Chunks()...), nil
	}
	return c.data
}

// Err returns the first error.
func (c *Coder) Err() error { return c.err }

// Fail records an error, unless it is nil or there is one already.
func (c *Coder) Fail(err error) {
	if c.err == nil && err != nil {
		if c.err = err; c.reading {
			c.data = nil
		}
	}
}

// An Integer is any type that [Int] codes.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Int codes an integer, in fewer bytes the nearer it is to 0.
func Int[T Integer](c *Coder, n *T) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*n))
		return
	}
	value, size := binary.Varint(c.data)
	if *n = T(value); size <= 0 {
		c.Fail(ErrMalformed)
		return
	}
	c.data = c.data[size:]
}

// Ints codes some integers of one type.
func Ints[T Integer](c *Coder, all ...*T) {
	for _, n := range all {
		Int(c, n)
	}
}

// Bool codes a boolean.
func (c *Coder) Bool(b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	if Int(c, &n); c.reading {
		*b = n != 0
	}
}

// Float codes a double, bit for bit.
func (c *Coder) Float(f *float64) {
	word := math.Float64bits(*f)
	if Int(c, &word); c.reading {
		*f = math.Float64frombits(word)
	}
}

// String codes a string.
func (c *Coder) String(s *string) {
	if n := c.Len(len(*s)); c.reading {
		*s, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *s...)
	}
}

// Len writes n, or reads it. It is the number of things to follow, each of a byte at least, so that a wrong
// one cannot ask for much memory.
func (c *Coder) Len(n int) int {
	if Int(c, &n); c.reading && (n < 0 || n > len(c.data)) {
		c.Fail(ErrMalformed)
		return 0
	}
	return n
}

// Expect codes a number that the reader knows too, and fails if the two differ.
func (c *Coder) Expect(n int) {
	stored := n
	if Int(c, &stored); stored != n {
		c.Fail(ErrMismatch)
	}
}
