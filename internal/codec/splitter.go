package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	chunkSize = 64 << 10 // with its columns, a chunk stays in a core's own cache
	padding   = 32       // zeros after a chunk's text, so that kernels may load words near its end
)

// A Chunk is a run of whole records, with all that is needed to decode it. The zero Chunk is ready for use.
type Chunk struct {
	File string
	Line int // of its first byte, from 1

	buf    []byte  // the records, which end in a newline; then the padding; then room for the decoder
	length int     // of the records
	header *header // nil for JSON
	fault  *Error  // stands in place of a record that was too long to keep
}

// Len returns the size of the chunk's text in bytes.
func (c *Chunk) Len() int { return c.length }

// A Splitter cuts one input into chunks.
type Splitter struct {
	parser *Parser // nil if only the names of columns are wanted
	limits Limits
	file   string
	source io.Reader
	total  int64 // bytes read from source
	ended  error // what source ended with
	err    error // what Next has ended with

	begun   bool
	header  *header
	framer  framer
	pending []byte // read, and not yet given out
	framed  int    // how much of it the framer has seen
	line    int    // of its first byte
	excess  bool   // whether it is the rest of a record that was too long
}

// NewSplitter returns a splitter that has read nothing yet. The file's name is for messages.
func (p *Parser) NewSplitter(r io.Reader, file string) *Splitter {
	return &Splitter{parser: p, limits: p.limits, file: file, source: r, line: 1}
}

// Next fills c with the next records, reusing its memory. It waits for one whole record, and never for more.
// It returns io.EOF at the end. Any other error is an [*Error], and is final.
func (s *Splitter) Next(c *Chunk) error {
	if s.err == nil {
		s.err = s.next(c)
	}
	return s.err
}

func (s *Splitter) next(c *Chunk) error {
	if !s.begun {
		s.begun = true
		if err := s.sniff(); err != nil {
			return err
		}
	}
	if s.excess {
		if err := s.dropExcess(); err != nil {
			return err
		}
	}
	*c = Chunk{File: s.file, Line: s.line, buf: c.buf, header: s.header}
	for {
		from := s.framed
		s.framed = len(s.pending)
		switch end := s.framer.last(s.pending[from:]); {
		case end > 0:
			s.give(c, from+end)
			return nil
		case s.overLimit():
			c.fault, s.excess = tooLong(s.pending, s.limits.Row), true
			return nil
		case s.ended == nil:
			s.read()
		case len(s.pending) == 0 || !errors.Is(s.ended, io.EOF):
			return s.end()
		default:
			s.pending = append(s.pending, '\n')
			s.give(c, len(s.pending))
			return nil
		}
	}
}

// overLimit reports whether what is pending is too long for one record, even if its last byte begins a CRLF.
func (s *Splitter) overLimit() bool { return len(s.pending) > s.limits.Row+1 }

// give moves the first n pending bytes to c. The two trade buffers, so that only the remainder is copied.
func (s *Splitter) give(c *Chunk, n int) {
	text := s.pending
	s.pending = append(c.buf[:0], text[n:]...)
	s.framed = len(s.pending)
	s.line += countLines(text[:n])
	c.buf, c.length = append(text[:n], make([]byte, padding)...), n
}

// drop discards the first n pending bytes, which the framer has seen.
func (s *Splitter) drop(n int) {
	s.line += countLines(s.pending[:n])
	s.pending, s.framed = s.pending[n:], 0
}

// dropExcess discards a record that is too long, a piece at a time.
func (s *Splitter) dropExcess() error {
	s.excess = false
	line := s.line
	for {
		s.line += countLines(s.pending)
		s.pending = s.pending[:0]
		if s.ended != nil {
			break
		}
		s.read()
		if end := s.framer.first(s.pending); end > 0 {
			s.drop(end)
			return nil
		}
	}
	if errors.Is(s.ended, io.EOF) && s.framer.state == inQuotes && s.line > line {
		return &Error{File: s.file, Line: line, Schema: -1, Reason: errUnclosed}
	}
	return s.end()
}

// read adds to what is pending whatever the source has ready.
func (s *Splitter) read() {
	had := len(s.pending)
	if cap(s.pending)-had < chunkSize/2 {
		s.pending = slices.Grow(s.pending, chunkSize+padding)
	}
	room := s.pending[had:min(cap(s.pending)-padding, had+chunkSize)]
	n, err := 0, error(nil)
	for tries := 0; n == 0 && err == nil; tries++ {
		if n, err = s.source.Read(room); tries == 100 && err == nil {
			err = io.ErrNoProgress
		}
	}
	if s.total += int64(n); s.limits.Input > 0 && s.total > s.limits.Input {
		n, err = 0, fmt.Errorf("%w of %s", ErrInputSize, size(s.limits.Input))
	}
	s.pending, s.ended = s.pending[:had+n], err
}

// end returns what to report once the source has ended.
func (s *Splitter) end() error {
	if errors.Is(s.ended, io.EOF) {
		return io.EOF
	}
	return &Error{File: s.file, Schema: -1, Reason: s.ended}
}
