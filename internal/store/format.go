package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/eddyq/eddyq/internal/durable"
)

// Version is the format of the whole folder, with the contents of its records, checkpoint and keys.
// A change to any of those takes a new version, an entry in [migrations], and a new sample folder: see docs/storage.md.
const Version = 1

const formatText = "eddyq data format %d\n"

// readVersion returns the format of the folder at a path, or 0 if it holds nothing of ours.
func (s *Store) readVersion(dir string) (version uint32, err error) {
	path := s.fs.PathJoin(dir, formatFile)
	file, err := s.fs.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		for _, name := range contents {
			if other := s.fs.PathJoin(dir, name); s.exists(other) {
				return 0, fmt.Errorf("%s is missing, although there is %s: choose another --storage.path, or restore the data folder from a backup", path, other)
			}
		}
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	if _, err := fmt.Fscanf(io.LimitReader(file, 64), formatText, &version); err != nil || version == 0 {
		return 0, &durable.DamageError{File: path, Cause: "it names no format"}
	}
	return version, nil
}

func (s *Store) writeVersion(version uint32) error {
	return durable.WriteFile(s.fs, s.path(formatFile), fmt.Appendf(nil, formatText, version))
}

// exists counts a file that cannot be looked at, so that its error is met and reported.
func (s *Store) exists(path string) bool {
	_, err := s.fs.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
