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

	// Ordinary data unpacks to a tenth of this ratio, and one that is measured needlessly only takes a little longer.
	bombRatio = 64
	bombSize  = 256 << 10
)

// decompress puts a decompressor in front of the source, if what is pending calls for one.
func (s *Splitter) decompress() {
	format := "gzip"
	if isZstd(s.pending) {
		format = "zstd"
	} else if !bytes.HasPrefix(s.pending, []byte(gzipMagic)) {
		return
	}
	u, packed := &unpacker{format: format, limit: s.limits.Input}, s.meter
	rest := s.rest(&packed)
	if u.limit > 0 {
		var err error
		if u.head, err = io.ReadAll(io.LimitReader(rest, u.limit/bombRatio)); err != nil {
			rest = endedReader{err}
		}
		u.unread.Reset(u.head)
		rest = io.MultiReader(&u.unread, rest)
	}
	u.source = u.open(rest)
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

	limit, total int64        // of the unpacked bytes
	head         []byte       // the first packed bytes, if there is a limit and they have not been measured
	unread       bytes.Reader // of head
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

// isBomb measures, once, an input that swells suspiciously. Unpacking alone is far quicker than reading rows.
func (u *unpacker) isBomb() bool {
	if u.head == nil || u.total < bombSize || u.total < bombRatio*int64(len(u.head)-u.unread.Len()) {
		return false
	}
	n, _ := io.CopyN(io.Discard, u.open(bytes.NewReader(u.head)), u.limit+1) // the reading proper reports any damage
	u.head = nil
	return n > u.limit
}
