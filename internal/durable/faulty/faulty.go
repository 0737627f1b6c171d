// Package faulty is a file system for tests. It lives in memory, can fill up, and can crash at a chosen step,
// losing what was not synced.
package faulty

import (
	"io/fs"
	"math/rand/v2"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// An FS counts as a step each call that changes it or syncs it.
//
// A crash does not stop the program. It takes the image that a power cut would leave, and the program goes on with a
// disk that no longer matters. So all that returned while [FS.Crashed] was still false happened before the crash.
type FS struct {
	*vfs.MemFS

	mu        sync.Mutex
	random    *rand.Rand
	countdown int // steps until the crash, if above 0
	image     *vfs.MemFS
	room      int // bytes, or negative for no limit
	syncError error
}

// New returns an empty file system.
func New(seed uint64) *FS {
	return &FS{MemFS: vfs.NewCrashableMem(), random: rand.New(rand.NewPCG(seed, 0)), room: -1}
}

// CrashBefore arranges a crash just before the nth step from now. 0 calls it off.
func (f *FS) CrashBefore(n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.countdown = n
}

// Crashed reports whether the crash has happened.
func (f *FS) Crashed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.image != nil
}

// Reboot returns what the crash left, after crashing now if that has not happened yet.
func (f *FS) Reboot() *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.crash()
	return &FS{MemFS: f.image, random: f.random, room: -1}
}

// crash keeps none, some or all of the blocks and names that were not synced.
func (f *FS) crash() {
	if f.image == nil {
		// The clone draws in the order of a map, so it gets a source of its own.
		random := rand.New(rand.NewPCG(f.random.Uint64(), 0))
		f.image = f.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * f.random.IntN(3), RNG: random})
	}
}

// SetRoom says how many more bytes can be written. At 0 no file can be made either. A negative number lifts the limit.
func (f *FS) SetRoom(bytes int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.room = bytes
}

// FailSyncs makes each sync of a file give an error, until it is called with nil.
func (f *FS) FailSyncs(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.syncError = err
}

// step counts a step that needs some bytes of room, and returns how many it gets.
func (f *FS) step(name string, bytes int) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.countdown--; f.countdown == 0 {
		f.crash()
	}
	if f.room < 0 {
		return bytes, nil
	}
	granted := min(bytes, f.room)
	if f.room -= granted; granted < bytes {
		return granted, &fs.PathError{Op: "write", Path: name, Err: syscall.ENOSPC}
	}
	return bytes, nil
}

func (f *FS) count() { _, _ = f.step("", 0) }

func (f *FS) wrap(name string, opened vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return &file{opened, f, name}, nil
}

// Create implements [vfs.FS].
func (f *FS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if _, err := f.step(name, 1); err != nil {
		return nil, err
	}
	opened, err := f.MemFS.Create(name, category)
	return f.wrap(name, opened, err)
}

// OpenReadWrite implements [vfs.FS].
func (f *FS) OpenReadWrite(name string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	opened, err := f.MemFS.OpenReadWrite(name, category, options...)
	return f.wrap(name, opened, err)
}

// OpenDir implements [vfs.FS].
func (f *FS) OpenDir(name string) (vfs.File, error) {
	opened, err := f.MemFS.OpenDir(name)
	return f.wrap(name, opened, err)
}

// Remove implements [vfs.FS].
func (f *FS) Remove(name string) error {
	f.count()
	return f.MemFS.Remove(name)
}

// RemoveAll implements [vfs.FS].
func (f *FS) RemoveAll(name string) error {
	f.count()
	return f.MemFS.RemoveAll(name)
}

// Rename implements [vfs.FS].
func (f *FS) Rename(from, to string) error {
	f.count()
	return f.MemFS.Rename(from, to)
}

type file struct {
	vfs.File
	fs   *FS
	name string
}

func (f *file) Write(data []byte) (int, error) {
	n, full := f.fs.step(f.name, len(data))
	if n, err := f.File.Write(data[:n]); err != nil {
		return n, err
	}
	return n, full
}

// WriteAt needs room only for the bytes that make the file longer.
func (f *file) WriteAt(data []byte, offset int64) (int, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	within := int(min(max(info.Size()-offset, 0), int64(len(data))))
	n, full := f.fs.step(f.name, len(data)-within)
	if n, err = f.File.WriteAt(data[:within+n], offset); err != nil {
		return n, err
	}
	return n, full
}

func (f *file) Sync() error {
	f.fs.count()
	f.fs.mu.Lock()
	failure := f.fs.syncError
	f.fs.mu.Unlock()
	// A sync that fails may still have written everything, which is the harder case.
	if err := f.File.Sync(); err != nil {
		return err
	}
	return failure
}

func (f *file) SyncData() error { return f.Sync() }
