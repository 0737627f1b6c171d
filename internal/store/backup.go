package store

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
	"github.com/eddyq/eddyq/internal/wal"
)

// stagingDir holds links to the files that a backup is sending.
const stagingDir = "backup" + durable.Temporary

// ErrBackingUp is the error for a backup that is asked for during another.
var ErrBackingUp = errors.New("another backup is being taken: try again when it has finished")

// Backup writes the folder as a tar archive, while the store is in use. It holds all that was synced before the call.
//
// The copy is one that a crash could have left: the checkpoint and the keys are taken together, and the log after them,
// so it reaches at least as far as they do. FORMAT comes last, so no part of an archive can be mistaken for a whole.
func (s *Store) Backup(w io.Writer, now time.Time) error {
	if !s.backingUp.TryLock() {
		return ErrBackingUp
	}
	defer s.backingUp.Unlock()
	defer s.log.Pin()()
	defer func() { _ = s.fs.RemoveAll(s.path(stagingDir)) }() // the next backup or start tries again
	if err := s.stage(); err != nil {
		return durable.Classify(err)
	}

	archive := tar.NewWriter(w)
	create := func(name string, size int64) (io.Writer, error) {
		return archive, archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o640, ModTime: now})
	}
	names, err := s.staged()
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := s.send(s.path(stagingDir, name), name, create); err != nil {
			return err
		}
	}
	if err := s.log.Copy(func(name string, size int64) (io.Writer, error) { return create(path.Join(logDir, name), size) }); err != nil {
		return err
	}
	if err := s.send(s.path(formatFile), formatFile, create); err != nil {
		return err
	}
	return archive.Close()
}

func (s *Store) stage() error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	if s.closed {
		return wal.ErrClosed
	}
	if err := s.fs.RemoveAll(s.path(stagingDir)); err != nil {
		return err
	}
	// Pebble copies only as much of its manifest as it has written since it was opened, which may be none.
	if _, err := s.stamp(); err != nil {
		return err
	}
	if err := s.room.unlessFull(func() error { return s.db.Checkpoint(s.path(stagingDir, keysDir)) }); err != nil {
		return err
	}
	if !s.exists(s.path(checkpointFile)) {
		return nil
	}
	return vfs.LinkOrCopy(s.fs, s.path(checkpointFile), s.path(stagingDir, checkpointFile))
}

// staged lists what stage has linked, by the names that it has in a data folder.
func (s *Store) staged() ([]string, error) {
	names, err := s.fs.List(s.path(stagingDir, keysDir))
	for i, name := range names {
		names[i] = path.Join(keysDir, name)
	}
	if s.exists(s.path(stagingDir, checkpointFile)) {
		names = append(names, checkpointFile)
	}
	return names, err
}

func (s *Store) send(from, name string, create func(string, int64) (io.Writer, error)) error {
	file, err := s.fs.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	w, err := create(name, info.Size())
	if err == nil {
		_, err = io.CopyN(w, file, info.Size())
	}
	return err
}

// Vacant returns an error unless a backup can go to a path: that must be an empty folder, or nothing.
func Vacant(fs vfs.FS, dir string) error {
	if info, err := fs.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file: a backup needs a new folder", dir)
	}
	if names, _ := fs.List(dir); len(names) > 0 {
		return fmt.Errorf("%s is not empty: a backup needs a new folder", dir)
	}
	return nil
}

// Unpack makes a data folder from what [Store.Backup] wrote, and returns its size. The folder must be empty or absent,
// and is left so if Unpack fails.
func Unpack(fs vfs.FS, dir string, archive io.Reader) (size int64, err error) {
	if err := Vacant(fs, dir); err != nil {
		return 0, err
	}
	if err := durable.MakeDir(fs, dir); err != nil {
		return 0, err
	}
	if size, err = unpack(fs, dir, tar.NewReader(archive)); err != nil {
		for _, name := range contents {
			_ = fs.RemoveAll(fs.PathJoin(dir, name)) // without FORMAT, what is left is refused anyway
		}
	}
	return size, err
}

func unpack(fs vfs.FS, dir string, archive *tar.Reader) (size int64, err error) {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return 0, fmt.Errorf("the backup is not whole: %w", io.ErrUnexpectedEOF)
		} else if err != nil {
			return 0, fmt.Errorf("the backup is not whole: %w", err)
		}
		name, parent := header.Name, path.Dir(header.Name)
		ours := name == formatFile || name == checkpointFile || parent == logDir || parent == keysDir
		if !ours || !filepath.IsLocal(name) || header.Typeflag != tar.TypeReg {
			return 0, fmt.Errorf("this is not a backup of eddyq: it holds %q", name)
		}
		if err := durable.MakeDir(fs, fs.PathJoin(dir, parent)); err != nil {
			return 0, err
		}
		err = durable.Replace(fs, fs.PathJoin(dir, name), func(w io.Writer) error {
			_, err := io.Copy(w, archive)
			return err
		})
		if size += header.Size; err != nil || name == formatFile {
			return size, err
		}
	}
}
