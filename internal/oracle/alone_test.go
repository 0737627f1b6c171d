package oracle

import (
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/engine"
)

// checkAlone checks the invariant: alone, under the static policy and with no churn around it, a query must give what
// it gave in the crowd. It compares digests. Only if they differ does it run both scenarios again, to keep the results.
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

// alone returns the scenario with all its input, one query or instance, and the queries that it reads.
// Other instances stay only if the length of a window is a parameter, since the window then depends on them.
func (sc *scenario) alone(key string) *scenario {
	var named []*query
	for _, s := range sc.steps {
		if d, defines := s.(define); defines && d.query.name == queryOf(key) {
			named = append(named, d.query)
		}
	}
	var steps []step
	for _, s := range sc.steps {
		q := about(s)
		if q != nil && !slices.Contains(named, q) && !isRead(q, named) {
			continue
		}
		matters := func(id string) bool {
			return resultKey(q.name, id) == key ||
				slices.ContainsFunc(q.scans, func(s *scan) bool { return s.window != nil && s.window.lengths(nil) != "" })
		}
		switch s := s.(type) {
		case put:
			if kept := only(s.instances, func(in instance) bool { return matters(in.id) }); len(kept) > 0 {
				steps = append(steps, put{q, kept})
			}
		case read: // which must change nothing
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

// onePerQuery picks up to n of some keys, each of another query.
func (sc *scenario) onePerQuery(keys []string, n int) (picked []string) {
	slices.Sort(keys)
	rand.New(rand.NewPCG(sc.seed, 4)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	for _, key := range keys {
		if len(picked) < n && !slices.ContainsFunc(picked, func(other string) bool { return queryOf(other) == queryOf(key) }) {
			picked = append(picked, key)
		}
	}
	return picked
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
