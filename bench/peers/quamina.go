// Package peers runs the workloads of package bench with other Go libraries, each in the fastest form found for it.
// It is a module of its own, so that eddyq does not depend on them.
//
//	cd bench/peers && go test -run '^$' -bench . -cpu 1
package peers

import (
	"errors"
	"fmt"

	"quamina.net/go/quamina"

	"github.com/eddyq/eddyq/bench"
)

// Quamina matches patterns against JSON. It has no numeric ranges and no joins, so it runs only the alerts, and of
// those only the test of the symbol. The rest is the index by hand: one pattern stands for all of a symbol's alerts,
// and leads to their levels in order. With a pattern for each alert, it would list all of them for every row.
//
// Parsing is counted. Quamina's own parser reads a row as far as the symbol, and one that checks nothing reads the price.
var Quamina = bench.Contender{Name: "quamina", Load: loadQuamina}

func loadQuamina(t *bench.Trial, _ string) (bench.Counter, error) {
	alerts, ok := t.Queries.(bench.Alerts)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	matcher, err := quamina.New()
	if err != nil {
		return nil, err
	}
	for symbol, levels := range alerts.Levels() {
		if len(levels) == 0 {
			continue
		}
		if err := matcher.AddPattern(&levels, fmt.Sprintf(`{"sym":["%s"]}`, bench.Symbol(symbol))); err != nil {
			return nil, err
		}
	}
	return func() (count int, _ error) {
		var tick bench.Tick
		for text := t.Inputs[0].Text; len(text) > 0; {
			rest := tick.Scan(text)
			matches, err := matcher.MatchesForEvent(text[:len(text)-len(rest)])
			if err != nil {
				return 0, err
			}
			for _, levels := range matches {
				count += levels.(*bench.Levels).Below(tick.Cents)
			}
			text = rest
		}
		return count, nil
	}, nil
}
