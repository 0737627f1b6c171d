package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

// resultStart is how every result's line begins.
const resultStart = `{"query":`

// A Sink appends results to the file at one path.
type Sink struct {
	path   string
	file   *os.File // nil until it is needed, and after a failure
	info   os.FileInfo
	buffer []byte
}

// NewSink returns a sink that has opened nothing.
func NewSink(s *connectors.FileSink) *Sink { return &Sink{path: s.Path} }

// Send implements [connect.Sink]. A result is taken once its whole line is synced.
func (s *Sink) Send(_ context.Context, results []connect.Result) (taken int, err error) {
	if now, err := os.Stat(s.path); s.file == nil || err != nil || !os.SameFile(now, s.info) {
		if err := s.open(); err != nil {
			s.Close()
			return 0, err
		}
	}
	s.buffer = s.buffer[:0]
	for i := range results {
		s.buffer = append(s.buffer, results[i].Line...)
	}
	written := 0
	if _, err = s.file.Seek(0, io.SeekEnd); err == nil {
		written, err = s.file.Write(s.buffer)
	}
	if unsynced := s.file.Sync(); unsynced != nil {
		written, err = 0, errors.Join(err, unsynced)
	}
	if err != nil {
		s.Close() // opening it again removes any part of a line
	}
	return bytes.Count(s.buffer[:written], []byte{'\n'}), err
}

func (s *Sink) open() (err error) {
	s.Close()
	folder := filepath.Dir(s.path)
	if err := errors.Join(checkRegular(s.path), os.MkdirAll(folder, 0o777)); err != nil {
		return err
	}
	if s.file, err = openToAppend(s.path); err != nil {
		return err
	}
	if s.info, err = s.file.Stat(); err != nil {
		return err
	}
	if dir, err := os.Open(folder); err == nil {
		_, _ = dir.Sync(), dir.Close() // not every system can sync a folder
	}
	return s.heal()
}

// heal removes a torn last line, whose result is still in the queue. Text that is no result is kept, and given its newline.
func (s *Sink) heal() error {
	size := s.info.Size()
	end, err := lastLineEnd(s.file, size)
	if err != nil || end == size {
		return err
	}
	torn := make([]byte, min(size-end, int64(len(resultStart))))
	if _, err := s.file.ReadAt(torn, end); err != nil {
		return err
	}
	// A power cut can leave zeros in place of what was written.
	if bytes.HasPrefix([]byte(resultStart), bytes.TrimRight(torn, "\x00")) {
		return s.file.Truncate(end)
	}
	if _, err = s.file.Seek(0, io.SeekEnd); err == nil {
		_, err = s.file.WriteString("\n")
	}
	return err
}

// Close implements [connect.Sink].
func (s *Sink) Close() {
	if s.file != nil {
		_ = s.file.Close() // all that was taken is synced
		s.file = nil
	}
}
