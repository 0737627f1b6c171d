package file

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
)

const (
	readSize   = 256 << 10
	sampleSize = 1 << 10 // of each end of what has been read, which tells the file from others

	maxQuoted = 1 << 20             // a quote that stays open for longer is a stray
	maxLine   = column.MaxBytes + 3 // more than any row_size

	headRecords, headSize = 64, 64 << 10 // more than the codec searches for a header
)

var errRewritten = errors.New("the file no longer holds what was read")

// A tail reads the records of one file, under whatever name.
type tail struct {
	file   *os.File
	info   os.FileInfo
	number uint64
	next   int64
	sample []byte // the first bytes of the file, and those before next
	size   int64  // when it was last read
	stuck  bool   // whether all that lay past next then was part of a record

	origin      int64 // past the zeros that a writer leaves when its file is truncated under it
	start       []byte
	firstRecord func([]byte) int
	settled     bool // whether start has all the records that it will

	buffer, spare []byte
}

func openTail(path string) (*tail, error) {
	if err := checkRegular(path); err != nil {
		return nil, err
	}
	file, err := openShared(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &tail{file: file, info: info, number: numberOf(file), size: info.Size(), start: []byte{}}, nil
}

// checkRegular comes before opening, which for a pipe can wait for ever.
func checkRegular(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a folder, a pipe or a device: give the path of an ordinary file", path)
	}
	return nil
}

// readAt appends up to n bytes to a buffer.
func (t *tail) readAt(buffer []byte, at, n int64) ([]byte, error) {
	had := len(buffer)
	buffer = slices.Grow(buffer, int(n))
	got, err := t.file.ReadAt(buffer[had:had+int(n)], at)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:had+got], err
}

func (t *tail) readSample(buffer []byte, next int64) ([]byte, error) {
	n := min(next, sampleSize)
	buffer, err := t.readAt(buffer[:0], 0, n)
	if err != nil {
		return nil, err
	}
	return t.readAt(buffer, next-n, n)
}

func (t *tail) seek(next int64) (err error) {
	t.next = next
	t.sample, err = t.readSample(t.sample, next)
	return err
}

// seekEnd passes over every whole line.
func (t *tail) seekEnd() error {
	end, err := lastLineEnd(t.file, t.size)
	if err != nil {
		return err
	}
	return t.seek(end)
}

// lastLineEnd returns the offset after the last newline, or 0.
func lastLineEnd(f *os.File, size int64) (int64, error) {
	buffer := make([]byte, 64<<10)
	for end := size; end > 0; {
		from := max(end-int64(len(buffer)), 0)
		if _, err := f.ReadAt(buffer[:end-from], from); err != nil {
			return 0, err
		}
		if at := bytes.LastIndexByte(buffer[:end-from], '\n'); at >= 0 {
			return from + int64(at) + 1, nil
		}
		end = from
	}
	return 0, nil
}

// epoch tells the file by its content, and then by its number. A copy has only the first.
func (t *tail) epoch() string {
	sum := sha256.Sum256(t.sample)
	return fmt.Sprintf("%x-%d", sum[:12], t.number)
}

func (t *tail) unread() int64 {
	if t.stuck {
		return 0
	}
	return max(t.size-t.next, 0)
}

// read appends the next records, which are valid until it is called again. If the file is finished, a last line
// needs no newline.
func (t *tail) read(messages []connect.Message, topic string, finished bool) ([]connect.Message, error) {
	info, err := t.file.Stat()
	if err != nil {
		return nil, err
	}
	size := info.Size()
	if size <= t.next || size == t.size && t.stuck && !finished {
		return messages, t.verify()
	}
	if err := t.readStart(); err != nil {
		return nil, errors.Join(t.verify(), err)
	}
	from := max(t.next, t.origin)
	next, drained := from, false
	for n := int64(readSize); len(messages) == 0 && !drained; n *= 4 {
		n = min(n, maxLine)
		if t.buffer, err = t.readAt(t.buffer[:0], from, min(n, max(size-from, 0))); err != nil {
			return nil, err
		}
		drained = int64(len(t.buffer)) < n || from+n >= size
		if messages, next = t.cut(messages, t.buffer, from, finished && drained); len(messages) == 0 && len(t.buffer) == maxLine {
			if messages, next, err = t.skipLine(from, finished); err != nil {
				return nil, err
			}
			drained = len(messages) == 0
		}
	}
	// Verifying comes last, so all that was read is known to be of the same text as what went before.
	sample, err := t.readSample(nil, next)
	if err := errors.Join(err, t.verify()); err != nil {
		return nil, err
	}
	if t.size, t.stuck = size, len(messages) == 0 || drained && !t.hasLineAfter(next-from); len(messages) > 0 {
		t.next, t.sample = next, sample
	}
	for i := range messages {
		messages[i].Topic = topic
	}
	return messages, nil
}

func (t *tail) hasLineAfter(at int64) bool {
	return at > int64(len(t.buffer)) || bytes.IndexByte(t.buffer[at:], '\n') >= 0
}

func (t *tail) verify() (err error) {
	if t.spare, err = t.readSample(t.spare, t.next); err == nil && !bytes.Equal(t.spare, t.sample) {
		return errRewritten
	}
	return err
}

// cut appends the whole records of some text that lies at an offset, and returns the offset after them.
func (t *tail) cut(messages []connect.Message, text []byte, at int64, finished bool) ([]connect.Message, int64) {
	for len(text) > 0 {
		n := t.firstRecord(text)
		whole := n > 0
		if !whole && (finished || len(text) > maxQuoted) {
			if n = firstLine(text); n == 0 && finished {
				n = len(text)
			}
		}
		if n > 0 {
			messages, text, at = append(messages, connect.Message{Data: text[:n], Offset: at}), text[n:], at+int64(n)
		}
		if !whole { // a stray quote ends the batch, so that it swallows nothing
			break
		}
	}
	return messages, at
}

// skipLine returns the beginning of a line that is too long for any row, once it has ended.
func (t *tail) skipLine(from int64, finished bool) (_ []connect.Message, next int64, err error) {
	line := []connect.Message{{Data: t.buffer, Offset: from}}
	for next = from + int64(len(t.buffer)); ; next += int64(len(t.spare)) {
		if t.spare, err = t.readAt(t.spare[:0], next, readSize); err != nil || len(t.spare) == 0 && !finished {
			return nil, from, err
		}
		if at := bytes.IndexByte(t.spare, '\n'); at >= 0 || len(t.spare) == 0 {
			return line, next + int64(at) + 1, nil
		}
	}
}
