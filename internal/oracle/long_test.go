package oracle

import (
	"errors"
	"fmt"
	"testing"

	"github.com/eddyq/eddyq/eddy"
)

// TestWideScenarios has windows that hold most of their stream, which is when probes search ordered indexes.
// The model checks some of the instants.
func TestWideScenarios(t *testing.T) {
	t.Parallel()
	size := scale{rows: 1200, queries: 8, churn: 4, keys: 40, window: 130, minWindow: 65, items: []int{2}, instances: 2, run: 30, rich: 30}
	for _, seed := range seeds(*seedCount / 25) {
		sc := randomScenario(seed, size, seed%3 == 0)
		if _, err := checkAt(sc, oneInstantIn(20), (*query).isLocal, 0); err != nil {
			t.Errorf("to repeat this: go test ./internal/oracle -run Wide -seed %d\n%v", seed, sc.explain(err))
		}
	}
}

// TestLongScenarios reaches what only many rows do: eviction, the reuse of keys, and the merging and purging of tiers.
// The model checks a few instants of most queries. For some queries, every result is checked by the invariant.
func TestLongScenarios(t *testing.T) {
	t.Parallel()
	size := scale{rows: 24_000, queries: 14, churn: 100, keys: 40, window: 60, minWindow: 1, items: someItems, instances: 30, run: 100, rich: 70}
	var evictions uint64
	for _, seed := range seeds(*longCount) {
		sc := randomScenario(seed, size, seed%4 == 0)
		sc.policy, sc.batch = eddy.Policy(seed*3%4), max(sc.batch, 16)
		stats, err := checkAt(sc, oneInstantIn(300), (*query).isLocal, 6)
		for _, s := range stats.SteMs {
			evictions += s.Evictions
		}
		if err != nil {
			t.Errorf("to repeat this: go test ./internal/oracle -run Long -seed %d\n%v", seed, sc.explain(err))
		}
	}
	if evictions == 0 && *onlySeed == 0 && *longCount > 0 {
		t.Error("the scenarios are too short to evict anything")
	}
}

// oneInstantIn picks one in n of the whole seconds. It picks fewer of the other instants, since on arrival time
// every row has its own.
func oneInstantIn(n uint64) func(instant) bool {
	return func(t instant) bool {
		if t%second == 0 {
			return uint64(t/second)%n == 0
		}
		return uint64(t)*0x9e3779b97f4a7c15>>32%(5*n) == 0
	}
}

// explain describes a failure of a scenario that is too long to shrink or to print.
func (sc *scenario) explain(err error) string {
	if wrong, isMismatch := errors.AsType[*mismatch](err); isMismatch {
		return fmt.Sprintf("%v\n%v", sc.with(only(sc.alone(wrong.key).steps, func(s step) bool { return about(s) != nil })), err)
	}
	return fmt.Sprintf("%v\n%v", sc.with(nil), err)
}
