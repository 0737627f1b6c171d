// Package logical cuts a checked query into the blocks and nodes of a plan. It is not a supported API.
//
// A logical query is SQL with its names resolved and its types settled. Its expressions are a plan's, with
// some more kinds (see expr.go), and a Column's Item counts among the items of its own [Select], as written.
//
// Planning carries a flow through the clauses: a block in the making, which knows what each logical expression
// has become in it. A clause that needs an operator ends the block at a node, and goes on in a new flow over that
// node. Each step is told what will be evaluated later, so a node carries just the columns that are still needed.
package logical

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Query is exactly one of a Select, a Set and a Streamed. Several items may read the same one.
type Query struct {
	Select   *Select
	Set      *Set
	Streamed *Streamed

	IsStream   bool // it is a Streamed, or row by row
	Correlated bool // it reads a capture, or a now() that is not its own
}

// A Select is one SELECT, with its ORDER BY and LIMIT.
type Select struct {
	Items  []Item
	From   *Join // nil if there are no items
	Driven bool
	Driver int          // if Driven, the item whose rows are run one by one
	Where  []*plan.Expr // with the conditions of the inner joins

	Grouped   bool
	Keys      []*plan.Expr
	SkipEmpty bool // with no keys and no rows there is no group, instead of an empty one
	Having    []*plan.Expr

	Outputs  []*plan.Expr
	Distinct bool
	Order    []*plan.Expr
	Sorts    []plan.Sort // for each of Order
	Limit    *plan.Expr  // nil if there is none, and then Order is empty
}

// An Item is an entry of a FROM. If it is a subquery, it has a Query and no Source.
type Item struct {
	Source plan.Source
	Query  *Query
	Window plan.Window
	Of     *plan.Materialized
	Mark   plan.Mark
}

// JoinKind says which rows without a match a join keeps.
type JoinKind uint8

// The kinds of join. A RIGHT JOIN is a LeftJoin with its sides changed over.
const (
	NoJoin JoinKind = iota // a single item
	CrossJoin
	LeftJoin
	FullJoin
)

// A Join is a part of a FROM. Its conditions read only its own items, and a driver is never on an optional side.
//
// An inner join is a CrossJoin whose condition has moved up as far as it can: to the query's Where, to the On of
// the LeftJoin on whose right it is, or to the Where of a side of a FullJoin.
type Join struct {
	Kind        JoinKind
	Item        int
	Left, Right *Join
	On          []*plan.Expr
	Where       []*plan.Expr
}

// Items returns a bit for each item in j.
func (j *Join) Items() uint16 {
	if j.Kind == NoJoin {
		return 1 << j.Item
	}
	return j.Left.Items() | j.Right.Items()
}

// conditions appends all the conditions in j, which may be nil.
func (j *Join) conditions(terms []*plan.Expr) []*plan.Expr {
	if j == nil {
		return terms
	}
	return j.Right.conditions(j.Left.conditions(append(append(terms, j.On...), j.Where...)))
}

// SetOperator is what a [Set] does with its arms.
type SetOperator uint8

// The set operators. All but UnionAll give distinct rows.
const (
	UnionAll SetOperator = iota
	Union
	Except
	Intersect
)

// A Set combines queries, from left to right. Their columns are cast to its types.
type Set struct {
	Operator SetOperator
	Arms     []*Query
	Types    []column.Type
}

// A Streamed is a query under a stream operator.
type Streamed struct {
	Operator plan.Operator // IStream, DStream, or Rows for RSTREAM
	Query    *Query

	// RSTREAM gives its rows at the boundaries of Slides, or with none, whenever one of Triggers has news.
	Slides   []*plan.Expr
	Triggers []plan.Source
}

// SubqueryKind is what an expression asks of a subquery.
type SubqueryKind uint8

// The kinds of subquery.
const (
	Scalar SubqueryKind = iota
	Exists
	Some // x op ANY (…); IN is = ANY
)

// A Subquery is a query inside an expression. It is a closure: its captures stand for expressions of the query
// around it, and so does its now().
type Subquery struct {
	Kind     SubqueryKind
	Select   *Select
	Captures []*plan.Expr
	Timed    bool       // whether it uses now()
	X        *plan.Expr // for Some
	Op       plan.Op    // for Some, a comparison
}
