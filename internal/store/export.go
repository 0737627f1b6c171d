package store

import (
	"fmt"
	"io"
	"path"
	"path/filepath"

	"github.com/eddyq/eddyq/internal/durable"
	"github.com/eddyq/eddyq/internal/wal"
)

// Export gives visit each file of the checkpoint and the keys, while the store is in use.
func (s *Store) Export(visit func(name string, contents io.Reader) error) error {
	s.backingUp.Lock()
	defer s.backingUp.Unlock()
	defer func() { _ = s.fs.RemoveAll(s.path(stagingDir)) }() // the next export or start tries again
	if err := s.stage(); err != nil {
		return durable.Classify(err)
	}
	names, err := s.staged()
	if err != nil {
		return err
	}
	for _, name := range names {
		file, err := s.fs.Open(s.path(stagingDir, name))
		if err != nil {
			return err
		}
		err = visit(name, file)
		if file.Close(); err != nil {
			return err
		}
	}
	return nil
}

// NeverChanges reports whether an exported file has the same contents in every later export that has it,
// even one from a store that has imported it.
func NeverChanges(name string) bool { return path.Ext(name) == ".sst" }

// A Put makes one file of an import, with the contents that write produces. Several may run at once.
type Put func(name string, write func(io.Writer) error) error

// Import opens a store in an empty folder, with the exported files that fill puts there, and an empty log that starts at a position.
func Import(options Options, start wal.Position, fill func(Put) error) (*Store, error) {
	s := newStore(options)
	if names, _ := s.fs.List(s.dir); len(names) > 0 {
		return nil, fmt.Errorf("cannot restore into %s, which is not empty", s.dir)
	}
	if err := durable.MakeDir(s.fs, s.path(keysDir)); err != nil {
		return nil, err
	}
	err := fill(func(name string, write func(io.Writer) error) error {
		if name != checkpointFile && path.Dir(name) != keysDir || !filepath.IsLocal(name) {
			return fmt.Errorf("this is not a checkpoint of eddyq: it holds %q", name)
		}
		return durable.Replace(s.fs, s.path(name), write)
	})
	if err != nil {
		return nil, err
	}
	log, err := wal.Open(s.fs, s.path(logDir), wal.Options{Start: start})
	if err != nil {
		return nil, err
	}
	if err := log.Close(); err != nil {
		return nil, err
	}
	if err := s.writeVersion(Version); err != nil {
		return nil, err
	}
	return Open(options)
}
