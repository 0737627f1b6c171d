package wal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
	"github.com/eddyq/eddyq/internal/durable/faulty"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, fs vfs.FS, segmentBytes int64) *Log {
	t.Helper()
	l, err := Open(fs, "data/log", Options{SegmentBytes: segmentBytes})
	check(t, err)
	return l
}

// write appends records, and syncs each.
func write(t testing.TB, l *Log, records ...string) {
	t.Helper()
	for _, record := range records {
		_, _, err := l.Append([]byte(record[:len(record)/2]), []byte(record[len(record)/2:]))
		check(t, err)
		_, err = l.Sync()
		check(t, err)
	}
}

func readAll(l *Log) (records []string, err error) {
	r := l.Read(l.Start())
	defer r.Close()
	for {
		payload, err := r.Next()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		records = append(records, string(payload))
	}
}

func expect(t *testing.T, l *Log, want ...string) {
	t.Helper()
	if got, err := readAll(l); err != nil || !slices.Equal(got, want) {
		t.Fatalf("the log holds %q (%v), want %q", got, err, want)
	}
}

func contents(t testing.TB, fs vfs.FS, path string) []byte {
	t.Helper()
	file, err := fs.Open(path)
	check(t, err)
	defer file.Close()
	data, err := io.ReadAll(file)
	check(t, err)
	return data
}

func path(base Position) string { return "data/log/" + segmentName(base) }

// sample makes a closed log with two records in each of three segments, which start at 0, 32 and 64.
func sample(t testing.TB) vfs.FS {
	fs := vfs.NewMem()
	l := open(t, fs, 32)
	write(t, l, "aaaa", "bbbb", "cccc", "dddd", "eeee", "ffff")
	check(t, l.Close())
	return fs
}

func TestEveryDamagedByteIsReported(t *testing.T) {
	for _, base := range []Position{0, 32, 64} {
		for offset := range int64(firstOffset + 32) {
			place := offset - (offset-firstOffset)%16 // where its record starts
			if offset < markOffset {
				place = 0
			} else if offset < firstOffset {
				if place = markOffset; base < 64 {
					continue // only the last segment's mark is used
				}
			}
			fs := sample(t)
			data := contents(t, fs, path(base))
			data[offset] ^= 0x10
			check(t, durable.WriteFile(fs, path(base), data))
			l, err := Open(fs, "data/log", Options{})
			if err == nil {
				_, err = readAll(l)
			}
			if want := fmt.Sprintf("%s is damaged at offset %d:", path(base), place); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("byte %d: got %v, want %q", offset, err, want)
			}
		}
	}
}

func TestTornTailIsCut(t *testing.T) {
	whole := contents(t, sample(t), path(64))
	all := []string{"aaaa", "bbbb", "cccc", "dddd", "eeee", "ffff"}
	for name, c := range map[string]struct {
		data  []byte
		kept  int
		bytes int64
	}{
		"zeros":          {slices.Concat(whole, make([]byte, 100)), 6, 100},
		"half a frame":   {slices.Concat(whole, []byte("xyz")), 6, 3},
		"half a payload": {slices.Concat(whole, appendFrame(nil, 96, 50, 0), []byte("xyz")), 6, 15},
		"an old record":  {slices.Concat(whole, whole[firstOffset:]), 6, 32},
		"a short file":   {whole[:len(whole)-1], 5, 15},
	} {
		t.Run(name, func(t *testing.T) {
			fs := sample(t)
			check(t, durable.WriteFile(fs, path(64), c.data))
			for range 2 { // nothing is written between the two
				l := open(t, fs, 0)
				if want := (Torn{path(64), firstOffset + 16*int64(c.kept-4), c.bytes}); l.Torn() == nil || *l.Torn() != want {
					t.Fatalf("cut %+v, want %+v", l.Torn(), want)
				}
				check(t, l.Close())
			}
			l := open(t, fs, 0)
			write(t, l, "next")
			check(t, l.Close())
			expect(t, open(t, fs, 0), append(all[:c.kept:c.kept], "next")...)
		})
	}
}

