package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"

	zstdWindow = 128 << 20 // the most that the zstd command accepts unasked

	measureAt = 64 // an input is measured once it has unpacked to this part of its limit
)

// decompress puts a decompressor in front of the source, if what is pending calls for one.
func (s *Splitter) decompress() {
	format := "gzip"
	if isZstd(s.pending) {
		format = "zstd"
	} else if !bytes.HasPrefix(s.pending, []byte(gzipMagic)) {
		return
	}
	packed := s.meter
	u := &unpacker{format: format, limit: packed.limit, packed: tape{source: s.rest(&packed), recording: packed.limit > 0}}
	u.source = u.open(&u.packed)
	s.meter = meter{source: u, limit: u.limit}
}

// isZstd reports whether text begins with a frame of data, or with one to be skipped, as pzstd writes.
func isZstd(text []byte) bool {
	return bytes.HasPrefix(text, []byte(zstdMagic)) || len(text) >= 4 && text[0]&0xf0 == 0x50 && string(text[1:4]) == "\x2a\x4d\x18"
}

// An unpacker names the compression in the errors of a decompressor, and refuses a bomb before its rows are read.
type unpacker struct {
	source io.Reader
	format string

	limit, total int64 // of the unpacked bytes
	packed       tape  // records if there is a limit, until the input has been measured
}

func (u *unpacker) open(packed io.Reader) (r io.Reader) {
	var err error
	if u.format == "gzip" {
		r, err = gzip.NewReader(packed)
	} else {
		// With a concurrency of 1 the decoder starts no goroutine, and so needs no closing.
		r, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
	}
	if err != nil {
		return endedReader{err}
	}
	return r
}

func (u *unpacker) Read(p []byte) (int, error) {
	if u.isBomb() {
		return 0, tooLarge(u.limit)
	}
	n, err := u.source.Read(p)
	if u.total += int64(n); err == nil || errors.Is(err, io.EOF) || errors.Is(err, ErrInputSize) {
		return n, err
	}
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return n, fmt.Errorf("the zstd window is larger than the limit of %s (compress it without --long)", size(zstdWindow))
	}
	return n, fmt.Errorf("the %s data is damaged or cut short: %w", u.format, err)
}

// isBomb measures, once, an input that turns out to be large. Unpacking alone is far quicker than reading rows, and
// keeps only the packed bytes. No ratio would do as a sign, since a bomb may begin with data that does not shrink.
func (u *unpacker) isBomb() bool {
	t := &u.packed
	if !t.recording || u.total < u.limit/measureAt {
		return false
	}
	used := t.kept.Len()
	whole := u.open(io.MultiReader(bytes.NewReader(t.kept.Bytes()), t))
	n, _ := io.CopyN(io.Discard, whole, u.limit+1) // the reading proper reports any damage
	*t = tape{source: io.MultiReader(bytes.NewReader(t.kept.Bytes()[used:]), t.source)}
	return n > u.limit
}

// A tape keeps what is read through it, while it is recording.
type tape struct {
	source    io.Reader
	recording bool
	kept      bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error) {
	n, err := t.source.Read(p)
	if t.recording {
		t.kept.Write(p[:n])
	}
	if err != nil {
		t.source = endedReader{err} // for whoever comes to the end second
	}
	return n, err
}
