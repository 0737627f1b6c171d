package spill_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/stem"
)

// newSpace returns a space whose store must close cleanly, which it does not while an iterator is open.
func newSpace(t *testing.T) (*spill.Space, *store.Store) {
	folder, err := store.Open(store.Options{FS: vfs.NewMem(), Path: "data"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := folder.Close(); err != nil {
			t.Error(err)
		}
	})
	return spill.In(folder), folder
}

func TestLingeringReadsSeeEveryWrite(t *testing.T) {
	space, _ := newSpace(t)
	shelves, random := []stem.Shelf{space.Create(), space.Create()}, rand.New(rand.NewPCG(1, 1))
	var want [2][16][]byte
	space.Linger()
	defer space.Rest()
	for step := range 4000 {
		i, k := random.IntN(2), byte(random.IntN(16))
		shelf, key, old := shelves[i], []byte{k}, want[i][k]
		switch random.IntN(6) {
		case 0:
			if old == nil {
				want[i][k] = binary.AppendUvarint(nil, uint64(step))
				shelf.Add(key, want[i][k])
			} else {
				want[i][k] = nil
				shelf.Remove(key, old)
			}
		case 1:
			var got [16][]byte
			shelf.Scan(key, nil, func(key, value []byte) bool {
				got[key[0]] = slices.Clone(value)
				return true
			})
			if !slices.EqualFunc(got[k:], want[i][k:], bytes.Equal) {
				t.Fatalf("step %d: from %d the shelf has %v, not %v", step, k, got[k:], want[i][k:])
			}
		default:
			if got, found := shelf.Get(key); found != (old != nil) || found && !bytes.Equal(got, old) {
				t.Fatalf("step %d: %d has %v (%t), not %v", step, k, got, found, old)
			}
		}
	}
}

func TestNoFileHoldsTwoShelves(t *testing.T) {
	space, folder := newSpace(t)
	const shelves = 3
	for range shelves {
		shelf := space.Create()
		shelf.Add([]byte("a"), nil)
		shelf.Add([]byte("z"), nil)
	}
	if _, err := space.Mark(); err != nil {
		t.Fatal(err)
	}
	if err := folder.Sync(); err != nil {
		t.Fatal(err)
	}
	if files := folder.DB().Metrics().Total().TablesCount; files != shelves {
		t.Errorf("%d shelves lie in %d files", shelves, files)
	}
}
