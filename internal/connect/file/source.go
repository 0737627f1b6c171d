// Package file follows a file as it grows and is rotated, and appends results to one.
package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

const (
	pollEvery = 25 * time.Millisecond
	absent    = "absent" // the epoch while there has been no file, so that all of the first is read
)

// A Source follows the file at one path. Each record is a message, and an offset counts bytes.
type Source struct {
	path   string
	latest bool
}

// NewSource returns a source that has opened nothing. With latest and no mark, it passes over what the file holds.
func NewSource(s *connectors.FileSource, latest bool) *Source { return &Source{s.Path, latest} }

// A follower is one reading of a source.
type follower struct {
	*Source
	to    connect.Inlet
	batch connect.Batch
	tail  *tail // nil while there is no file
}

// Read implements [connect.Source].
func (s *Source) Read(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error {
	f := &follower{Source: s, to: to}
	defer f.move(nil)
	f.batch.Partition = "file:" + s.path
	if err := f.resume(from[f.batch.Partition]); err != nil {
		return err
	}
	for {
		if f.tail == nil {
			if err := f.awaitFile(ctx); err != nil {
				return err
			}
		}
		if err := f.follow(ctx); err != nil {
			return err
		}
	}
}

func (f *follower) move(to *tail) {
	if f.tail != nil {
		_ = f.tail.file.Close() // it was only read
	}
	f.tail = to
}

func (f *follower) resume(mark connect.Mark) (err error) {
	switch {
	case mark.Epoch == "" && f.latest:
		if f.tail, err = openTail(f.path); err == nil {
			return f.tail.seekEnd()
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	case mark.Epoch != "" && mark.Epoch != absent:
		if f.tail, err = find(f.path, mark); f.tail == nil && err == nil {
			return f.to.Gap(fmt.Sprintf("the file that was %s, and had been read to byte %d, is neither there nor beside it", f.path, mark.Next))
		}
	}
	return err
}

// awaitFile opens the path, once there is something at it.
func (f *follower) awaitFile(ctx context.Context) (err error) {
	for told := false; ; told = true {
		if f.tail, err = openTail(f.path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if _, err := os.Stat(filepath.Dir(f.path)); err != nil {
			return fmt.Errorf("cannot follow %s, as its folder is missing: %w", f.path, err)
		}
		if !told {
			if err := f.to.Put(ctx, &connect.Batch{Mark: connect.Mark{Partition: f.batch.Partition, Epoch: absent}}); err != nil {
				return err
			}
		}
		if !connect.Wait(ctx, pollEvery) {
			return ctx.Err()
		}
	}
}

// follow reads the file in hand until another has taken its place.
func (f *follower) follow(ctx context.Context) error {
	if err := f.tail.readStart(); err != nil {
		return fmt.Errorf("cannot follow %s: %w", f.tail.file.Name(), err)
	}
	f.to.Open(f.batch.Partition)
	if err := f.put(ctx, nil); err != nil {
		return err
	}
	for last := false; ; {
		messages, err := f.tail.read(f.batch.Messages[:0], f.path, last)
		switch {
		case errors.Is(err, errRewritten):
			return f.startOver()
		case err != nil:
			return fmt.Errorf("cannot follow %s: %w", f.tail.file.Name(), err)
		case len(messages) > 0:
			if err := f.put(ctx, messages); err != nil {
				return err
			}
		case last:
			next, err := successor(f.path, f.tail)
			f.move(next)
			return err
		default:
			if last = f.isReplaced(); !last && !connect.Wait(ctx, pollEvery) {
				return ctx.Err()
			}
		}
	}
}

func (f *follower) put(ctx context.Context, messages []connect.Message) error {
	b := &f.batch
	b.Epoch, b.Next, b.Behind, b.Messages = f.tail.epoch(), f.tail.next, f.tail.unread(), messages
	if b.Head = nil; len(messages) > 0 {
		b.Head = f.tail.head(messages[0].Offset)
	}
	return f.to.Put(ctx, b)
}

// isReplaced reports whether another file is at the path, and is being written. Until then the writer may not have
// heard of the rotation. One that was rotated twice has.
func (f *follower) isReplaced() bool {
	now, err := os.Stat(f.path)
	if err != nil || os.SameFile(now, f.tail.info) {
		return false
	}
	return now.Size() > 0 || nextRotated(f.path, f.tail) != ""
}

// startOver deals with a file that has been truncated. The rest of what it held may be in a copy.
func (f *follower) startOver() error {
	mark, unread := f.batch.Mark, f.tail.unread()
	copied, err := find(f.path, mark)
	if f.move(copied); copied == nil && err == nil && unread > 0 {
		return f.to.Gap(fmt.Sprintf("%s was truncated with %d bytes unread, and there is no copy beside it", f.path, unread))
	}
	return err
}
