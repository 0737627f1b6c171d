package oracle

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/engine"
)

var (
	seedCount = flag.Int("seeds", 200, "the number of short scenarios; there is a wide one for every 25")
	longCount = flag.Int("long", 2, "the number of long scenarios")
	firstSeed = flag.Uint64("from", 1, "the first seed")
	onlySeed  = flag.Uint64("seed", 0, "run only the scenario with this seed")
)

func seeds(count int) (list []uint64) {
	if *onlySeed != 0 {
		return []uint64{*onlySeed}
	}
	if testing.Short() {
		count = (count + 9) / 10
	}
	for seed := range uint64(count) {
		list = append(list, *firstSeed+seed)
	}
	return list
}

func TestShortScenarios(t *testing.T) {
	t.Parallel()
	size := scale{rows: 70, queries: 6, churn: 20, keys: 3, window: 6, minWindow: 1, items: someItems, instances: 40, run: 8, rich: 80}
	for _, seed := range seeds(*seedCount) {
		sc := randomScenario(seed, size, seed%3 == 0)
		if err := check(sc); err != nil {
			sc, err = shrink(sc, err)
			t.Errorf("to repeat this: go test ./internal/oracle -run Short -seed %d\n%v\n%v", seed, sc, err)
		}
	}
}

func always(instant) bool { return true }

func anyQuery(*query) bool { return true }

func check(sc *scenario) error {
	_, err := checkAt(sc, always, anyQuery, 0)
	return err
}

// checkAt compares a scenario's counts of late rows with the model's, and the results of some queries at some instants.
// Of the queries that the model leaves out it runs a few alone, and some more of the others.
func checkAt(sc *scenario, wanted func(instant) bool, isModelled func(*query) bool, moreAlone int) (report, error) {
	h, got, crowd := newHistory(sc), outcome{}, digests{}
	collect := got.collect(wanted)
	stats, err := drive(h, func(results *engine.Results) {
		collect(results)
		crowd.add(results)
	})
	if err != nil {
		return stats, err
	}
	for i, s := range sc.sources[:streamCount] {
		if late := stats.Streams[i].Late; late != uint64(h.of[s].late) {
			return stats, fmt.Errorf("stream %s counts %d late rows, want %d", s.name, late, h.of[s].late)
		}
	}
	want, open := h.expected(wanted, isModelled)
	for _, key := range open {
		delete(got, key)
		delete(want, key)
	}
	if wrong := got.differences(want); wrong != nil {
		return stats, wrong
	}
	if wrong := h.checkReadings(stats.readings, isModelled); wrong != nil {
		return stats, wrong
	}
	for _, key := range slices.Concat(sc.onePerQuery(open, 2+moreAlone), sc.onePerQuery(slices.Collect(maps.Keys(want)), moreAlone)) {
		if err := checkAlone(h, key, crowd[key]); err != nil {
			return stats, fmt.Errorf("in the crowd, and wanted as alone, %w", err)
		}
	}
	return stats, nil
}

// expected returns the model's results, and the keys that it leaves open.
func (h *history) expected(wanted func(instant) bool, isModelled func(*query) bool) (want outcome, open []string) {
	want = outcome{}
	for _, l := range h.lives() {
		if key := resultKey(l.query.name, l.id); l.isOpen() || !isModelled(l.query) {
			open = append(open, key)
		} else {
			want[key] = slices.Concat(want[key], l.results(wanted), l.retractions(wanted))
		}
	}
	return want, open
}

// A mismatch is the first query or instance whose results are wrong.
type mismatch struct {
	key       string
	got, want []result
}

func (o outcome) differences(want outcome) *mismatch {
	for _, key := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(o)), maps.Keys(want)))) {
		if !slices.EqualFunc(o[key], want[key], result.equals) {
			return &mismatch{key, o[key], want[key]}
		}
	}
	return nil
}

func (m *mismatch) Error() string {
	same := 0
	for same < min(len(m.got), len(m.want)) && m.got[same].equals(m.want[same]) {
		same++
	}
	next := func(results []result) string {
		var text strings.Builder
		for _, r := range results[same:min(same+6, len(results))] {
			fmt.Fprint(&text, "\n\t", r)
		}
		return text.String()
	}
	return fmt.Sprintf("%s has %d results, want %d. After %d that agree, got:%s\nwant:%s",
		m.key, len(m.got), len(m.want), same, next(m.got), next(m.want))
}

// shrink takes steps out of a failing scenario for as long as it still fails. What is left is usually
// one query and a few rows.
func shrink(sc *scenario, failure error) (*scenario, error) {
	var single []step
	for _, s := range sc.steps {
		if p, ok := s.(put); ok {
			for _, in := range p.instances {
				single = append(single, put{p.query, []instance{in}})
			}
		} else {
			single = append(single, s)
		}
	}
	try := func(steps []step) bool {
		smaller := sc.with(steps)
		err := check(smaller)
		if err != nil {
			sc, failure = smaller, err
		}
		return err != nil
	}
	try(single)
	for before := -1; before != len(sc.steps); {
		before = len(sc.steps)
		for n := len(sc.steps) / 2; n > 0; n /= 2 {
			for i := 0; i+n <= len(sc.steps); {
				if !try(slices.Concat(sc.steps[:i], sc.steps[i+n:])) {
					i += n
				}
			}
		}
	}
	return sc, failure
}
