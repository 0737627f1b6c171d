//go:build !race

// These tests count the work of one goroutine. The race detector adds allocations of its own, and has nothing to find.

package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/eddy"
)

// Each row fires about the same number of alerts however many there are, so any more work is overhead.
func TestWorkFollowsTheMatchesAndNotTheAlerts(t *testing.T) {
	for _, c := range []struct {
		name, where, params string
		values              func(id int) []any
	}{
		{"equality and threshold", "sym = :sym AND x > :level", "sym level", func(id int) []any {
			return []any{fmt.Sprint("symbol-", id/10), 900 + 10*(id%10)}
		}},
		{"thresholds of one key", "sym = :sym AND x > :level", "sym level", func(id int) []any {
			return []any{fmt.Sprint("symbol-", id%100), 900 + id/10}
		}},
		{"bands", "x BETWEEN :low AND :high", "low high", func(id int) []any { return []any{id, id + 2} }},
		{"prefixes", "starts_with(sym, :prefix)", "prefix", func(id int) []any { return []any{fmt.Sprint("symbol-", id)} }},
	} {
		t.Run(c.name, func(t *testing.T) {
			work := func(alerts int) float64 {
				r := newRig(t, eddy.Adaptive)
				r.define("q", "SELECT x FROM a WHERE "+c.where)
				r.put("q", alerts, c.params, c.values)
				work := r.work(20_000, "a")
				if s := r.Stats(); s.Results == 0 || s.Unindexed != 0 {
					t.Errorf("%d alerts gave %d results, and %d are unindexed", alerts, s.Results, s.Unindexed)
				}
				return work
			}
			few, many := work(1000), work(100_000)
			if many > 2*few {
				t.Errorf("a row takes %.1f predicates with 1,000 alerts, and %.1f with 100,000", few, many)
			}
		})
	}
}

// Ten rules of each set match some rows, so the work of any others is overhead.
func TestWorkFollowsTheMatchesAndNotTheDetections(t *testing.T) {
	for _, c := range []struct{ name, where, pattern string }{
		{"substrings", "contains(sym || '.', :p)", "-ID."},
		{"suffixes", "ends_with(upper(sym), :p)", "L-ID"},
		{"LIKE with a common part", "sym LIKE :p", "symbo%-ID"},
		{"ILIKE with an exception", "sym ILIKE :p AND NOT contains(sym, 'x')", "%L-ID"},
		{"regular expressions", "regexp_like(sym, :p)", `(?i)^symbo\w+(-ID|_ID)$`},
		{"IPv4", "in_cidr('10.0.' || CAST(k AS string) || '.1', :p)", "10.HIGH.LOW.0/24"},
		{"IPv6", "in_cidr('2001:db8:' || CAST(k AS string) || '::1', :p)", "2001:db8:ID::/48"},
		{"21 arms", "ends_with(sym, :p)" + strings.Repeat(" OR contains(sym, :p || 'x') OR sym ILIKE '%y' || :p", 10), "-ID"},
		{"two texts", "ends_with(sym, :p) OR ends_with(sym || 'x', :p)", "-ID"},
	} {
		t.Run(c.name, func(t *testing.T) {
			work := func(rules int) float64 {
				r := newRig(t, eddy.Adaptive)
				r.define("q", "SELECT x FROM a WHERE "+c.where)
				r.put("q", rules, "p", func(id int) []any {
					id += 90
					return []any{strings.NewReplacer("ID", fmt.Sprint(id), "HIGH", fmt.Sprint(id/256), "LOW", fmt.Sprint(id%256)).Replace(c.pattern)}
				})
				work, to := r.work(10_000, "a"), r.sources("a")
				if s := r.Stats(); s.Results < 800 || s.Results > 1200 || s.Unindexed != 0 {
					t.Errorf("%d rules gave %d results, and %d are unindexed", rules, s.Results, s.Unindexed)
				}
				if n := testing.AllocsPerRun(1, func() { r.feed(20_000, to...) }); n > 20 {
					t.Errorf("20,000 rows took %v allocations under %d rules", n, rules)
				}
				return work
			}
			if few, many := work(10), work(9000); many > 2*few || many > 5 {
				t.Errorf("a row takes %.1f predicates with 10 rules, and %.1f with 9,000", few, many)
			}
		})
	}
}

