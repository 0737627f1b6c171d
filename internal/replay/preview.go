package replay

import (
	"bytes"
	"errors"
	"io"
	"time"
)

// A pipe is previewed for so long from its first byte, or for so many bytes.
const (
	previewTime = time.Second
	previewSize = 16 << 20
)

// errMore ends the preview of a pipe that has not itself ended.
var errMore = errors.New("the pipe gave no whole row in its first 16 MiB")

// A Preview is a look at a file before its replay, which takes nothing away from that.
type Preview struct {
	path string
	file *file

	// Of a pipe:
	taken   []byte
	ended   error
	partial bool
	pending chan arrival // a read that is under way, or nil
}

type arrival struct {
	bytes []byte
	err   error
}

// NewPreview opens a file, or stdin for "-". It reads nothing, so an error is a mistake in the path.
func NewPreview(path string, stdin io.Reader) (*Preview, error) {
	f, err := openFile(path, stdin)
	return &Preview{path: path, file: f}, err
}

// Name returns the file's name in messages.
func (p *Preview) Name() string { return p.file.name }

// Extend takes more of a pipe, and reports whether there could be more still to preview.
func (p *Preview) Extend() bool {
	defer func() { p.partial = p.file.live && p.ended == nil }()
	var deadline <-chan time.Time
	for p.file.live && p.ended == nil && len(p.taken) < previewSize {
		if p.pending == nil {
			p.pending = make(chan arrival, 1)
			go func(pending chan<- arrival) {
				buf := make([]byte, 64<<10)
				n, err := p.file.input.Read(buf)
				pending <- arrival{buf[:n], err}
			}(p.pending)
		}
		select {
		case a := <-p.pending:
			p.taken, p.ended, p.pending = append(p.taken, a.bytes...), a.err, nil
			if deadline == nil {
				deadline = time.After(previewTime)
			}
		case <-deadline:
			return true
		}
	}
	return false
}

// IsPartial reports whether the preview was of only the beginning of a pipe.
func (p *Preview) IsPartial() bool { return p.partial }

// Bytes returns a reader of a regular file, or of what has been taken from a pipe.
func (p *Preview) Bytes() io.Reader {
	if !p.file.live {
		return io.NewSectionReader(p.file.regular, 0, p.file.size)
	}
	end := p.ended
	if end == nil {
		end = errMore
	}
	return io.MultiReader(bytes.NewReader(p.taken), failing{end})
}

// Close closes a regular file. A pipe stays open for the replay.
func (p *Preview) Close() { p.file.close() }

// resume returns a previewed pipe as a file that starts from its beginning again.
func (p *Preview) resume() *file {
	return &file{name: p.file.name, live: true, high: never, input: (*resumed)(p)}
}

type resumed Preview

func (p *resumed) Read(buf []byte) (int, error) {
	if len(p.taken) == 0 && p.pending != nil {
		a := <-p.pending
		p.taken, p.ended, p.pending = a.bytes, a.err, nil
	}
	switch {
	case len(p.taken) > 0:
		n := copy(buf, p.taken)
		p.taken = p.taken[n:]
		return n, nil
	case p.ended != nil:
		return 0, p.ended
	}
	p.taken = nil
	return p.file.input.Read(buf)
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }
