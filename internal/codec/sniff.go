package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// sniff tells what kind of input this is, and reads up to its first row. Every decision about the input as a
// whole is made here: compression, encoding, format and header. Past it, the text is records that end in newlines.
// No decision waits for more than the first row, nor depends on how the bytes arrive.
func (s *Splitter) sniff() error {
	s.source = &s.meter
	s.readMagic()
	s.decompress()
	s.readMagic()
	s.settleEncoding()
	for settled := false; ; settled = true {
		if s.opensArray(s.skipEmptyLines()) {
			s.readDocument()
			return nil
		}
		if !settled {
			s.settleLineEnds()
		}
		line, err := s.peek(framer{})
		if err != nil {
			return err
		}
		text := bytes.TrimSpace(line)
		if form := foreignForm(text); form != "" {
			return s.fail(&Error{Reason: fmt.Errorf("%w: %s", ErrUnsupported, form)})
		}
		switch {
		case isBlank(text):
		case bytes.HasPrefix(text, []byte(fence)) && len(text) < 16:
			s.fenced = true
		case text[0] != '{':
			return s.readHeader()
		case s.spansLines(line):
			s.readDocument()
			return nil
		default:
			return nil
		}
		s.drop(len(line))
	}
}

// readMagic reads enough to tell a magic number. A line may be shorter than that, and must not be kept waiting.
func (s *Splitter) readMagic() {
	for len(s.pending) < len(zstdMagic) && s.ended == nil && (len(s.pending) < 2 || bytes.IndexByte(s.pending, '\n') < 0) {
		s.read()
	}
}

// seek returns the offset of the first wanted byte from i on, reading as far as it must. It gives up at the end
// of the input, or past the limit of a row.
func (s *Splitter) seek(i int, wanted func(byte) bool) int {
	for ; i <= s.limits.Row; i++ {
		for i >= len(s.pending) && s.ended == nil {
			s.read()
		}
		if i >= len(s.pending) || wanted(s.pending[i]) {
			break
		}
	}
	return i
}

// at returns a byte that seek has found, or 0 if it gave up.
func (s *Splitter) at(i int) byte {
	if i > s.limits.Row || i >= len(s.pending) {
		return 0
	}
	return s.pending[i]
}

func isInk(c byte) bool { return c != ' ' && c != '\n' && c != '\r' && c != '\t' }

// isBlank reports whether a line has only separators and white space.
func isBlank(line []byte) bool { return len(bytes.Trim(line, separators+" \r\n")) == 0 }

// skipEmptyLines drops lines of white space, and returns the offset of the first other byte.
func (s *Splitter) skipEmptyLines() int {
	for {
		i := s.seek(0, isInk)
		empty := bytes.LastIndexByte(s.pending[:i], '\n') + 1
		if empty == 0 {
			return i
		}
		s.drop(empty)
	}
}

// opensArray tells the start of a JSON array from a heading in brackets.
func (s *Splitter) opensArray(i int) bool {
	return s.at(i) == '[' && strings.IndexByte("{[\"]\x00", s.at(s.seek(i+1, isInk))) >= 0
}

// spansLines reports, from the first line of some objects, whether they are laid out other than one to a line.
func (s *Splitter) spansLines(line []byte) bool {
	text := s.inUTF8(bytes.TrimSpace(line))
	end, err := rawjson.Value(text, 0, s.limits.Depth)
	if next := rawjson.Space(text, end); err == nil {
		return next < len(text) && (text[next] == '{' || text[next] == ',')
	}
	if !errors.Is(err, rawjson.ErrEnd) || len(line) > s.limits.Row {
		return false
	}
	// A line of NDJSON that was cut short is one bad row, and the next begins at the margin.
	next := s.seek(len(line), isInk)
	return s.at(next) != 0 && (s.at(next) != '{' || s.at(next-1) != '\n')
}

// peek returns the first pending record, or enough of it to pass the limit: the same bytes however they arrive.
func (s *Splitter) peek(f framer) ([]byte, error) {
	most := s.limits.Row + len("\r\n")
	for from := 0; ; s.read() {
		if end := f.first(s.pending[from:]); end > 0 {
			return s.pending[:min(from+end, most)], nil
		}
		switch from = len(s.pending); {
		case s.overLimit(), from > 0 && errors.Is(s.ended, io.EOF):
			return s.pending[:min(from, most)], nil
		case s.ended != nil:
			return nil, s.end()
		}
	}
}

// fail gives a fault the place of the first pending record.
func (s *Splitter) fail(e *Error) error {
	e.File, e.Line, e.Schema = s.file, s.line, -1
	return e
}

// foreignForm says, from its first line, why an input would be misread as CSV or NDJSON, and what to do about it.
func foreignForm(line []byte) string {
	begins := func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }
	switch {
	case begins("PK\x03\x04"), begins("\xd0\xcf\x11\xe0"):
		return "it is a zip archive or a workbook; unpack it, or save the sheet as CSV"
	case begins("PAR1\x15"):
		return "it is Parquet; export it as CSV or NDJSON"
	case begins("\xfd7zXZ"), begins("BZh") && bytes.Contains(line, []byte("1AY&SY")):
		return "it is compressed with xz or bzip2; unpack it, or use gzip or zstd"
	case begins("\xff\xfe\x00\x00"), begins("\x00\x00\xfe\xff"):
		return "it is UTF-32; save it as UTF-8"
	case begins("{"):
		return "" // whatever else is wrong with it is the fault of one row
	case bytes.IndexByte(line, 0) >= 0:
		return "it is not text; give CSV or JSON"
	}
	return ""
}
