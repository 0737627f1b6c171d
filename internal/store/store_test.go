package store

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
	"github.com/eddyq/eddyq/internal/durable/faulty"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func at(fs vfs.FS) Options { return Options{FS: fs, Path: "data", SegmentBytes: 1} }

func mustOpen(t *testing.T, fs vfs.FS, steps ...migration) *Store {
	t.Helper()
	s, err := open(at(fs), steps)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// put writes a word to the log, to a key and to the checkpoint, in that order.
func put(t *testing.T, s *Store, word string) {
	t.Helper()
	_, _, err := s.Log().Append([]byte(word))
	check(t, err)
	_, err = s.Log().Sync()
	check(t, err)
	check(t, s.DB().Set(Views.Key(), []byte(word), pebble.NoSync))
	check(t, s.WriteCheckpoint([]byte(word)))
}

// words returns the last word in the log, that of the key, and that of the checkpoint.
func words(t *testing.T, s *Store) (found [3]string) {
	t.Helper()
	r := s.Log().Read(s.Log().Start())
	defer r.Close()
	for r.Position() < s.Log().End() {
		payload, err := r.Next()
		check(t, err)
		found[0] = string(payload)
	}
	if value, closer, err := s.DB().Get(Views.Key()); !errors.Is(err, pebble.ErrNotFound) {
		check(t, err)
		found[1] = string(value)
		closer.Close()
	}
	data, err := s.ReadCheckpoint()
	check(t, err)
	found[2] = string(data)
	return found
}

func expect(t *testing.T, s *Store, want ...string) {
	t.Helper()
	if got := words(t, s); got != [3]string(want) {
		t.Fatalf("the log, the key and the checkpoint hold %q, want %q", got, want)
	}
}

func filled(t *testing.T, seed uint64) *faulty.FS {
	fs := faulty.New(seed)
	s := mustOpen(t, fs)
	put(t, s, "0")
	put(t, s, "1")
	check(t, s.Close())
	return fs
}

func read(t *testing.T, fs vfs.FS, path string) []byte {
	t.Helper()
	file, err := fs.Open(path)
	check(t, err)
	defer file.Close()
	data, err := io.ReadAll(file)
	check(t, err)
	return data
}

func TestCrashAtEveryStep(t *testing.T) {
	for step, crashed := 1, true; crashed; step++ {
		fs, acknowledged := faulty.New(uint64(step)), ""
		fs.CrashBefore(step)
		s := mustOpen(t, fs)
		for _, word := range []string{"1", "2"} {
			if put(t, s, word); !fs.Crashed() {
				acknowledged = word
			}
		}
		crashed = fs.Crashed()
		after := mustOpen(t, fs.Reboot())
		if w := words(t, after); w[0] < w[1] || w[1] < w[2] || w[2] < acknowledged {
			t.Fatalf("step %d: the log, the key and the checkpoint hold %q, after %q was acknowledged", step, w, acknowledged)
		}
		check(t, errors.Join(s.Close(), after.Close()))
	}
}

func TestCheckpointBlocks(t *testing.T) {
	fs := vfs.NewMem()
	s := mustOpen(t, fs)
	data := make([]byte, 2*checkpointBlock+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, n := range []int{0, 1, checkpointBlock - 1, checkpointBlock, checkpointBlock + 1, len(data)} {
		check(t, s.WriteCheckpoint(bytes.Clone(data[:n/3]), nil, bytes.Clone(data[n/3:n])))
		if got, err := s.ReadCheckpoint(); err != nil || got == nil || !bytes.Equal(got, data[:n]) {
			t.Fatalf("%d bytes came back as %d: %v", n, len(got), err)
		}
	}
	whole := read(t, fs, "data/checkpoint")
	flipped := bytes.Clone(whole)
	flipped[checkpointBlock+100]++
	for want, spoiled := range map[string][]byte{
		"data/checkpoint is damaged at offset 1048616": flipped,
		"data/checkpoint is damaged at offset 5000":    whole[:5000],
		"data/checkpoint is damaged at offset 0":       whole[1:],
		"data/checkpoint has format version 2":         durable.Format{Magic: checkpointFormat.Magic, Version: 2}.Header(0),
	} {
		check(t, durable.WriteFile(fs, "data/checkpoint", spoiled))
		_, err := s.ReadCheckpoint()
		refused(t, err, want)
	}
}

func TestRefusals(t *testing.T) {
	format := func(text string) func(vfs.FS) error {
		return func(fs vfs.FS) error { return durable.WriteFile(fs, "data/FORMAT", []byte(text)) }
	}
	remove := func(name string) func(vfs.FS) error { return func(fs vfs.FS) error { return fs.RemoveAll(name) } }
	for want, spoil := range map[string]func(vfs.FS) error{
		"data/FORMAT has format version 99, and this eddyq reads only up to": format("eddyq data format 99\n"),
		"data/FORMAT is damaged":        format("\x00"),
		"data/FORMAT is missing":        remove("data/FORMAT"),
		"data/keys is missing or empty": remove("data/keys"),
		"data/log is missing or empty":  remove("data/log"),
		"the data folder data is in use by another process": func(fs vfs.FS) error {
			mustOpen(t, fs)
			return nil
		},
	} {
		fs := filled(t, 0)
		check(t, spoil(fs))
		for range 2 { // a refusal releases the lock, and repairs nothing
			_, err := open(at(fs), nil)
			refused(t, err, want)
		}
	}
}

func TestFullDisk(t *testing.T) {
	// Each amount of room runs out at another point: in a table, the manifest or the checkpoint.
	for room, full := 0, true; full; room += 40 {
		synctest.Test(t, func(t *testing.T) {
			fs := filled(t, 0)
			s := mustOpen(t, fs)
			synctest.Wait()
			fs.SetRoom(room)
			check(t, s.DB().Set(Views.Key(), []byte("2"), pebble.NoSync))
			err := s.WriteCheckpoint([]byte("2"))
			if full = err != nil; full {
				refused(t, err, "the disk is full")
				expect(t, s, "1", "2", "1")
			}
			fs.SetRoom(-1)
			time.Sleep(2 * retryEvery) // on the test's own clock
			check(t, s.Full())
			put(t, s, "3")
			expect(t, mustOpen(t, fs.Reboot()), "3", "3", "3")
		})
	}
}

func TestClosingOnAFullDisk(t *testing.T) {
	fs := filled(t, 0)
	s := mustOpen(t, fs)
	fs.SetRoom(0)
	check(t, s.DB().Set(Views.Key(), []byte("2"), pebble.NoSync))
	refused(t, s.Sync(), "the disk is full")
	refused(t, s.Close(), "the disk is full")
	expect(t, mustOpen(t, fs.Reboot()), "1", "1", "1")
}

// doubleCheckpoint is a migration that must not be run twice.
func doubleCheckpoint(fs vfs.FS, dir string) error {
	data, err := (&Store{fs: fs, dir: dir}).ReadCheckpoint()
	if err != nil {
		return err
	}
	return durable.Replace(fs, fs.PathJoin(dir, checkpointFile), func(w io.Writer) error { return writeBlocks(w, 1, [][]byte{data, data}) })
}

func TestMigration(t *testing.T) {
	fs := filled(t, 0)
	_, _, err := UndoMigration(at(fs))
	refused(t, err, "there is no migration to undo")

	_, err = open(at(fs), []migration{doubleCheckpoint, func(vfs.FS, string) error { return errors.New("no luck") }})
	refused(t, err, "the migration to format 3 failed, and the data folder is as it was: no luck")

	s := mustOpen(t, fs, doubleCheckpoint, doubleCheckpoint)
	expect(t, s, "1", "1", "1111")
	put(t, s, "2")
	_, _, err = UndoMigration(at(fs))
	refused(t, err, "in use by another process")
	check(t, s.Close())
	_, err = open(at(fs), nil)
	refused(t, err, "--storage.undo-migration")

	version, kept, err := UndoMigration(at(fs))
	if check(t, err); version != 1 {
		t.Errorf("the format is %d, want 1", version)
	}
	_, _, err = UndoMigration(at(fs))
	refused(t, err, "there is no migration to undo")
	expect(t, mustOpen(t, fs), "1", "1", "1")
	later, err := open(Options{FS: fs, Path: kept}, make([]migration, 2))
	check(t, err)
	defer later.Close()
	expect(t, later, "2", "2", "2")
}

func TestCrashInMigrationAndItsUndoing(t *testing.T) {
	for step, crashed := 1, true; crashed; step++ {
		fs := filled(t, uint64(step))
		fs.CrashBefore(step)
		check(t, mustOpen(t, fs, doubleCheckpoint).Close())
		_, _, err := UndoMigration(at(fs))
		check(t, err)
		crashed = fs.Crashed()
		s := mustOpen(t, fs.Reboot(), doubleCheckpoint)
		expect(t, s, "1", "1", "11")
		check(t, s.Close())
	}
}

// A writerFunc lets a test act in the middle of a backup.
type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestBackupWhileWriting(t *testing.T) {
	s, n := mustOpen(t, filled(t, 0)), 1
	var archive bytes.Buffer
	check(t, s.Backup(writerFunc(func(data []byte) (int, error) {
		n++
		put(t, s, fmt.Sprintf("1%03d", n))
		check(t, s.Log().DeleteBefore(s.Log().End()))
		if err := s.Backup(io.Discard, time.Time{}); !errors.Is(err, ErrBackingUp) {
			t.Errorf("a second backup: %v", err)
		}
		return archive.Write(data)
	}), time.Time{}))

	fs := faulty.New(0)
	for _, size := range []int{0, 512, archive.Len() / 2, archive.Len() - 2048} {
		_, err := Unpack(fs, "data", bytes.NewReader(archive.Bytes()[:size]))
		refused(t, err, "unexpected EOF")
	}
	_, err := Unpack(fs, "data", bytes.NewReader(archive.Bytes()))
	check(t, err)
	_, err = Unpack(fs, "data", &archive)
	refused(t, err, "data is not empty")
	restored := mustOpen(t, fs.Reboot())
	if w := words(t, restored); w[0] <= "1" || w[1] != "1" || w[2] != "1" || restored.Log().Start() != 0 {
		t.Errorf("the copy holds %q, and its log starts at %d", w, restored.Log().Start())
	}
}

func TestBackupRightAfterAStart(t *testing.T) {
	var archive bytes.Buffer
	check(t, mustOpen(t, filled(t, 0)).Backup(&archive, time.Time{}))
	fs := vfs.NewMem()
	_, err := Unpack(fs, "data", &archive)
	check(t, err)
	expect(t, mustOpen(t, fs), "1", "1", "1")
}

func TestDamageInTheDatabaseIsNeverSilent(t *testing.T) {
	whole, refusals := filled(t, 0), 0
	names, err := whole.List("data/keys")
	check(t, err)
	for _, name := range names {
		if !strings.HasPrefix(name, "MANIFEST") && !strings.HasSuffix(name, ".sst") {
			continue
		}
		path := "data/keys/" + name
		for offset := 0; offset < len(read(t, whole, path)); offset += 47 {
			fs := whole.CrashClone(vfs.CrashCloneCfg{})
			data := read(t, whole, path)
			data[offset] ^= 0x10
			check(t, durable.WriteFile(fs, path, data))
			s, err := open(at(fs), nil)
			if err == nil {
				expect(t, s, "1", "1", "1") // nothing that is read was there
				check(t, s.Close())
				continue
			}
			if refusals++; strings.HasPrefix(name, "MANIFEST") {
				refused(t, err, path+" is damaged at offset")
			} else {
				refused(t, err, strings.TrimSuffix(name, ".sst"))
			}
		}
	}
	if refusals == 0 {
		t.Error("no damage was met")
	}
}

func TestUnpackStaysInItsFolder(t *testing.T) {
	for _, name := range []string{"../FORMAT", "log/../../x", "/log/x", "notes.txt"} {
		var archive bytes.Buffer
		check(t, tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: name}))
		_, err := Unpack(vfs.NewMem(), "data", &archive)
		refused(t, err, "this is not a backup of eddyq")
	}
}
