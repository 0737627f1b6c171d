package replay

import (
	"errors"
	"io"
	"os"
	"slices"
)

// A file is one input. It is mixed if its rows name their streams.
type file struct {
	name  string
	live  bool // not a regular file, so a read may wait for a writer
	size  int64
	read  int64
	lanes []*lane // one for each of its parser's schemas
	high  int64   // the greatest time read

	input   io.Reader
	regular *io.SectionReader // the same bytes again, unless it is live
	closer  io.Closer         // nil if closing is someone else's business
	reader  *reader
	sorted  *sorted // in place of all these, for rows that have been read and sorted
}

var errDirectory = errors.New("is a directory")

func openPath(path string) (*file, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errDirectory
	case !info.Mode().IsRegular():
		return &file{name: path, live: true, high: never, input: &pipe{path: path}}, nil
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	size := info.Size()
	return &file{name: path, size: size, high: never, input: opened, regular: io.NewSectionReader(opened, 0, size), closer: opened}, nil
}

// openStdin tells a pipe from a regular file that the shell has redirected.
func openStdin(stdin io.Reader) *file {
	f := &file{name: "stdin", live: true, high: never, input: stdin}
	if opened, ok := stdin.(*os.File); ok {
		if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() {
			if at, err := opened.Seek(0, io.SeekCurrent); err == nil {
				f.live, f.size, f.regular = false, info.Size()-at, io.NewSectionReader(opened, at, info.Size()-at)
			}
		}
	}
	return f
}

// A pipe is opened by its first read, because opening one waits for its writer. It closes itself at its end.
type pipe struct {
	path   string
	opened *os.File
}

func (p *pipe) Read(buf []byte) (n int, err error) {
	if p.opened == nil {
		if p.opened, err = os.Open(p.path); err != nil {
			return 0, err
		}
	}
	if n, err = p.opened.Read(buf); err != nil {
		_ = p.opened.Close() // nothing was written
	}
	return n, err
}

// close ends the file's lanes, which keep the rows that they hold, and frees the rest.
func (f *file) close() {
	for _, l := range f.lanes {
		l.ended = true
	}
	if f.closer != nil {
		_ = f.closer.Close() // nothing was written
	}
	f.closer, f.reader, f.sorted = nil, nil, nil
}

func (f *file) isMixed() bool { return len(f.lanes) > 1 }
func (f *file) isTable() bool { return f.lanes[0].source.Table != nil }

// hasTimed reports whether rows with a time may be still to come.
func (f *file) hasTimed() bool {
	return slices.ContainsFunc(f.lanes, func(l *lane) bool { return !l.ended && l.source.isTimed() })
}

// hasUntimed reports whether rows with no time may be still to come.
func (f *file) hasUntimed() bool {
	return slices.ContainsFunc(f.lanes, func(l *lane) bool { return !l.ended && !l.source.isTimed() })
}

// isHeld reports whether a lane still has rows of the blocks read so far.
func (f *file) isHeld() bool {
	return slices.ContainsFunc(f.lanes, func(l *lane) bool { return len(l.pieces) > 0 })
}
