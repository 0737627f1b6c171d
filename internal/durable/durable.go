// Package durable holds what all stored files have in common: a header with a version, checksums, the errors
// that a disk can give, and the steps that make a file's name survive a crash.
package durable

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"runtime"
	"slices"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// ErrFull is wrapped by every error that more room on the disk would cure.
var ErrFull = errors.New("the disk is full")

// Classify wraps [ErrFull] around an error of the system that means it, and returns any other as it is.
func Classify(err error) error {
	var number syscall.Errno
	if errors.Is(err, ErrFull) || !errors.As(err, &number) {
		return err
	}
	const handleDiskFull, diskFull = 39, 112 // as Windows numbers them
	if number == syscall.ENOSPC || number == syscall.EDQUOT || number == syscall.EFBIG ||
		runtime.GOOS == "windows" && (number == handleDiskFull || number == diskFull) {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return err
}

// A DamageError says where stored bytes are not those that were written.
type DamageError struct {
	File   string
	Offset int64
	Cause  string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %s; restore the data folder from a backup", e.File, e.Offset, e.Cause)
}

// A NewerError refuses a file that a later version wrote.
type NewerError struct {
	File         string
	Found, Known uint32
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format version %d, and this eddyq reads only up to %d: run a newer eddyq", e.File, e.Found, e.Known)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Sum continues a CRC-32C over some more bytes.
func Sum(sum uint32, chunks ...[]byte) uint32 {
	for _, chunk := range chunks {
		sum = crc32.Update(sum, castagnoli, chunk)
	}
	return sum
}

// Seal appends the checksum of data to it.
func Seal(data []byte) []byte { return binary.LittleEndian.AppendUint32(data, Sum(0, data)) }

// Sealed reports whether data ends in the checksum of the rest.
func Sealed(data []byte) bool {
	n := len(data) - 4
	return n >= 0 && Sum(0, data[:n]) == binary.LittleEndian.Uint32(data[n:])
}

// HeaderSize is the length of a header: 8 bytes of magic, 4 of version, a number of 8, and a checksum.
const HeaderSize = 24

// A Format is a kind of file, in the version that is written now.
type Format struct {
	Magic   string // 8 bytes
	Version uint32
}

// Header returns the first bytes of a file. What the number means is up to the format.
func (f Format) Header(number uint64) []byte {
	header := binary.LittleEndian.AppendUint32([]byte(f.Magic), f.Version)
	return Seal(binary.LittleEndian.AppendUint64(header, number))
}

// ReadHeader checks a file's header, and returns its number.
func (f Format) ReadHeader(file io.ReaderAt, path string) (uint64, error) {
	var header [HeaderSize]byte
	n, err := file.ReadAt(header[:], 0)
	switch version := binary.LittleEndian.Uint32(header[8:]); {
	case err != nil && !errors.Is(err, io.EOF):
		return 0, err
	case n < HeaderSize:
		return 0, &DamageError{path, int64(n), "the file ends within its header"}
	case string(header[:8]) != f.Magic || !Sealed(header[:]):
		return 0, &DamageError{path, 0, "the header fails its checksum"}
	case version > f.Version:
		return 0, &NewerError{path, version, f.Version}
	}
	return binary.LittleEndian.Uint64(header[12:]), nil
}

// SyncDir makes the names in a folder durable.
func SyncDir(fs vfs.FS, dir string) error {
	folder, err := fs.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// MakeDir creates a folder and its parents, durably.
func MakeDir(fs vfs.FS, dir string) error {
	parent := fs.PathDir(dir)
	if _, err := fs.Stat(dir); err == nil || parent == dir {
		// A process may have died between making the folder and syncing its parent, which we need not be allowed to read.
		_ = SyncDir(fs, parent)
		return nil
	}
	if err := MakeDir(fs, parent); err != nil {
		return err
	}
	if err := fs.MkdirAll(dir, 0o750); err != nil {
		return Classify(err)
	}
	return Classify(SyncDir(fs, parent))
}

// Temporary ends the name of a file that is not yet whole. Whoever finds one after a crash may remove it.
const Temporary = ".tmp"

// Replace gives a file the contents that write produces. After a crash it has all of those, or its old ones.
func Replace(fs vfs.FS, path string, write func(io.Writer) error) error {
	file, err := fs.Create(path+Temporary, vfs.WriteCategoryUnspecified)
	if err != nil {
		return Classify(err)
	}
	if err = write(&pacer{file: file}); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = fs.Rename(path+Temporary, path)
	}
	if err != nil {
		_ = fs.Remove(path + Temporary) // it only takes room
		return Classify(err)
	}
	return Classify(SyncDir(fs, fs.PathDir(path)))
}

// A pacer syncs a file as it grows. One sync of a large file would hold up those of the log, on the same disk.
type pacer struct {
	file     vfs.File
	unsynced int
}

func (p *pacer) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	if p.unsynced += n; err == nil && p.unsynced >= 1<<20 {
		p.unsynced, err = 0, p.file.SyncData()
	}
	return n, err
}

// WriteFile is [Replace] for contents that are at hand.
func WriteFile(fs vfs.FS, path string, data []byte) error {
	return Replace(fs, path, func(w io.Writer) error {
		_, err := w.Write(slices.Clone(data)) // a vfs file may alter what it is given
		return err
	})
}
