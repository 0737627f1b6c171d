package queries

import "github.com/eddyq/eddyq/queries/cql"

// A demand is what a reader takes from a relation, which decides whether its rows must be kept.
type demand uint8

const (
	allRows   demand = iota
	additions        // ISTREAM
	removals         // DSTREAM
	summary          // one entry for each key
)

const boundIt = "give it a window such as [RANGE 1h], [ROWS 1000] or [PARTITION BY key ROWS 1]"

// warnOfGrowth warns of each stream whose rows would all be kept for ever. A stream that is joined with anything is kept.
// One that stands alone is not, if all that is wanted is its new rows, its top rows or some running aggregates.
func (c *checker) warnOfGrowth(s *selection, wanted demand) {
	switch body := &s.body; {
	case len(s.items) > 1, s.hasSubquery && !body.Grouped, s.subqueryInRows, s.keepsValues:
		wanted = allRows
	case body.Grouped, body.Distinct, body.Limit != nil:
		wanted = summary
	}
	for _, it := range s.items {
		w := &it.Window
		if !it.stream || it.Of != nil || w.Rows != nil || w.Range != nil || w.Reach != nil || s.body.Driven && it == s.driver {
			continue
		}
		if at := it.syntax.Span; it.isBare() {
			c.warnOfUnbounded(at, c.describe(it)+" has no window", wanted)
		} else {
			c.warnOfUnbounded(at, c.text(at)+" is unbounded", wanted)
		}
	}
}

func (c *checker) warnOfUnbounded(at cql.Span, cause string, wanted demand) {
	switch {
	case c.errors > 0:
	case wanted == removals:
		c.warn(at, "no row ever leaves "+c.text(at)+", so DSTREAM gives nothing", boundIt)
	case wanted == allRows:
		c.warn(at, cause+", so the query's state grows with every row", boundIt)
	}
}
