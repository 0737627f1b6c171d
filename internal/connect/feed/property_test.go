package feed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
)

// A broker gives its partitions in any order and in batches of any size, and hangs up now and then.
type broker struct {
	random     *rand.Rand
	partitions map[string][]connect.Message
	budget     int // the batches that it gives before it falls silent
	spent      chan struct{}
}

func (b *broker) Read(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error {
	names := slices.Sorted(maps.Keys(b.partitions))
	to.Open(names...)
	for len(names) > 0 && b.budget > 0 {
		if b.budget--; b.random.IntN(40) == 0 {
			return errors.New("hung up")
		}
		i := b.random.IntN(len(names))
		all, next := b.partitions[names[i]], int(from[names[i]].Next)
		batch := batchOf(names[i], all, next, min(next+b.random.IntN(12), len(all)))
		if err := to.Put(ctx, batch); err != nil {
			return err
		}
		if from[names[i]] = batch.Mark; batch.Behind == 0 {
			names = slices.Delete(names, i, i+1)
		}
	}
	close(b.spent)
	<-ctx.Done()
	return ctx.Err()
}

// randomTopic returns partitions whose rows are each within the lateness, the ids of those, and how many are bad.
func randomTopic(random *rand.Rand, lateness int) (partitions map[string][]connect.Message, ids []string, bad int) {
	partitions = map[string][]connect.Message{}
	for p := range 1 + random.IntN(5) {
		var all []string
		high := 1_700_000_000
		for range random.IntN(80) {
			text := ""
			for range []int{1, 1, 1, 1, 0, 2, 7}[random.IntN(7)] {
				if random.IntN(12) == 0 {
					text, bad = text+`{"ts":"never"}`+"\n", bad+1
					continue
				}
				high += random.IntN(4 + 3*p)
				ids = append(ids, strconv.Itoa(len(ids)))
				text += fmt.Sprintf(`{"ts":%d,"id":%d}`+"\n", high-random.IntN(lateness+1), len(ids)-1)
			}
			all = append(all, text)
		}
		partitions[strconv.Itoa(p)] = texts(all...)
	}
	return partitions, ids, bad
}

func TestEachRowCountsOnceAndNoneIsLate(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		lateness := 3 * random.IntN(2)
		r := newRig(t, fmt.Sprintf(`{streams: {s: {columns: {ts: timestamp, id: int}, time: ts, lateness: %ds}},
			queries: [{name: q, sql: SELECT id FROM s}]}`, lateness))
		r.settings.MergeWait = time.Microsecond
		partitions, ids, bad := randomTopic(random, lateness)
		for _, budget := range []int{random.IntN(20), random.IntN(20), random.IntN(20), 1 << 30} {
			r.crash()
			b := &broker{random, partitions, budget, make(chan struct{})}
			r.start(b)
			if <-b.spent; seed%2 == 0 && budget < 20 {
				r.stop()
			}
		}
		for name, all := range partitions {
			r.awaitMark(name, len(all))
		}
		r.crash()
		if got := slices.Sorted(slices.Values(r.rows())); !slices.Equal(got, slices.Sorted(slices.Values(ids))) {
			t.Fatalf("seed %d: %d rows came of %d: %v", seed, len(got), len(ids), got)
		}
		if got := r.Stats().Rejected["s"]; got != uint64(bad) {
			t.Fatalf("seed %d: %d rows are bad, and not %d", seed, got, bad)
		}
		for _, row := range r.Rejected("s") {
			if row.Late {
				t.Fatalf("seed %d: %s is late", seed, row.Row)
			}
		}
	}
}
