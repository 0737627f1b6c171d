// Package peers runs the workloads of package bench with other Go libraries, each in the fastest form found for it.
// It is a module of its own, so that eddyq does not depend on them.
//
//	cd bench/peers && go test -run '^$' -bench . -cpu 1
package peers

import (
	"bytes"
	"errors"
	"fmt"

	"quamina.net/go/quamina"

	"github.com/eddyq/eddyq/bench"
)

// Quamina matches patterns against JSON. It has no numeric ranges and no joins, so it runs only the workloads whose
// queries have an equality, and of those only that test. The rest is the index by hand: one pattern stands for all the
// queries with one value, and leads to them. With a pattern for each query, it would list all of them for every row.
//
// Parsing is counted. Quamina's own parser reads a row as far as it needs to, and one that checks nothing reads the rest.
var Quamina = bench.Contender{Name: "quamina", Load: loadQuamina}

func loadQuamina(t *bench.Trial, _ string) (bench.Counter, error) {
	switch queries := t.Queries.(type) {
	case bench.Alerts:
		levels := queries.Levels()
		return eachMatch(t, bySymbol(queries, levels), (*bench.Tick).Scan, func(l *bench.Levels, tick *bench.Tick) int { return l.Below(tick.Cents) })
	case bench.Crossings:
		ladders := queries.Ladders()
		return eachMatch(t, bySymbol(queries, ladders), (*bench.Tick).Scan, func(l *bench.Ladder, tick *bench.Tick) int { return l.Move(tick.Cents) })
	case bench.Mixed:
		buckets, patterns := queries.Buckets(), map[*bench.Bucket]string{}
		for _, terms := range queries {
			key := terms[0]
			if b := &buckets[key.Column][key.Low]; patterns[b] == "" {
				patterns[b] = fmt.Sprintf(`{"c%d":[%d]}`, key.Column, key.Low)
			}
		}
		return eachMatch(t, patterns, (*bench.Wide).Scan, (*bench.Bucket).Count)
	}
	return nil, errors.ErrUnsupported
}

// bySymbol returns a pattern for the group of each symbol that has an alert.
func bySymbol[Group any](alerts []bench.Alert, groups []Group) map[*Group]string {
	patterns := map[*Group]string{}
	for _, a := range alerts {
		if g := &groups[a.Symbol]; patterns[g] == "" {
			patterns[g] = fmt.Sprintf(`{"sym":["%s"]}`, a.Symbol)
		}
	}
	return patterns
}

// eachMatch returns a counter that sums the results of each row in each group whose pattern it matches.
// A row that matches none is not scanned.
func eachMatch[Group, Row any](t *bench.Trial, patterns map[*Group]string, scan func(*Row, []byte) []byte, results func(*Group, *Row) int) (bench.Counter, error) {
	matcher, err := quamina.New()
	if err != nil {
		return nil, err
	}
	for group, pattern := range patterns {
		if err := matcher.AddPattern(group, pattern); err != nil {
			return nil, err
		}
	}
	return func() (count int, _ error) {
		var row Row
		for line := range bytes.Lines(t.Inputs[0].Text) {
			matches, err := matcher.MatchesForEvent(line)
			if err != nil {
				return 0, err
			}
			if len(matches) > 0 {
				scan(&row, line)
			}
			for _, group := range matches {
				count += results(group.(*Group), &row)
			}
		}
		return count, nil
	}, nil
}
