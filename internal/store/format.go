package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/eddyq/eddyq/internal/durable"
)

// Version is the format of the whole folder, with the contents of its records, checkpoint and keys.
const Version = 1

const formatText = "eddyq data format %d\n"

func (s *Store) upgrade(bool) error {
	path := s.path(formatFile)
	file, err := s.fs.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return durable.WriteFile(s.fs, path, fmt.Appendf(nil, formatText, Version))
	} else if err != nil {
		return err
	}
	defer file.Close()
	var version uint32
	if _, err := fmt.Fscanf(io.LimitReader(file, 64), formatText, &version); err != nil {
		return &durable.DamageError{File: path, Cause: "it names no format"}
	}
	if version > Version {
		return &durable.NewerError{File: path, Found: version, Known: Version}
	}
	return nil
}
