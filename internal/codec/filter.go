package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A conversion rewrites text that it is shown piece by piece. It takes all of src, and remembers what it needs of it.
type conversion interface {
	convert(dst, src []byte) ([]byte, error)
	finish(dst []byte) ([]byte, error) // at the end of the input
}

// A filter reads through a conversion. It waits for its source only when it has nothing to give.
type filter struct {
	source     io.Reader
	conversion conversion
	in, out    []byte
	given      int // of out
	err        error
}

func (f *filter) Read(p []byte) (int, error) {
	for f.given == len(f.out) {
		if f.err != nil {
			return 0, f.err
		}
		n, ended := readSome(f.source, f.in)
		f.given = 0
		if f.out, f.err = f.conversion.convert(f.out[:0], f.in[:n]); f.err == nil && errors.Is(ended, io.EOF) {
			f.out, f.err = f.conversion.finish(f.out)
		}
		if f.err == nil {
			f.err = ended
		}
	}
	n := copy(p, f.out[f.given:])
	f.given += n
	return n, nil
}

// filter puts what is pending, and all that follows it, through a conversion.
func (s *Splitter) filter(c conversion) {
	s.source = &filter{source: s.rest(s.source), conversion: c, in: make([]byte, chunkSize/2)}
}

// rest takes back what is pending, and returns a reader of that and then of the source.
func (s *Splitter) rest(source io.Reader) io.Reader {
	if s.ended != nil {
		source = endedReader{s.ended}
	}
	rest := io.MultiReader(bytes.NewReader(s.pending), source)
	s.pending, s.framed, s.ended = nil, 0, nil
	return rest
}

type endedReader struct{ err error }

func (r endedReader) Read([]byte) (int, error) { return 0, r.err }

// readSome returns at least one byte, or an error.
func readSome(source io.Reader, p []byte) (n int, err error) {
	for range 100 {
		if n, err = source.Read(p); n > 0 || err != nil {
			return n, err
		}
	}
	return 0, io.ErrNoProgress
}

// A meter ends an input that passes its limit, if it has one. It stands before the filters, which may shrink the text.
type meter struct {
	source       io.Reader
	total, limit int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	if m.total += int64(n); m.limit > 0 && m.total > m.limit {
		return 0, tooLarge(m.limit)
	}
	return n, err
}

func tooLarge(limit int64) error { return fmt.Errorf("%w of %s", ErrInputSize, size(limit)) }
