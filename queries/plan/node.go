package plan

import "github.com/eddyq/eddyq/internal/column"

// Operator is what a node does with the rows of its blocks.
//
// Whatever an operator needs to know about an instance, such as a limit or a period, comes to it as a column
// that has one value for all the instance's rows. So instances that differ in it share the operator.
type Operator uint8

// The operators that can give a query's results. They pass on the columns that their blocks select.
const (
	// Rows gives the stream of its driven blocks' rows: within an instant, by block, by driving row, and by value.
	Rows Operator = iota
	// Changes gives the relation that is the bag union of its blocks, netted within each instant.
	Changes
	// IStream gives the stream of the rows that Changes would add.
	IStream
	// DStream gives the stream of the rows that Changes would remove.
	DStream
)

// The operators that only feed further blocks. "Carried" columns are the last ones that the blocks select.
const (
	// Ticks gives a stream with no columns and one row at each instant when a driven block gives any.
	// RSTREAM is a block that ticks drive against a relation.
	Ticks Operator = iota + DStream + 1

	// Boundaries is Ticks for SLIDE. Its one block is a relation with no columns. It ticks at each multiple of
	// any of Node.Slides that is after the first instant, unless that relation is empty then for every instance.
	Boundaries

	// Group takes (keys, arguments) and gives (keys, aggregates): a relation with one row for each key that has
	// any, in the bag union of its blocks. With Node.Always there are no keys, and there is always one row.
	// DISTINCT is a Group with no aggregates. A set operation counts the rows of each side.
	// A subquery or an outer join groups by the Position of the outer row, which one block gives even with no match.
	//
	// With Node.PerRow its one block is driven, the first key is the driving row's Position, and it gives a stream.
	Group

	// Top takes (keys, limit Int, one column for each of Node.Order, carried) and gives (carried): for each key,
	// the first rows in that order, with ties broken by the carried columns. Node.PerRow is as for Group.
	Top

	// Previous takes, from one driven block with one item, (keys, within Interval, value, carried). It gives the stream
	// (carried, value), with the value of the last earlier row that has those keys. A NULL within is no limit.
	Previous

	// Preceding aggregates a window for each row of its own stream, over the rows that came before that one.
	// Its first block is the window, and its second is driven by the stream. Each has one item, and selects
	// (keys, order Int, arguments, carried), with NULL for what it lacks. The order is twice the Position,
	// plus one in the window. It gives the stream (carried, aggregates), with one row for each of the second block's.
	Preceding
)

// A Node is an operator and the blocks that feed it, which all select the same types.
type Node struct {
	Operator Operator
	Inputs   []*Block
	Columns  []column.Type // of its output

	Keys       int // the number of key columns
	Aggregates []Aggregate
	Order      []Sort
	Slides     []*Expr // Intervals, from the Slide of windows below it
	Always     bool
	PerRow     bool

	// The node that gives a query's results may finish them further, in this order. With Alert or Throttle,
	// which exclude each other, the blocks select one more column, last: the Interval of `for` or `every`.
	Alert    *Hold // for Changes
	Throttle *Hold // for a stream
	Once     bool  // only the first result passes

	// Sources is set at the root of a query: all that it names, or reads through others. Its streams make the
	// query's clock, even those that no block reads because they cannot affect the results.
	Sources []Source
	// Periods is likewise the Slide of every window in the query's text. They set where it ends.
	Periods []*Expr

	// Name is set where the node is the root of a named query that another query reads.
	Name string
}

// A Hold is an alert or a throttle.
type Hold struct {
	By []int // columns of the output
}

// A Sort is one part of an ORDER BY.
type Sort struct {
	Descending bool
	NullsFirst bool
}

// Function is an aggregate function. Each skips NULL arguments, which is how FILTER is planned,
// and each but Count gives NULL when there is nothing else.
type Function uint8

// The aggregate functions.
const (
	Count      Function = iota // (T) Int; with NoArgument, of all rows
	Sum                        // (Int, Double or Interval), of that type
	Avg                        // (Int or Double) Double, or (Interval) Interval
	Min                        // (T) T
	Max                        // (T) T
	First                      // (T) T, by Extra, an Int such as a Position; ties go by value
	Last                       // as First
	Median                     // (Double) Double
	Percentile                 // (Double) Double; Extra is the fraction, a Double that is the same for all an instance's rows
	Variance                   // (Int or Double) Double, of a sample
	Stddev                     // as Variance
)

// NoArgument is the Arg of count(*).
const NoArgument = -1

// An Aggregate is one function of a group's rows. Arg and Extra count among all the columns that the blocks select.
type Aggregate struct {
	Function Function
	Arg      int
	Extra    int
	Distinct bool
}

// Types implements [Source].
func (n *Node) Types() []column.Type { return n.Columns }

// IsStream implements [Source].
func (n *Node) IsStream() bool {
	return n.Operator != Changes && (n.Operator != Group && n.Operator != Top || n.PerRow)
}

// Walk calls visit once for each block that feeds n, directly or not, inputs first.
// A node may be read by several blocks.
func (n *Node) Walk(visit func(*Block)) { n.walk(visit, nil) }

func (n *Node) walk(visit func(*Block), seen map[*Node]bool) {
	for _, b := range n.Inputs {
		for _, item := range b.Items {
			if inner, ok := item.Source.(*Node); ok && !seen[inner] {
				if seen == nil {
					seen = map[*Node]bool{}
				}
				seen[inner] = true
				inner.walk(visit, seen)
			}
		}
		visit(b)
	}
}
