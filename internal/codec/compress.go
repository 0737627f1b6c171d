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
)

// decompress puts a decompressor in front of the source, if what is pending calls for one.
func (s *Splitter) decompress() {
	isGzip := bytes.HasPrefix(s.pending, []byte(gzipMagic))
	if !isGzip && !bytes.HasPrefix(s.pending, []byte(zstdMagic)) || s.ended != nil && !errors.Is(s.ended, io.EOF) {
		return
	}
	var packed io.Reader = bytes.NewReader(s.pending)
	if s.ended == nil {
		packed = io.MultiReader(packed, s.source)
	}
	var u unpacker
	var err error
	if isGzip {
		u.format = "gzip"
		u.source, err = gzip.NewReader(packed)
	} else {
		// With a concurrency of 1 the decoder starts no goroutine, and so needs no closing.
		u.format = "zstd"
		u.source, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
	}
	s.source, s.pending, s.total, s.ended = u, nil, 0, u.explain(err)
}

// An unpacker names the compression in the errors of a decompressor.
type unpacker struct {
	source io.Reader
	format string
}

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.source.Read(p)
	return n, u.explain(err)
}

func (u unpacker) explain(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("the %s data is damaged or cut short: %w", u.format, err)
}
