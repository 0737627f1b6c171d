package store

import (
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
)

// A patientFS waits for room where the file system under it would fail. Pebble needs that: it ends the process
// if it cannot write its manifest, and retries a failed flush without a pause.
type patientFS struct {
	vfs.FS

	mu        sync.Mutex
	waiting   int           // operations
	cause     error         // of the latest wait
	full      chan struct{} // closed while any operation waits
	abandoned bool
}

const retryEvery = 100 * time.Millisecond

func newPatientFS(fs vfs.FS) *patientFS { return &patientFS{FS: fs, full: make(chan struct{})} }

// retry repeats an operation for as long as it finds the disk full.
func (p *patientFS) retry(operation func() error) error {
	err := durable.Classify(operation())
	if !errors.Is(err, ErrFull) {
		return err
	}
	p.mu.Lock()
	if p.cause, p.waiting = err, p.waiting+1; p.waiting == 1 {
		close(p.full)
	}
	p.mu.Unlock()
	for errors.Is(err, ErrFull) {
		time.Sleep(retryEvery)
		p.mu.Lock()
		abandoned := p.abandoned
		p.mu.Unlock()
		if abandoned {
			select {} // the folder may have a new owner, and an error would end the process
		}
		err = durable.Classify(operation())
	}
	p.mu.Lock()
	if p.waiting--; p.waiting == 0 {
		p.full = make(chan struct{})
	}
	p.mu.Unlock()
	return err
}

// abandon makes sure that the operations which are waiting never go on.
func (p *patientFS) abandon() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.abandoned = true
}

func (p *patientFS) trouble() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting > 0 {
		return p.cause
	}
	return nil
}

// await waits for done, or until an operation has to wait for room.
func (p *patientFS) await(done <-chan struct{}) error {
	p.mu.Lock()
	full := p.full
	p.mu.Unlock()
	select {
	case <-done:
		return nil
	case <-full:
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.cause
	}
}

// unlessFull runs a function, but leaves it behind if an operation has to wait for room.
func (p *patientFS) unlessFull(run func() error) error {
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = run()
	}()
	if full := p.await(done); full != nil {
		return full
	}
	return err
}

func (p *patientFS) Unwrap() vfs.FS { return p.FS }

func (p *patientFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	// Pebble points a marker at a new manifest before it has synced the manifest's name.
	if strings.HasPrefix(p.PathBase(name), "marker.") {
		if err := durable.SyncDir(p.FS, p.PathDir(name)); err != nil {
			return nil, err
		}
	}
	var file vfs.File
	err := p.retry(func() (err error) {
		file, err = p.FS.Create(name, category)
		return err
	})
	if err != nil {
		return nil, err
	}
	return patientFile{file, p}, nil
}

func (p *patientFS) Rename(from, to string) error {
	return p.retry(func() error { return p.FS.Rename(from, to) })
}

// A patientFile does not repeat a sync: the system may have dropped what the first one failed to write.
type patientFile struct {
	vfs.File
	fs *patientFS
}

func (f patientFile) Write(data []byte) (written int, err error) {
	err = f.fs.retry(func() error {
		n, err := f.File.Write(data[written:])
		written += n
		return err
	})
	return written, err
}
