// Package plan describes checked queries, as data for the engine to compile. It is not a supported API.
//
// A query is cut into blocks, which only select, join and project. Blocks feed a node, whose operator does
// whatever else there is to do. A node's output is a source for further blocks, or the query's results.
package plan

import "github.com/eddyq/eddyq/internal/column"

// MaxItems is the greatest number of items in a FROM. The planner may add to a block's, up to MaxBlockItems.
const (
	MaxItems      = 8
	MaxBlockItems = 15
)

// A Query is the plan of one query, or of those instances of a template whose parameters have one set of types.
type Query struct {
	Name     string
	Columns  []column.Field
	Params   []column.Field
	Template bool
	Plain    bool // a plain filter, which sees rows as they arrive; Root is one driven block
	Silent   bool // another partition of a cluster gives its results, so here only its readers see them
	Root     *Node
}

// Instances are rows of parameters for one plan of a template.
type Instances struct {
	Plan     *Query
	IDs      *column.Vector // Strings, distinct and never NULL; an engine may keep them, so they never change
	Params   *column.Batch  // a column for each of Plan.Params
	TagNames []string       // the parameters that the query does not use
	Tags     *column.Batch  // a String column for each of TagNames
	Expires  *column.Vector // Timestamps at which the instances retire, NULL for never; or nil

	// Follows tells that these are added right after others from the same rows, and so repeat none of their ids.
	Follows bool
}

// A Block selects, joins and projects.
//
// In a driven block, each row of Items[0], a stream, is run alone against the other items as they stand at its
// instant. That is when it enters its window, which can only delay it. Any other block is a relation, and gives
// its changes.
type Block struct {
	Driven bool
	Items  []Item
	Where  *Expr // with the conditions of the inner joins; nil is true
	Select []*Expr

	// Cause is set where Items[0] has several rows for each driving row of the query as it was written.
	// It is an Int column of that item, which holds the Position of that driving row.
	Cause *Expr

	// Origin is set in the last block of a template, where nodes stand between it and OriginOf, the stream that drives
	// the query as it was written. It is the Position of the driving row. The nodes may be older than an instance,
	// which must not get the results of rows that came before it.
	Origin   *Expr
	OriginOf Source
}

// An Item is one entry of a block's FROM.
type Item struct {
	Source Source
	Window Window // only for a stream
	Outer  bool   // a LEFT JOIN, only in a driven block
	Mark   Mark
	On     *Expr // an outer item's condition, over it and earlier items; nil is true

	Of *Materialized // if the item names one; Source and Window are then copied from it
}

// Types returns the types of the columns that b selects.
func (b *Block) Types() []column.Type {
	types := make([]column.Type, len(b.Select))
	for i, e := range b.Select {
		types[i] = e.Type
	}
	return types
}
