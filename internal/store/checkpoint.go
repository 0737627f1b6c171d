package store

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
)

// A checkpoint is a header that holds the length of its contents, its stamp, and then the contents in blocks,
// each followed by its checksum.
var checkpointFormat = durable.Format{Magic: "eddyqchk", Version: 1}

const (
	checkpointBlock = 1 << 20
	firstBlock      = durable.HeaderSize + stampSize
)

// WriteCheckpoint syncs the database, and then replaces the checkpoint with the chunks joined, which it may alter.
// A crash or an error leaves the old one or the new one. The caller has synced the log as far as the checkpoint reaches.
func (s *Store) WriteCheckpoint(chunks ...[]byte) error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	stamp, err := s.stamp()
	if err != nil {
		return err
	}
	return durable.Replace(s.fs, s.path(checkpointFile), func(file io.Writer) error { return writeBlocks(file, stamp, chunks) })
}

func writeBlocks(file io.Writer, stamp uint64, chunks [][]byte) error {
	left := 0
	for _, chunk := range chunks {
		left += len(chunk)
	}
	w := bufio.NewWriterSize(file, 64<<10) // it keeps its first error for Flush
	_, _ = w.Write(checkpointFormat.Header(uint64(left)))
	_, _ = w.Write(durable.Seal(binary.LittleEndian.AppendUint64(nil, stamp)))
	filled, sum := 0, uint32(0)
	for _, chunk := range chunks {
		for len(chunk) > 0 {
			n := min(len(chunk), checkpointBlock-filled)
			sum = durable.Sum(sum, chunk[:n]) // first, since a vfs file may alter what it is given
			_, _ = w.Write(chunk[:n])
			chunk, filled, left = chunk[n:], filled+n, left-n
			if filled == checkpointBlock || left == 0 {
				_, _ = w.Write(binary.LittleEndian.AppendUint32(nil, sum))
				filled, sum = 0, 0
			}
		}
	}
	return w.Flush()
}

// An openedCheckpoint has been read as far as its first block.
type openedCheckpoint struct {
	vfs.File
	size, stamp uint64
}

func (s *Store) openCheckpoint() (c openedCheckpoint, err error) {
	path := s.path(checkpointFile)
	if c.File, err = s.fs.Open(path); err != nil {
		return c, err
	}
	var stamp [stampSize]byte
	if c.size, err = checkpointFormat.ReadHeader(c, path); err == nil {
		if _, err = c.ReadAt(stamp[:], durable.HeaderSize); errors.Is(err, io.EOF) || err == nil {
			if err = nil; !durable.Sealed(stamp[:]) {
				err = &durable.DamageError{File: path, Offset: durable.HeaderSize, Cause: "the stamp fails its checksum"}
			}
		}
	}
	if c.stamp = binary.LittleEndian.Uint64(stamp[:]); err != nil {
		c.Close()
	}
	return c, err
}

// ReadCheckpoint returns the contents of the latest checkpoint, or nil if none has been written.
func (s *Store) ReadCheckpoint() ([]byte, error) {
	file, err := s.openCheckpoint()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	path, size := s.path(checkpointFile), file.size
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	blocks := (size + checkpointBlock - 1) / checkpointBlock
	if want := firstBlock + size + 4*blocks; size > uint64(info.Size()) || want != uint64(info.Size()) {
		return nil, &durable.DamageError{File: path, Offset: int64(min(want, uint64(info.Size()))), Cause: "its length is not the one in its header"}
	}
	data := make([]byte, size+4) // each checksum is read into the place of the next block
	for at, offset := uint64(0), int64(firstBlock); at < size; at += checkpointBlock {
		block := data[at : min(at+checkpointBlock, size)+4]
		if n, err := file.ReadAt(block, offset); n < len(block) {
			return nil, err
		}
		if !durable.Sealed(block) {
			return nil, &durable.DamageError{File: path, Offset: offset, Cause: "the block that starts there fails its checksum"}
		}
		offset += int64(len(block))
	}
	return data[:size], nil
}