// A drift has queries that are written in the best order for the first rows, and the worst for the later ones.
type drift struct {
	name          string
	setUp         func(r *rig)
	before, after func(r *rig) (k, x, y int)
	movesAnchors  bool
	gain          float64 // over the static policy, at the least
}

var drifts = []drift{{
	name: "anchors",
	setUp: func(r *rig) {
		// Half the alerts share a key that no row has at first, and all rows have afterwards.
		r.define("q", "SELECT y FROM a WHERE k = :k AND sym LIKE :pattern AND x IN (:x, -1)")
		r.put("q", 500, "k pattern x", func(id int) []any { return []any{id % 2 * id, "s%", id} })
	},
	before:       func(r *rig) (k, x, y int) { return 1 + r.random.IntN(500), 7, 0 },
	after:        func(r *rig) (k, x, y int) { return 0, r.random.IntN(500), 0 },
	movesAnchors: true, gain: 10,
}, {
	name: "filters",
	setUp: func(r *rig) {
		r.define("q", "SELECT k FROM a WHERE x % 1000 > y + :n AND x - y < :n + k AND x + y < k * :n + 5000 AND y - x < :n + k + 5000 AND y % 1000 > k + :n")
		r.put("q", 20, "n", func(id int) []any { return []any{id} })
	},
	before: func(r *rig) (k, x, y int) { return 100, r.random.IntN(505), 500 },
	after:  func(r *rig) (k, x, y int) { return 500, 900, 400 + r.random.IntN(105) },
	gain:   3,
}, {
	name: "probes",
	setUp: func(r *rig) {
		// Each x and each y below 10 finds 50 rows, and few others find any.
		id := 0
		r.draw = func() (k, x, y int) { id++; return id, id % 10, id % 10 }
		r.feed(batchRows, r.sources("t u")...)
		r.define("q", "SELECT a.k FROM a JOIN t ON t.x = a.x JOIN u ON u.y = a.y")
	},
	before: func(r *rig) (k, x, y int) { return 0, r.random.IntN(20_000), r.random.IntN(10) },
	after:  func(r *rig) (k, x, y int) { return 0, r.random.IntN(10), r.random.IntN(20_000) },
	gain:   10,
}}

func (d drift) run(t *testing.T, policy eddy.Policy) (r *rig, moves, changes uint64, worstRatio, work float64) {
	r = newRig(t, policy)
	d.setUp(r)
	r.draw = func() (k, x, y int) { return d.before(r) }
	r.work(10_000, "a")
	settled := r.Stats().Routing
	r.draw = func() (k, x, y int) { return d.after(r) }
	for range 60_000 / batchRows {
		work, worstRatio = r.work(batchRows, "a"), max(worstRatio, r.Stats().Routing.CostRatio)
	}
	now := r.Stats().Routing
	return r, now.AnchorMoves - settled.AnchorMoves, now.RouteChanges - settled.RouteChanges, worstRatio, work
}

func TestAdaptivePolicyFollowsDrift(t *testing.T) {
	for _, d := range drifts {
		t.Run(d.name, func(t *testing.T) {
			static, moves, changes, _, staticWork := d.run(t, eddy.Static)
			if ratio := static.Stats().Routing.CostRatio; moves != 0 || changes != 0 || ratio < 2 {
				t.Errorf("the static policy moved %d anchors, changed %d routes, and has a cost ratio of %.2f", moves, changes, ratio)
			}
			adaptive, moves, changes, worst, work := d.run(t, eddy.Adaptive)
			ratio := adaptive.Stats().Routing.CostRatio
			t.Logf("%.1f predicates a row against %.1f; the cost ratio peaked at %.2f and ended at %.2f", work, staticWork, worst, ratio)
			if changes == 0 || changes > 5 || (moves > 0) != d.movesAnchors {
				t.Errorf("one drift changed %d routes and moved %d anchors", changes, moves)
			}
			// Modules are reordered by the first sample that shows a better order, but anchors wait for regret to build up.
			if ratio > 1.1 || d.movesAnchors && worst < 2 {
				t.Errorf("the cost ratio rose to %.2f, and ended at %.2f", worst, ratio)
			}
			if work*d.gain > staticWork {
				t.Errorf("a row takes %.1f predicates, and %.1f under the static policy", work, staticWork)
			}
			if got, want := adaptive.Stats().Results, static.Stats().Results; got != want || got == 0 {
				t.Errorf("%d results, and %d under the static policy", got, want)
			}
		})
	}
}
