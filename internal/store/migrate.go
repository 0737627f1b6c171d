package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
)

// A migration turns a closed folder of one format into the next, and syncs what it writes. It need not survive a
// crash, since the backup is then put back. It must replace files and never write into them, since the backup links to them.
type migration func(fs vfs.FS, dir string) error

// migrations[i] leads from format i+1 to the next.
var migrations = [Version - 1]migration{}

// These names are the same in every format, so that any version can undo the migration of any other.
const (
	beforeDir    = "before-migration" // the folder as it was before the last migration
	afterDir     = "after-migration"  // the folder as it was when a migration was undone
	unsteadyFile = "MIGRATING"        // while it exists, only beforeDir is to be trusted
)

// upgrade brings the folder to the format that the last of the steps leads to.
func (s *Store) upgrade(steps []migration) error {
	if s.exists(s.path(unsteadyFile)) {
		s.logger.Warn("Putting back the data from before a migration that did not finish", "from", s.path(beforeDir))
		if err := s.putBack(); err != nil {
			return err
		}
	}
	known := uint32(len(steps) + 1)
	found, err := s.readVersion(s.dir)
	switch {
	case err != nil || found == known:
		return err
	case found == 0:
		return s.writeVersion(known)
	case found > known:
		err = &durable.NewerError{File: s.path(formatFile), Found: found, Known: known}
		if before, _ := s.readVersion(s.path(beforeDir)); before > 0 && before <= known {
			err = fmt.Errorf("%w, or go back to the data from before its migration with --storage.undo-migration", err)
		}
		return err
	}
	s.logger.Info("Migrating the data folder", "from", found, "to", known, "backup", s.path(beforeDir))
	if err := s.keep(beforeDir); err != nil {
		return fmt.Errorf("cannot keep a backup before the migration: %w", err)
	}
	if err := durable.WriteFile(s.fs, s.path(unsteadyFile), nil); err != nil {
		return err
	}
	for i, step := range steps[found-1:] {
		if err := step(s.fs, s.dir); err != nil {
			if failed := s.putBack(); failed != nil {
				return errors.Join(err, failed)
			}
			return fmt.Errorf("the migration to format %d failed, and the data folder is as it was: %w", int(found)+i+1, err)
		}
	}
	if err := s.writeVersion(known); err != nil {
		return err
	}
	return s.remove(unsteadyFile)
}

// UndoMigration puts a folder back as it was before its last migration, and returns the format that it has then.
// What it held instead is kept, in the subfolder whose path is returned.
func UndoMigration(options Options) (version uint32, kept string, err error) {
	s := newStore(options)
	if !s.exists(s.path(beforeDir)) {
		return 0, "", fmt.Errorf("there is no migration to undo: %s does not exist", s.path(beforeDir))
	}
	if err := s.acquire(); err != nil {
		return 0, "", err
	}
	defer s.lock.Close()
	if version, err = s.readVersion(s.path(beforeDir)); err != nil {
		return 0, "", err
	}
	if !s.exists(s.path(unsteadyFile)) {
		if now, _ := s.readVersion(s.dir); now == version || version == 0 {
			return 0, "", fmt.Errorf("there is no migration to undo: %s holds no older format than %s", s.path(beforeDir), s.dir)
		}
		if err := s.keep(afterDir); err != nil {
			return 0, "", err
		}
		if err := durable.WriteFile(s.fs, s.path(unsteadyFile), nil); err != nil {
			return 0, "", err
		}
	}
	return version, s.path(afterDir), s.putBack()
}

// keep makes a subfolder a copy of the closed folder. A crash leaves it whole or absent.
func (s *Store) keep(name string) error {
	partial := name + durable.Temporary
	if err := s.remove(partial); err != nil {
		return err
	}
	if s.exists(s.path(name)) {
		if err := s.rename(name, partial); err != nil {
			return err
		}
		if err := s.remove(partial); err != nil {
			return err
		}
	}
	if err := s.copyNames(s.dir, s.path(partial), contents); err != nil {
		return err
	}
	return s.rename(partial, name)
}

// putBack replaces the contents with those of beforeDir. It can be run again after a crash.
func (s *Store) putBack() error {
	if version, err := s.readVersion(s.path(beforeDir)); version == 0 {
		return errors.Join(err, fmt.Errorf("a migration did not finish, and %s is gone: restore the data folder from a backup", s.path(beforeDir)))
	}
	for _, name := range contents {
		if err := s.remove(name); err != nil {
			return err
		}
	}
	if err := s.copyNames(s.path(beforeDir), s.dir, contents); err != nil {
		return err
	}
	return s.remove(unsteadyFile)
}

func (s *Store) remove(name string) error {
	if err := s.fs.RemoveAll(s.path(name)); err != nil {
		return err
	}
	return durable.SyncDir(s.fs, s.dir)
}

func (s *Store) rename(from, to string) error {
	if err := s.fs.Rename(s.path(from), s.path(to)); err != nil {
		return err
	}
	return durable.SyncDir(s.fs, s.dir)
}

// copyNames copies those of the names that exist, and all that is under them, durably.
// Files that never change are linked where the file system can do that, and so take no room.
func (s *Store) copyNames(fromDir, toDir string, names []string) error {
	if err := durable.MakeDir(s.fs, toDir); err != nil {
		return err
	}
	for i, name := range names {
		from, to := s.fs.PathJoin(fromDir, name), s.fs.PathJoin(toDir, name)
		if !s.exists(from) {
			continue
		}
		info, err := s.fs.Stat(from)
		switch closedSegment := isSegment(name) && slices.ContainsFunc(names[i+1:], isSegment); {
		case err != nil:
		case info.IsDir():
			var inner []string
			if inner, err = s.fs.List(from); err == nil {
				slices.Sort(inner)
				err = s.copyNames(from, to, inner)
			}
		case name == checkpointFile || closedSegment || strings.HasSuffix(name, ".sst"):
			err = vfs.LinkOrCopy(s.fs, from, to)
		default:
			err = vfs.Copy(s.fs, from, to)
		}
		if err != nil {
			return durable.Classify(err)
		}
	}
	return durable.SyncDir(s.fs, toDir)
}

func isSegment(name string) bool { return strings.HasSuffix(name, ".log") }
