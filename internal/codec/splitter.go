package codec

import (
	"errors"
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
	lines  []int   // for a document, whose Line counts rows: the input's line of each record
	dialect
}

// lineOf returns the input's line for one that is counted from c.Line.
func (c *Chunk) lineOf(line int) int {
	if len(c.lines) == 0 {
		return line
	}
	return c.lines[line-c.Line]
}

// Len returns the size of the chunk's text in bytes.
func (c *Chunk) Len() int { return c.length }

// A Splitter cuts one input into chunks.
type Splitter struct {
	parser *Parser // nil if only the names of columns are wanted
	limits Limits
	file   string
	meter  meter
	source io.Reader // the meter, behind any filters
	ended  error     // what source ended with
	err    error     // what Next has ended with

	dialect
	document *document // nil unless the input is one
	expected string    // with no parser: a heading that marks the header, if any line has it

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
	return &Splitter{parser: p, limits: p.limits, file: file, meter: meter{source: r, limit: p.limits.Input}, line: 1}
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
	*c = Chunk{File: s.file, Line: s.line, buf: c.buf, header: s.header, lines: c.lines[:0], dialect: s.dialect}
	for {
		from := s.framed
		s.framed = len(s.pending)
		switch end := s.framer.last(s.pending[from:]); {
		case end > 0:
			s.give(c, from+end)
			return nil
		case s.overLimit():
			c.fault, s.excess = tooLong(s.pending, s.limits.Row), true
			s.locate(c, s.line+1)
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
	s.locate(c, s.line)
}

// locate tells c where in a document its records lie, which end before the given line.
func (s *Splitter) locate(c *Chunk, end int) {
	if s.document != nil {
		c.lines = s.document.take(c.lines, c.Line, end)
	}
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
	n, err := readSome(s.source, room)
	s.pending, s.ended = s.pending[:had+n], err
}

// end returns what to report once the source has ended.
func (s *Splitter) end() error {
	if errors.Is(s.ended, io.EOF) {
		return io.EOF
	}
	if fault, ok := errors.AsType[*Error](s.ended); ok {
		return &Error{File: s.file, Line: fault.Line, Schema: -1, Reason: fault.Reason}
	}
	return &Error{File: s.file, Schema: -1, Reason: s.ended}
}
