package service

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	scratchPrefix = "scratch-"
	scratchLock   = "LOCK"
	scratchYouth  = 10 * time.Second // within which another node may be about to lock its folder
)

// A scratch is a node's folder for copies of what JetStream holds. No other process ever reads it.
type scratch struct {
	fs   vfs.FS
	path string
	lock io.Closer
}

// openScratch makes a node's folder, and removes those of nodes that were killed. Nodes may share the storage's path.
func openScratch(in Storage, node string) (_ *scratch, err error) {
	s := &scratch{fs: vfs.Default}
	if in.inMemory() {
		s.fs, in.Path = vfs.NewMem(), "data"
	}
	s.path = s.fs.PathJoin(in.Path, scratchPrefix+node)
	if err = s.fs.MkdirAll(s.path, 0o750); err == nil {
		s.lock, err = s.fs.Lock(s.fs.PathJoin(s.path, scratchLock))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder for scratch files: %w (choose another with --storage.path)", err)
	}
	names, _ := s.fs.List(in.Path) // what cannot be removed only takes room
	for _, name := range names {
		other := scratch{fs: s.fs, path: s.fs.PathJoin(in.Path, name)}
		lock := s.fs.PathJoin(other.path, scratchLock)
		if info, err := s.fs.Stat(lock); err != nil || !strings.HasPrefix(name, scratchPrefix) || time.Since(info.ModTime()) < scratchYouth {
			continue
		}
		if other.lock, err = s.fs.Lock(lock); err == nil {
			_ = other.remove()
		}
	}
	return s, nil
}

func (s *scratch) remove() error { return errors.Join(s.lock.Close(), s.fs.RemoveAll(s.path)) }
