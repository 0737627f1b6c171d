package oracle

import (
	"fmt"
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/engine"
)

// TestWideScenarios has windows that hold most of their stream, which is when probes search ordered indexes.
// The model checks some of the instants.
func TestWideScenarios(t *testing.T) {
	t.Parallel()
	size := scale{rows: 1200, queries: 8, churn: 4, keys: 40, window: 130, minWindow: 65, items: []int{2}, instances: 2, run: 30}
	sampled := oneInstantIn(20)
	for _, seed := range seeds(*seedCount / 25) {
		h, got := newHistory(randomScenario(seed, size, seed%3 == 0)), outcome{}
		_, err := drive(h, got.collect(sampled))
		if wrong := got.differences(h.expected(sampled)); err == nil && wrong != nil {
			err = fmt.Errorf("%v\nat the sampled instants, %w", h.alone(wrong.key), wrong)
		}
		if err != nil {
			t.Fatalf("to repeat this: go test ./internal/oracle -run Wide -seed %d\n%v", seed, err)
		}
	}
}

// TestLongScenarios reaches what only many rows do: eviction, and the merging and purging of tiers.
// The model checks a few instants of every query. For some queries, every result is checked by the invariant:
// alone, under the static policy and with no churn around it, a query must give what it gave in the crowd.
func TestLongScenarios(t *testing.T) {
	t.Parallel()
	size := scale{rows: 60_000, queries: 14, churn: 200, keys: 40, window: 100, minWindow: 1, items: someItems, instances: 100, run: 100}
	var evictions uint64
	for _, seed := range seeds(*longCount) {
		sc := randomScenario(seed, size, seed%4 == 0)
		sc.policy, sc.batch = eddy.Policy(seed*3%4), max(sc.batch, 16)
		if err := checkLong(sc, &evictions); err != nil {
			t.Fatalf("to repeat this: go test ./internal/oracle -run Long -seed %d\n%v", seed, err)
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

func checkLong(sc *scenario, evictions *uint64) error {
	h, got, crowd := newHistory(sc), outcome{}, digests{}
	sampled := oneInstantIn(600)
	collect := got.collect(sampled)
	stats, err := drive(h, func(results *engine.Results) {
		collect(results)
		crowd.add(results)
	})
	if err != nil {
		return fmt.Errorf("%v\n%w", sc.with(nil), err)
	}
	for _, s := range stats.SteMs {
		*evictions += s.Evictions
	}
	if wrong := got.differences(h.expected(sampled)); wrong != nil {
		return fmt.Errorf("%v\nat the sampled instants, %w", sc.alone(wrong.key).withoutInput(), wrong)
	}
	keys := slices.Sorted(maps.Keys(crowd))
	rand.New(rand.NewPCG(sc.seed, 4)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	checked := map[string]bool{}
	for _, key := range keys {
		if name := queryOf(key); !checked[name] && len(checked) < 15 {
			checked[name] = true
			if err := checkAlone(h, key, crowd[key]); err != nil {
				return fmt.Errorf("%v\nin the crowd, and wanted as alone, %w", sc.alone(key).withoutInput(), err)
			}
		}
	}
	return nil
}

// checkAlone compares digests. Only if they differ does it run both scenarios again, to keep the results.
func checkAlone(h *history, key string, want digest) error {
	sc, got := h.alone(key), digests{}
	sc.policy, sc.batch, sc.cut = eddy.Static, 0, 1000
	alone := &history{scenario: sc, of: h.of}
	if _, err := drive(alone, got.add); err != nil || got[key] == want {
		return err
	}
	var results [2][]result
	for i, h := range []*history{h, alone} {
		all := outcome{}
		collect := all.collect(always)
		_, _ = drive(h, func(r *engine.Results) {
			collect(r)
			maps.DeleteFunc(all, func(other string, _ []result) bool { return other != key })
		})
		results[i] = all[key]
	}
	return &mismatch{key, results[0], results[1]}
}

// alone returns the scenario with all its input, and one query or instance. Other instances stay only
// if the length of a window is a parameter, since the window then depends on them.
func (sc *scenario) alone(key string) *scenario {
	var steps []step
	for _, s := range sc.steps {
		q := about(s)
		if q != nil && q.name != queryOf(key) {
			continue
		}
		matters := func(id string) bool {
			return resultKey(q.name, id) == key ||
				slices.ContainsFunc(q.body.scans(), func(s *scan) bool { return s.window != nil && s.window.hasParams() })
		}
		switch s := s.(type) {
		case put:
			if kept := only(s.instances, func(in instance) bool { return matters(in.id) }); len(kept) > 0 {
				steps = append(steps, put{q, kept})
			}
		case remove:
			if matters(s.id) {
				steps = append(steps, s)
			}
		default:
			steps = append(steps, s)
		}
	}
	return sc.with(steps)
}

func (sc *scenario) withoutInput() *scenario {
	return sc.with(only(sc.steps, func(s step) bool { return about(s) != nil }))
}

// A digest stands for a sequence of results.
type digest uint64

type digests map[string]digest

var digestSeed = maphash.MakeSeed()

func (d digests) add(results *engine.Results) {
	rows := make([]uint64, results.Rows.Len)
	for _, r := range results.List {
		if rows[r.Row] == 0 {
			for _, v := range results.Rows.Row(int(r.Row)) {
				rows[r.Row] = rows[r.Row]*31 + maphash.Comparable(digestSeed, v)
			}
		}
		key := keyOf(results, r)
		d[key] = digest(maphash.Comparable(digestSeed, [...]uint64{uint64(d[key]), rows[r.Row], uint64(r.Instant), uint64(rank(r.Removed))}))
	}
}
