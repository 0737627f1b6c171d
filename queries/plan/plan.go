// Package plan describes checked queries, as data for the engine to compile. It is not a supported API.
//
// A query is cut into blocks, which only select, join and project. Blocks feed a node, whose operator does
// whatever else there is to do. A node's output is a source for further blocks, or the query's results.
package plan

import "github.com/eddyq/eddyq/internal/column"

// MaxItems is the greatest number of items in a FROM. A block may have one more, which the planner adds.
const MaxItems = 8

// A Query is the plan of one query, or of those instances of a template whose parameters have one set of types.
type Query struct {
	Name     string
	Columns  []column.Field
	Params   []column.Field
	Template bool
	Plain    bool // a plain filter, which sees rows as they arrive; Root is one driven block
	Root     *Node
}

// Instances are rows of parameters for one plan of a template.
type Instances struct {
	Plan     *Query
	IDs      *column.Vector // Strings, distinct and never NULL
	Params   *column.Batch  // a column for each of Plan.Params
	TagNames []string       // the parameters that the query does not use
	Tags     *column.Batch  // a String column for each of TagNames
}

// Operator is what a node does with the rows of its blocks.
type Operator uint8

// The operators.
const (
	// Rows gives the stream of its driven blocks' rows: within an instant, by block, by driving row, and by value.
	Rows Operator = iota
	// Changes gives the relation that is the bag union of its blocks, netted within each instant.
	Changes
	// IStream gives the stream of the rows that Changes would add.
	IStream
	// DStream gives the stream of the rows that Changes would remove.
	DStream
	// Ticks gives a stream with no columns and one row at each instant when a driven block gives any.
	// RSTREAM is a block that ticks drive against a relation.
	Ticks
)

// A Node is an operator and the blocks that feed it, which all select the same types.
type Node struct {
	Operator Operator
	Inputs   []*Block
	Columns  []column.Type
}

// Types implements [Source].
func (n *Node) Types() []column.Type { return n.Columns }

// IsStream implements [Source].
func (n *Node) IsStream() bool { return n.Operator != Changes }

// A Block selects, joins and projects.
//
// In a driven block, each row of Items[0], a stream with no window, is run alone against the other items as
// they stand at its instant. Any other block is a relation, and gives its changes.
type Block struct {
	Driven bool
	Items  []Item
	Where  *Expr // with the conditions of the inner joins; nil is true
	Select []*Expr
}

// An Item is one entry of a block's FROM.
type Item struct {
	Source Source
	Window Window // only for a stream
	Outer  bool   // a LEFT JOIN, only in a driven block
	On     *Expr  // an outer item's condition, over it and earlier items; nil is true
}

// Types returns the types of the columns that b selects.
func (b *Block) Types() []column.Type {
	types := make([]column.Type, len(b.Select))
	for i, e := range b.Select {
		types[i] = e.Type
	}
	return types
}

// Walk calls visit for each block that feeds n, directly or not, inputs first.
func (n *Node) Walk(visit func(*Block)) {
	for _, b := range n.Inputs {
		for _, item := range b.Items {
			if inner, ok := item.Source.(*Node); ok {
				inner.Walk(visit)
			}
		}
		visit(b)
	}
}
