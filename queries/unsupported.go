package queries

import (
	"fmt"

	"github.com/eddyq/eddyq/queries/cql"
)

// A feature is a part of the language that parses, but that the engine cannot run.
type feature struct {
	format string // with %s for the text that uses it
	hint   string
}

const (
	downstream = "emit the rows, and do this in the program that reads the results"
	byJoin     = "name the streams and tables in FROM, and join them"
	byRange    = "use a window that moves with every row, such as [RANGE 5m] or [ROWS 100]"
	byLookup   = "LEFT JOIN works row by row: put one stream with no window on its left, and write no ISTREAM, DSTREAM or RSTREAM"
)

var (
	aggregates      = feature{"the aggregate %s", downstream}
	grouping        = feature{"%s", downstream}
	distinctRows    = feature{"%s", "a window such as [PARTITION BY key ROWS 1] keeps one row per key"}
	topRows         = feature{"%s", downstream}
	periods         = feature{"%s", byRange}
	setOperations   = feature{"%s", "write each side as its own query"}
	withQueries     = feature{"%s", byJoin}
	subqueries      = feature{"the subquery %s", byJoin}
	nestedOperators = feature{"%s inside another stream operator", "keep only the outer operator"}
	namedQueries    = feature{"reading the query %s", byJoin}
	noFrom          = feature{"%s with no FROM", "add FROM and a stream or a table"}
	outerJoins      = feature{"%s", "write LEFT JOIN … ON, with the stream on its left"}
	relationJoins   = feature{"%s between relations", byLookup}
	nestedJoins     = feature{"%s with a join on its right", "give each item its own LEFT JOIN"}
	otherWindows    = feature{"the window %s", byRange}
	previousRows    = feature{"%s", downstream}
	windowBounds    = feature{"%s", "now() gives the instant"}
	rowAliases      = feature{"StreamSQL's %s", "write the name or alias of the stream or window before the dot"}
)

// unsupported refuses the use of a feature. Every such refusal goes through here.
func (c *checker) unsupported(at cql.Span, f feature) operand {
	return c.fail(at, fmt.Sprintf(f.format, c.text(at))+" is not supported yet", f.hint)
}
