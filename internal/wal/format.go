package wal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
)

// A segment is a header that holds its first position, a mark, and then records.
// The mark is a position up to which the segment is known to have been synced, with a checksum.
// A record is its payload's length, the payload's checksum, a checksum of those two and of its position, and the payload.
var format = durable.Format{Magic: "eddyqlog", Version: 1}

const (
	markOffset  = durable.HeaderSize
	markSize    = 12
	firstOffset = markOffset + markSize
	frameSize   = 12
	suffix      = ".log"
)

func segmentName(base Position) string { return fmt.Sprintf("%020d%s", base, suffix) }

func parseName(name string) (Position, bool) {
	base, err := strconv.ParseInt(strings.TrimSuffix(name, suffix), 10, 64)
	return Position(base), err == nil && base >= 0 && name == segmentName(Position(base))
}

func encodeMark(at Position) []byte {
	return durable.Seal(binary.LittleEndian.AppendUint64(nil, uint64(at)))
}

func frameSum(frame []byte, at Position) uint32 {
	return durable.Sum(uint32(at)^uint32(at>>32)^0x9e3779b9, frame[:8])
}

func appendFrame(to []byte, at Position, size int, sum uint32) []byte {
	to = binary.LittleEndian.AppendUint32(to, uint32(size))
	to = binary.LittleEndian.AppendUint32(to, sum)
	return binary.LittleEndian.AppendUint32(to, frameSum(to[len(to)-8:], at))
}

// A segment is an open file of the log.
type segment struct {
	file vfs.File
	path string
	base Position

	ahead   []byte // bytes that were read ahead
	aheadAt Position
}

func openSegment(fs vfs.FS, dir string, base Position) (*segment, error) {
	s := &segment{path: fs.PathJoin(dir, segmentName(base)), base: base}
	var err error
	if s.file, err = fs.Open(s.path); err != nil {
		return nil, err
	}
	first, err := format.ReadHeader(s.file, s.path)
	if err == nil && Position(first) != base {
		err = &durable.DamageError{File: s.path, Cause: fmt.Sprintf("it starts at position %d, which is not what its name says", first)}
	}
	if err != nil {
		s.file.Close()
		return nil, err
	}
	return s, nil
}

func (s *segment) offset(at Position) int64 { return firstOffset + int64(at-s.base) }

func (s *segment) damage(at Position, cause string) error {
	return &durable.DamageError{File: s.path, Offset: s.offset(at), Cause: cause}
}

func (s *segment) mark() (Position, error) {
	var mark [markSize]byte
	if _, err := s.file.ReadAt(mark[:], markOffset); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	if !durable.Sealed(mark[:]) {
		return 0, &durable.DamageError{File: s.path, Offset: markOffset, Cause: "the mark fails its checksum"}
	}
	return Position(binary.LittleEndian.Uint64(mark[:])), nil
}

// bytes returns n bytes from a position, or nil if the file or the limit ends before them.
func (s *segment) bytes(at Position, n int64, limit Position) ([]byte, error) {
	const readAhead = 64 << 10
	if n > int64(limit-at) {
		return nil, nil
	}
	if at < s.aheadAt || int64(at-s.aheadAt)+n > int64(len(s.ahead)) {
		want := int(min(n+readAhead, int64(limit-at)))
		buffer := slices.Grow(s.ahead[:0], want)[:want]
		got, err := s.file.ReadAt(buffer, s.offset(at))
		if s.ahead, s.aheadAt = buffer[:got], at; err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if int64(got) < n {
			return nil, nil
		}
	}
	return s.ahead[at-s.aheadAt:][:n], nil
}

// record returns the payload at a position, which must end by the limit. It also returns where the record
// ends, even with an error, if its frame is sound.
func (s *segment) record(at, limit Position) (payload []byte, end Position, err error) {
	frame, err := s.bytes(at, frameSize, limit)
	switch {
	case err != nil:
		return nil, at, err
	case frame == nil:
		return nil, at, s.damage(at, "the file ends where a record should be")
	case frameSum(frame, at) != binary.LittleEndian.Uint32(frame[8:]):
		return nil, at, s.damage(at, "a record's frame fails its checksum")
	}
	size, sum := frameSize+int64(binary.LittleEndian.Uint32(frame)), binary.LittleEndian.Uint32(frame[4:])
	end = at + Position(size)
	whole, err := s.bytes(at, size, limit)
	switch {
	case err != nil:
		return nil, end, err
	case whole == nil:
		return nil, end, s.damage(at, "the file ends within a record")
	case durable.Sum(0, whole[frameSize:]) != sum:
		return nil, end, s.damage(at, "a record fails its checksum")
	}
	return whole[frameSize:], end, nil
}
