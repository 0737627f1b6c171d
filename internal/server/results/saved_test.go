package results_test

import (
	"math/rand/v2"
	"testing"

	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/snap"
)

func TestResultsThatComeWhileACheckpointIsWrittenDoNotReachIt(t *testing.T) {
	for seed, kept := range []int{1, 700, 5000} {
		random, limits := rand.New(rand.NewPCG(uint64(seed), 0)), results.Limits{Results: kept}
		r := newRig(t, limits, false)
		for range 8 {
			r.fill(random, random.IntN(1500), 300)
			r.push()
			want := map[string]string{}
			for _, name := range names {
				want[name] = readAll(r.open(t, results.Selection{Query: name}))
			}
			var saved snap.Coder
			r.Transfer(&saved)

			written := make(chan []byte)
			go func() { written <- saved.Data() }()
			var late snap.Coder
			r.Transfer(&late)
			r.fill(random, random.IntN(3000), 300)
			r.push()

			for _, data := range [][]byte{<-written, late.Data()} {
				restored, reader := &rig{Store: results.NewStore(limits)}, snap.NewReader(data)
				if restored.Transfer(reader); reader.Err() != nil {
					t.Fatal(reader.Err())
				}
				for _, name := range names {
					if got := readAll(restored.open(t, results.Selection{Query: name})); got != want[name] {
						t.Fatalf("keeping %d, %s has\n%.300s\ninstead of\n%.300s", kept, name, got, want[name])
					}
				}
			}
		}
	}
}
