// Package output prints results: as JSON lines for programs, CSV for spreadsheets, tables for people, or counts.
package output

import (
	"io"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
)

// A Writer prints results in one format. After the first failed write it discards them, and every method
// that returns an error returns that one.
type Writer interface {
	// Write takes a batch of results, and may hold them back.
	Write(*engine.Results)
	// Err returns the error of the first failed write.
	Err() error
	// Flush prints the results held back, if the format can print them before the end.
	Flush() error
	// Close prints all that is left. It does not close the underlying writer.
	Close() error
}

// A Query describes the results of one query name, for the formats that are laid out before the first result.
type Query struct {
	Name     string
	Columns  []column.Field
	Relation bool // its results may be removals
	Template bool
	Tags     []string // the tag names of its instances
}

// spillSize is the capacity of a pipe on Linux, so one write can fill it.
const spillSize = 64 << 10

// A buffer collects text for few, large writes. Unlike a bufio.Writer it can be appended to in place.
type buffer struct {
	to   io.Writer
	text []byte
	err  error
}

// Err implements [Writer].
func (b *buffer) Err() error { return b.err }

// Flush implements [Writer].
func (b *buffer) Flush() error {
	if b.err == nil && len(b.text) > 0 {
		_, b.err = b.to.Write(b.text)
	}
	b.text = b.text[:0]
	return b.err
}

// spill flushes a full buffer. Called between lines, it lets no write end inside one.
func (b *buffer) spill() {
	if len(b.text) >= spillSize {
		_ = b.Flush() // kept in b.err
	}
}

func op(r *engine.Result) byte {
	if r.Removed {
		return '-'
	}
	return '+'
}
