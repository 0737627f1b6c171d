package store

import (
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// A shelf's keys start with [Windows], ShelfKind and its number.
const (
	ShelfKind       = 's'
	ShelfPrefixSize = 10
)

// cutAtShelves gives each shelf of a DISK window files of its own. Rows come in the order of their keys, so their
// files can then sink through the levels unread. In a file with an index they would be copied whenever that is merged.
func cutAtShelves(first []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	switch {
	case len(first) == 0 || Space(first[0]) < Windows:
		end = Windows.Key()
	case len(first) >= ShelfPrefixSize && Space(first[0]) == Windows && first[1] == ShelfKind:
		end = After(first[:ShelfPrefixSize])
	}
	return pebble.SpanPolicy{}, end, nil
}

const (
	// PaceBytes is how much a writer in bulk may write for each call of [Store.Pace].
	PaceBytes = 1 << 20

	easyDepth    = 24 // of the files that wait to be merged
	pausePerFile = 2 * time.Millisecond
	longestPause = 100 * time.Millisecond
)

// Pace slows a writer that is outrunning the merging of files, since a read must search each one that waits.
// Pebble's own remedy is to stop all writers until a merge has ended, which on a full disk is never.
func (s *Store) Pace() {
	var depth int32
	measure := func() error { // it waits for any write to the manifest
		depth = s.db.Metrics().Levels[0].Sublevels
		return nil
	}
	if s.Full() == nil && s.room.unlessFull(measure) == nil {
		time.Sleep(min(time.Duration(depth-easyDepth)*pausePerFile, longestPause))
	}
}
