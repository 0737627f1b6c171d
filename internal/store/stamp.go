package store

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/record"

	"github.com/eddyq/eddyq/internal/durable"
)

// Pebble takes any damage in its manifest for a torn write, and opens as it was before that without a word.
// So each checkpoint has a number, its stamp, which is synced to the database first. A database with a lower one has lost keys.
var stampKey = []byte{0}

const stampSize = 12 // in the checkpoint, with its checksum

func readStamp(db *pebble.DB) (uint64, error) {
	value, closer, err := db.Get(stampKey)
	if errors.Is(err, pebble.ErrNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer closer.Close()
	stamp, _ := binary.Uvarint(value)
	return stamp, nil
}

// stamp syncs the database under a new stamp. The caller holds checkpointing.
func (s *Store) stamp() (uint64, error) {
	stamp, err := readStamp(s.db)
	if err == nil {
		err = s.db.Set(stampKey, binary.AppendUvarint(nil, stamp+1), pebble.NoSync)
	}
	if err != nil {
		return 0, err
	}
	return stamp + 1, s.Sync()
}

// checkStamp only reads, since a database that is opened for writing deletes the files that its manifest does not list.
func (s *Store) checkStamp(options *pebble.Options, want uint64) error {
	if want == 0 {
		return nil
	}
	found, err := pebble.Peek(s.path(keysDir), s.fs)
	if err != nil {
		return err
	} else if !found.Exists {
		return errors.New("its manifest is missing: restore the data folder from a backup")
	}
	options = options.Clone()
	options.ReadOnly = true
	var stamp uint64
	db, err := pebble.Open(s.path(keysDir), options)
	if err == nil {
		stamp, err = readStamp(db)
		if err = errors.Join(err, db.Close()); err != nil || stamp >= want {
			return err
		}
	}
	offset, isWhole := s.scanManifest(found.ManifestFilename)
	if err != nil && isWhole {
		return err
	}
	return &durable.DamageError{File: found.ManifestFilename, Offset: offset, Cause: "it lacks changes that were synced before the checkpoint"}
}

// scanManifest returns how far a manifest can be read, and whether that is its end.
func (s *Store) scanManifest(path string) (offset int64, isWhole bool) {
	file, err := s.fs.Open(path)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	for records := record.NewReader(file, 0); ; offset = records.Offset() {
		next, err := records.Next()
		if err == nil {
			_, err = io.Copy(io.Discard, next)
		}
		if err != nil {
			return offset, errors.Is(err, io.EOF)
		}
	}
}