func TestRefusals(t *testing.T) {
	cut := func(base Position, n int) func(vfs.FS) error {
		return func(fs vfs.FS) error { return durable.WriteFile(fs, path(base), contents(t, fs, path(base))[:n]) }
	}
	for want, spoil := range map[string]func(vfs.FS) error{
		path(0) + " is damaged at offset 68: it ends before":  func(fs vfs.FS) error { return fs.Remove(path(32)) },
		path(32) + " is damaged at offset 60: it ends before": cut(32, 60),
		path(64) + " is damaged at offset 36: the file ends":  cut(64, 50),
		path(64) + " is damaged at offset 0: the file ends":   cut(64, 0),
		path(60) + " is damaged at offset 0: it starts at":    func(fs vfs.FS) error { return fs.Rename(path(64), path(60)) },
		path(96) + " has format version 2, and this eddyq reads only up to 1": func(fs vfs.FS) error {
			return durable.WriteFile(fs, path(96), durable.Format{Magic: format.Magic, Version: 2}.Header(96))
		},
	} {
		fs := sample(t)
		check(t, spoil(fs))
		if _, err := Open(fs, "data/log", Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDeleteBefore(t *testing.T) {
	fs := sample(t)
	l := open(t, fs, 0)
	unpin := l.Pin()
	check(t, l.DeleteBefore(96))
	expect(t, l, "aaaa", "bbbb", "cccc", "dddd", "eeee", "ffff")
	unpin()
	check(t, l.DeleteBefore(63))
	expect(t, l, "cccc", "dddd", "eeee", "ffff")
	if _, err := l.Read(16).Next(); !errors.Is(err, ErrDeleted) {
		t.Errorf("reading what was deleted: %v", err)
	}
	check(t, l.Roll())
	check(t, l.DeleteBefore(96))
	check(t, l.Close())
	if l = open(t, fs, 0); l.Start() != 96 || l.End() != 96 {
		t.Errorf("the log spans %d to %d, want 96 to 96", l.Start(), l.End())
	}
}

// Whatever fails and wherever the crash falls, the log holds what was synced, perhaps some of what came next,
// and nothing that it said had failed.
func TestFaultsAndCrashes(t *testing.T) {
	for seed := range uint64(300) {
		random, fs := rand.New(rand.NewPCG(seed, 1)), faulty.New(seed)
		var records []string
		var ends []Position
		for life := range 6 {
			fs.CrashBefore(1 + random.IntN(80))
			l := open(t, fs, 20_000)
			got, err := readAll(l)
			check(t, err)
			gone := 0
			for gone < len(ends) && ends[gone] <= l.Start() {
				gone++
			}
			kept := gone + len(got)
			if kept > len(records) || !slices.Equal(got, records[gone:kept]) {
				t.Fatalf("seed %d, life %d: the log holds records that it should not", seed, life)
			}
			records, ends = records[:kept], ends[:kept]
			promised := l.End()
			for !fs.Crashed() {
				fs.SetRoom([]int{-1, -1, -1, 0, random.IntN(3000)}[random.IntN(5)])
				fs.FailSyncs([]error{nil, nil, nil, nil, nil, syscall.ENOSPC}[random.IntN(6)])
				switch random.IntN(8) {
				case 0, 1:
					_, err = l.Sync()
				case 2:
					err = l.DeleteBefore(promised / 2)
				default:
					record := strings.Repeat(fmt.Sprint(random.Uint32()), random.IntN(600))
					var end Position
					if _, end, err = l.Append([]byte(record)); err == nil {
						records, ends = append(records, record), append(ends, end)
					}
				}
				if err != nil && !errors.Is(err, syscall.ENOSPC) {
					t.Fatalf("seed %d: %v", seed, err)
				}
				if !fs.Crashed() {
					kept, _ := slices.BinarySearch(ends, l.Rewind()+1)
					records, ends, promised = records[:kept], ends[:kept], l.Synced()
				}
			}
			fs = fs.Reboot()
			if after := open(t, fs.CrashClone(vfs.CrashCloneCfg{}), 0); after.End() < promised {
				t.Fatalf("seed %d, life %d: the log ends at %d, but was synced to %d", seed, life, after.End(), promised)
			}
		}
	}
}

func TestFullDisk(t *testing.T) {
	fs := faulty.New(1)
	l := open(t, fs, 0)
	write(t, l, "before")
	fs.SetRoom(15)
	for range 3 {
		if _, _, err := l.Append([]byte("does not fit")); !errors.Is(err, durable.ErrFull) {
			t.Fatalf("got %v, want a full disk", err)
		}
	}
	expect(t, l, "before")
	fs.SetRoom(-1)
	write(t, l, "after")
	expect(t, open(t, fs.Reboot(), 0), "before", "after")
}

func TestReadingWhileWriting(t *testing.T) {
	l, err := Open(vfs.Default, t.TempDir(), Options{SegmentBytes: 500})
	check(t, err)
	defer l.Close()
	const writers, each = 3, 40
	written := make(chan struct{}, writers*each)
	var group sync.WaitGroup
	defer group.Wait()
	for w := range writers {
		group.Go(func() {
			for i := range each {
				_, end, err := l.Append([]byte{byte(w), byte(i)})
				if synced, failed := l.Sync(); err != nil || failed != nil || synced < end {
					t.Errorf("synced to %d, before %d: %v, %v", synced, end, err, failed)
				}
				written <- struct{}{}
			}
		})
	}
	r := l.Read(0)
	defer r.Close()
	var next [writers]byte
	for range writers * each {
		<-written
		payload, err := r.Next()
		check(t, err)
		if payload[1] != next[payload[0]] {
			t.Fatalf("got %v after %v", payload, next)
		}
		next[payload[0]]++
	}
}

// Any bytes in a segment give an error that names the file, or records that were written. A log that opens takes more.
func FuzzReader(f *testing.F) {
	whole := contents(f, sample(f), path(64))
	f.Add(whole, true)
	f.Add(whole[:60], true)
	f.Add(slices.Concat(whole, appendFrame(nil, 96, 1<<31-1, 0)), true)
	f.Add(contents(f, sample(f), path(32)), false)
	f.Fuzz(func(t *testing.T, data []byte, last bool) {
		fs, base := sample(t), Position(32)
		if last {
			base = 64
		}
		check(t, durable.WriteFile(fs, path(base), data))
		var records []string
		l, err := Open(fs, "data/log", Options{})
		if err == nil {
			records, err = readAll(l)
		}
		if err != nil {
			if !strings.Contains(err.Error(), path(base)) {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		at := Position(0)
		for _, record := range records {
			framed := append(appendFrame(nil, at, len(record), durable.Sum(0, []byte(record))), record...)
			if at >= base && (last || at < 64) && !bytes.HasPrefix(data[firstOffset+at-base:], framed) {
				t.Fatalf("the file does not hold %q at position %d", record, at)
			}
			at += Position(len(framed))
		}
		write(t, l, "more")
		check(t, l.Close())
		expect(t, open(t, fs, 0), append(records, "more")...)
	})
}
