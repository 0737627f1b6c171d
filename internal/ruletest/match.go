package ruletest

import (
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
)

// A result is a copy of one that a query gave.
type result struct {
	id      string
	instant int64
	removed bool
	values  []column.Value
}

// A pattern is an expected result. What it leaves out may be anything, but for whether the row is removed.
type pattern struct {
	result
	timed bool
	given []bool // for each column
	place catalog.Position
}

func (p *pattern) matches(r *result) bool {
	if p.removed != r.removed || p.timed && p.instant != r.instant || p.id != "" && p.id != r.id {
		return false
	}
	for i, given := range p.given {
		if given && !same(p.values[i], r.values[i]) {
			return false
		}
	}
	return true
}

// differences returns the keys and the columns in which r is not as expected.
func (p *pattern) differences(r *result, columns []column.Field) (names []string) {
	note := func(name string, differs bool) {
		if differs {
			names = append(names, name)
		}
	}
	note(keyID, p.id != "" && p.id != r.id)
	note(keyTime, p.timed && p.instant != r.instant)
	note(keyOp, p.removed != r.removed)
	for i, given := range p.given {
		note(columns[i].Name, given && !same(p.values[i], r.values[i]))
	}
	return names
}

func same(a, b column.Value) bool {
	switch {
	case a.Null || b.Null:
		return a.Null == b.Null
	case a.Type == column.Double && b.Type == column.Double:
		return a.Double() == b.Double()
	case a.Type == column.Int && b.Type == column.Double:
		return column.CompareIntDouble(a.Int(), b.Double()) == 0
	case a.Type == column.Double && b.Type == column.Int:
		return same(b, a)
	}
	return a == b
}

// unmatched pairs as many patterns as possible with a result each, and returns what is left of both.
//
// Taking the first that fits is not enough: of {} and {n: 1}, against the results 1 and 2, the first would take the 1
// that the second needs. So a pattern that finds its results taken asks their owners to move.
func unmatched(patterns []pattern, results []result) (missing []pattern, extra []result) {
	const free = -1
	owners, asked := slices.Repeat([]int{free}, len(results)), make([]bool, len(results))
	var place func(p int) bool
	place = func(p int) bool {
		for r := range results {
			if owners[r] == free && patterns[p].matches(&results[r]) {
				owners[r] = p
				return true
			}
		}
		for r := range results {
			if !asked[r] && patterns[p].matches(&results[r]) {
				if asked[r] = true; place(owners[r]) {
					owners[r] = p
					return true
				}
			}
		}
		return false
	}
	for p := range patterns {
		if clear(asked); !place(p) {
			missing = append(missing, patterns[p])
		}
	}
	for r, owner := range owners {
		if owner == free {
			extra = append(extra, results[r])
		}
	}
	return missing, extra
}
