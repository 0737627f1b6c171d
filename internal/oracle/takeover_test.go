package oracle

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/cluster/clustertest"
	"github.com/eddyq/eddyq/internal/cluster/vault"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/durable/faulty"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/store"
)

var takeOverCount = flag.Int("takeovers", 12, "the number of scenarios that are run with take-overs")

func TestMain(m *testing.M) {
	natstest.Main()
	m.Run()
}

// TestTakeOvers gives a scenario to two partitions in step. One runs unbroken on a disk. The other is in JetStream,
// takes checkpoints, and at random steps passes to an owner with an empty disk. They must answer and hold the same.
func TestTakeOvers(t *testing.T) {
	t.Parallel()
	c := clustertest.Open(t, natstest.Start(t, "max_payload: 2048").URL, 1) // so that some groups, and most files, take several messages
	met := map[string]int{}
	for i, seed := range seeds(*takeOverCount) {
		size := scale{rows: 24, queries: 3, churn: 6, keys: 3, window: 6, minWindow: 1, items: someItems, instances: 8, run: 5, rich: 80}
		r := &relay{simulation: simulation{Rand: rand.New(rand.NewPCG(seed, 6)), met: met}, place: vault.Options{Cluster: c, Partition: i}}
		if err := r.run(t.Context(), randomScenario(seed, size, false)); err != nil {
			if *onlySeed != 0 {
				t.Log(strings.Join(r.story, "\n"))
			}
			t.Errorf("to repeat this: go test ./internal/oracle -run TakeOvers -seed %d\nafter: %.300s\n%v", seed, r.story[len(r.story)-1], err)
		}
	}
	t.Log(met)
	for _, event := range []string{"results", "checkpoints", "take-overs", takenInCatchUp, onDisk} {
		if met[event] == 0 && *onlySeed == 0 && !testing.Short() {
			t.Errorf("the scenarios have no %s", event)
		}
	}
}

const (
	takenInCatchUp = "take-overs while a query or view works through history"
	onDisk         = "definitions with a DISK window"
)

// A relay is a simulation whose shaky node is each owner of a partition in turn.
type relay struct {
	simulation
	place vault.Options
	vault *vault.Vault
}

func (r *relay) run(ctx context.Context, sc *scenario) error {
	r.tell("start")
	share := partition.Share{Count: 1}
	r.steady, r.shaky = &node{settings: sc.settings, now: start, share: share}, &node{settings: sc.settings, now: start, share: share}
	defer r.steady.close()
	defer func() {
		if r.vault != nil {
			r.vault.Close()
		}
	}()
	if _, err := r.steady.open(faulty.New(0)); err != nil {
		return err
	}
	if err := r.takeOver(ctx); err != nil {
		return err
	}
	script := newScript(sc, r.Rand)
	for _, a := range script.actions {
		r.tell("%s", a.text)
		if got, want := a.do(r.shaky), a.do(r.steady); got != want {
			return fmt.Errorf("the answer is %s, want %s", got, want)
		}
		wanted := r.steady.news()
		r.met["results"] += len(wanted)
		r.met[onDisk] += strings.Count(a.text, "storage: disk")
		err := sameLines("the new results", r.shaky.news(), wanted)
		if err == nil && r.IntN(14) == 0 {
			r.tell("checkpoint")
			r.met["checkpoints"]++
			err = r.shaky.checkpoint()
		}
		if err == nil && r.IntN(20) == 0 {
			err = r.takeOver(ctx)
		}
		if err != nil {
			return err
		}
	}
	if err := r.takeOver(ctx); err != nil {
		return err
	}
	return r.shaky.countsOnce(script.sent)
}

// takeOver does not tell the last owner, which then tries to go on.
func (r *relay) takeOver(ctx context.Context) error {
	r.tell("take over")
	if r.met["take-overs"]++; r.steady.machine.Stats().Lagging > 0 {
		r.met[takenInCatchUp]++
	}
	n, old := r.shaky, r.vault
	n.fs = faulty.New(0)
	r.place.Store = store.Options{FS: n.fs, Path: "data", SegmentBytes: 2000, CacheBytes: 1 << 20}
	next, err := vault.Open(ctx, r.place)
	if err != nil {
		return err
	}
	if r.vault = next; old != nil {
		if r.IntN(3) == 0 {
			_ = n.checkpoint() // which does nothing while a query lags
		}
		err := n.machine.RemoveQuery("states")
		if old.Close(); !errors.Is(err, vault.ErrFenced) || !errors.Is(err, machine.ErrNotLogged) {
			return fmt.Errorf("the last owner's command gave %w", err)
		}
	}
	if err := n.start(next.Machine); err != nil {
		return err
	}
	return r.compareAll()
}
