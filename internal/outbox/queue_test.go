package outbox

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/store"
)

func openDB(t *testing.T) *pebble.DB {
	s, err := store.Open(store.Options{FS: vfs.NewMem(), Path: "data"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s.DB()
}

func stored(t *testing.T, db *pebble.DB) (bytes int64) {
	iter, err := db.NewIter(&pebble.IterOptions{LowerBound: store.Sinks.Key(), UpperBound: store.After(store.Sinks.Key())})
	if err != nil {
		t.Fatal(err)
	}
	defer iter.Close()
	for iter.First(); iter.Valid(); iter.Next() {
		bytes += int64(len(iter.Value()) - stampLength)
	}
	return bytes
}

func TestAQueueAgreesWithAList(t *testing.T) {
	for seed := range uint64(8) {
		random, db := rand.New(rand.NewPCG(seed, 1)), openDB(t)
		q, capacity, blocks := New(db, 1), int64(500<<random.IntN(6)), seed%2 == 0
		q.Limit(capacity, blocks)
		var all []string // every line that there has been
		var delivered, refused uint64
		for now := range int64(300) {
			for range random.IntN(12) {
				all = append(all, fmt.Sprintln(now, strings.Repeat("x", random.IntN(1<<random.IntN(10)))))
				q.Append(now, []byte(all[len(all)-1]))
			}
			if q.Commit(); random.IntN(20) == 0 {
				q = restart(t, q)
			}
			s := q.Stats()
			waiting := all[delivered+refused+s.Dropped:]
			size := int64(len(strings.Join(waiting, "")))
			want := Stats{uint64(len(waiting)), size, capacity, delivered, s.Dropped, refused, blocks && size > capacity}
			if s != want || blocks && s.Dropped > 0 || !blocks && size > capacity || stored(t, db) > size+capacity/leastPages {
				t.Fatalf("seed %d at %d: %+v with %d bytes stored, want %+v", seed, now, s, stored(t, db), want)
			}
			most := 1 + random.IntN(12)
			items, err := q.Read(most, 1+random.IntN(2000))
			if err != nil || len(items) > most || len(items) == 0 && len(waiting) > 0 {
				t.Fatalf("seed %d at %d: read %d of %d: %v", seed, now, len(items), len(waiting), err)
			}
			for i, item := range items {
				if string(item.Line) != waiting[i] || !strings.HasPrefix(waiting[i], fmt.Sprint(item.At, " ")) {
					t.Fatalf("seed %d at %d: read %q of tick %d, want %q", seed, now, item.Line, item.At, waiting[i])
				}
			}
			if n := random.IntN(len(items) + 1); n > 0 {
				aside := make([]Refusal, random.IntN(2))
				q.Settle(items[n-1].After, aside)
				delivered, refused = delivered+uint64(n-len(aside)), refused+uint64(len(aside))
			}
		}
		if s := q.Stats(); !blocks && capacity <= 2000 && s.Dropped == 0 {
			t.Errorf("seed %d: nothing was dropped: %+v", seed, s)
		}
		if q.Erase(); stored(t, db) != 0 {
			t.Errorf("seed %d: %d bytes outlast the queue", seed, stored(t, db))
		}
	}
}

// restart returns the queue as a checkpoint restores it, after more was written that the log then lost.
func restart(t *testing.T, q *Queue) *Queue {
	var saved snap.Coder
	q.Transfer(&saved)
	q.Limit(1<<30, true)
	for range 3 {
		q.Append(0, []byte("lost\n"))
		q.Commit()
	}
	restored, from := New(q.db, 0), snap.NewReader(saved.Data())
	if restored.Transfer(from); from.Err() != nil {
		t.Fatal(from.Err())
	}
	return restored
}

func TestOnlyTheLatestRefusalsAreKept(t *testing.T) {
	q := New(openDB(t), 1)
	q.Limit(1<<20, false)
	var want []Refusal
	for n := range int64(RefusalsKept + 5) {
		q.Append(n, []byte("x\n"))
		q.Commit()
		want = append(want, Refusal{At: n, Line: "x\n"})
		q.Settle(Place{2 * (n + 1), uint64(n + 1)}, want[n:])
	}
	if got := q.Refused(); !slices.Equal(got, want[5:]) || q.Stats().Refused != RefusalsKept+5 {
		t.Errorf("%d are kept, from that of tick %d, and %d are counted", len(got), got[0].At, q.Stats().Refused)
	}
}

func TestAHeadInsideALineGivesTheWholeLine(t *testing.T) {
	q := New(openDB(t), 1)
	q.Limit(1<<20, false)
	for _, line := range []string{"first\n", "second\n", "third\n"} {
		q.Append(1, []byte(line))
	}
	q.Commit()
	q.Settle(Place{9, 1}, nil)
	if items, err := q.Read(1, 100); err != nil || string(items[0].Line) != "second\n" || items[0].After != (Place{13, 2}) {
		t.Errorf("got %+v, %v", items, err)
	}
}
