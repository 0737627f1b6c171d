package queries

import (
	"fmt"

	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// These bound the work of planning a query, and of compiling its plan.
const (
	mostNested = 256    // subqueries in expressions, names in WITH and calls of previous
	mostBlocks = 10_000 // with those of the named queries that it reads
)

// nest counts a part that may add a node which carries all the query's columns, and reports whether there is room.
func (c *checker) nest(at cql.Span) bool {
	if c.nestings++; c.nestings == mostNested+1 {
		c.fail(at, fmt.Sprintf("%s is past the limit of %d subqueries and calls of previous in one query", c.text(at), mostNested),
			"split the query into several, which can read each other")
	}
	return c.nestings <= mostNested
}

// checkSize refuses a plan with too many blocks.
func (c *checker) checkSize(root *plan.Node, at cql.Span) {
	blocks := 0
	root.Walk(func(*plan.Block) { blocks++ })
	if blocks > mostBlocks {
		c.fail(at, fmt.Sprintf("with the queries that it reads, this query has %d steps, and the limit is %d", blocks, mostBlocks),
			"shorten the chain of queries, or write similar ones as a template")
	}
}

// repeat accounts for text that the plan holds more often than it was written, and reports whether there is room.
// BETWEEN uses its left side twice, so a few nested ones would otherwise make a plan of exponential size.
func (c *checker) repeat(at cql.Span, bytes int) bool {
	if c.repeated > c.limits.Text {
		return false // already reported
	}
	if c.repeated += bytes; c.repeated > c.limits.Text {
		c.fail(at, fmt.Sprintf("with %s written out in full, the query text passes the limit of %d bytes", c.text(at), c.limits.Text),
			"simplify it, or raise query_text under limits")
	}
	return c.repeated <= c.limits.Text
}
