package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

const byteOrderMark = "\xef\xbb\xbf"

// sniff tells what kind of input this is, and reads up to its first row. Every decision about the input as a
// whole is made here: compression, encoding, format and header. Past it, the text is UTF-8 records that end in newlines.
func (s *Splitter) sniff() error {
	s.readMagic()
	s.decompress()
	s.readMagic()
	s.pending = bytes.TrimPrefix(s.pending, []byte(byteOrderMark))
	for {
		line, err := s.peek(framer{})
		if err != nil {
			return err
		}
		text := bytes.TrimSpace(line)
		if form := foreignForm(text); form != "" {
			return s.fail(&Error{Reason: fmt.Errorf("%w: %s", ErrUnsupported, form)})
		}
		switch {
		case len(bytes.Trim(text, ", ")) == 0:
			s.drop(len(line))
		case text[0] == '{':
			return nil
		default:
			return s.readHeader(',')
		}
	}
}

// readMagic reads enough to tell a magic number. A line may be shorter than that, and must not be kept waiting.
func (s *Splitter) readMagic() {
	for len(s.pending) < len(zstdMagic) && s.ended == nil && bytes.IndexByte(s.pending, '\n') < 0 {
		s.read()
	}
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
	case begins("\xff\xfe"), begins("\xfe\xff"), len(line) > 1 && (line[0] == 0) != (line[1] == 0):
		return "it is UTF-16; save it as UTF-8"
	case begins("{") && len(line) > 1 && !bytes.Contains(line, []byte("}\r{")):
		return "" // whatever else is wrong with it is the fault of one row
	case bytes.IndexByte(line, 0) >= 0:
		return "it is not text; give CSV or NDJSON"
	case bytes.IndexByte(line, '\r') >= 0:
		return "its lines end in a carriage return alone; save it with LF or CRLF"
	case string(line) == "{":
		return "it is pretty-printed JSON; put each object on one line, as `jq -c .` does"
	case isArray(line):
		return "it is a JSON array; put each object on its own line, as `jq -c '.[]'` does"
	}
	return ""
}

// isArray tells the start of a JSON array from a heading in brackets.
func isArray(line []byte) bool {
	if len(line) == 0 || line[0] != '[' {
		return false
	}
	next := rawjson.Space(line, 1)
	return next == len(line) || strings.IndexByte(`{["]`, line[next]) >= 0
}
