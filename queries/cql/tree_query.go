package cql

// A Query is a [*Select], [*SetOperation], [*Streamed], [*Top] or [*With].
type Query interface {
	Place() Span
	query()
}

// A Select is one SELECT, up to its HAVING.
type Select struct {
	Span
	Distinct Span
	Outputs  []Output
	From     []From // the entries between commas
	Period   *Period
	Where    Expr
	GroupBy  *Clause
	Having   *Clause // of one expression
}

// An Output is an entry of a select list. Its Expr may be a [*Star].
type Output struct {
	Expr  Expr
	Alias Name
}

// A Clause is a keyword and the expressions after it.
type Clause struct {
	Keyword Span
	List    []Expr
}

// A Period is TimeBase's [TRIGGER] OVER [EVERY] TIME(length).
type Period struct {
	Span
	Trigger, Every bool
	Length         Expr
}

// SetOperator is UNION, EXCEPT or INTERSECT.
type SetOperator string

// The set operators.
const (
	Union     SetOperator = "UNION"
	Except    SetOperator = "EXCEPT"
	Intersect SetOperator = "INTERSECT"
)

// A SetOperation applies one operator to two or more arms, from left to right.
type SetOperation struct {
	Span
	Keyword  Span // the first
	Operator SetOperator
	All      bool
	Arms     []Query
}

// StreamOperator is one of CQL's operators from a relation to a stream.
type StreamOperator string

// The stream operators.
const (
	IStream StreamOperator = "ISTREAM"
	DStream StreamOperator = "DSTREAM"
	RStream StreamOperator = "RSTREAM"
)

// A Streamed is a query under a stream operator, whether that was written around it or around its select list.
type Streamed struct {
	Span
	Keyword  Span
	Operator StreamOperator
	Query    Query
}

// A Top is a query with ORDER BY, LIMIT or both. It lies inside the query's stream operator.
type Top struct {
	Span
	Keyword Span // the first
	Query   Query
	Order   []SortKey
	Limit   Expr
}

// A SortKey is an entry of ORDER BY.
type SortKey struct {
	Expr                   Expr
	Descending, NullsFirst bool
}

// A With names queries for use in another.
type With struct {
	Span
	Keyword  Span
	Bindings []Binding
	Query    Query
}

// A Binding is an entry of WITH.
type Binding struct {
	Name    Name
	Columns []Name
	Query   Query
}

// A From is an [*Item] or a [*Join].
type From interface {
	Place() Span
	from()
}

// An Item is a name or a subquery in a FROM.
type Item struct {
	Span
	Name   Name  // unless it is a subquery
	Query  Query // if it is one
	Window *Window
	Alias  Name
}

// JoinKind says which rows without a match a join keeps.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota // CROSS too
	LeftJoin
	RightJoin
	FullJoin
	OuterJoin // StreamSQL's bare OUTER JOIN: a left join whose condition, if it has none, is the WHERE
)

// A Join has at most one of On and Using.
type Join struct {
	Span
	Keyword     Span
	Kind        JoinKind
	Left, Right From
	On          Expr
	Using       []Name
}

// A Window is what stands in brackets after a stream.
// Each length is a [*Literal], [*Interval], [*Param] or [*Unbounded], or nil if it was not written.
type Window struct {
	Span
	Now       bool
	Partition []*Ref
	Rows      Expr
	Range     Expr
	Slide     Expr
	Delay     Expr
	On        *Ref // the field that Range measures, instead of time
	Preceding Span
}

func (*Select) query()       {}
func (*SetOperation) query() {}
func (*Streamed) query()     {}
func (*Top) query()          {}
func (*With) query()         {}

func (*Item) from() {}
func (*Join) from() {}
