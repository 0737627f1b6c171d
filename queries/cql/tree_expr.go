package cql

// An Expr is a node of a scalar expression.
type Expr interface {
	Place() Span
	expr()
}

// LiteralKind says how a literal was written.
type LiteralKind uint8

// The kinds of literal.
const (
	Null LiteralKind = iota
	True
	False
	Number    // 7, -1.5, 1e6
	Duration  // 5m, -1h30m
	String    // 'text'
	Timestamp // TIMESTAMP 'text', DATE 'text'
)

// Operator is an operator in its standard spelling, however it was written.
type Operator string

// The operators.
const (
	Or           Operator = "OR"
	And          Operator = "AND"
	Not          Operator = "NOT"
	Equal        Operator = "="
	NotEqual     Operator = "<>"
	Less         Operator = "<"
	LessEqual    Operator = "<="
	Greater      Operator = ">"
	GreaterEqual Operator = ">="
	Concat       Operator = "||"
	Plus         Operator = "+"
	Minus        Operator = "-"
	Times        Operator = "*"
	Divide       Operator = "/"
	Modulo       Operator = "%"
)

// Leaves.
type (
	// A Literal is a constant. Its Text has the minus sign of a number or a duration, and no quotes.
	Literal struct {
		Span
		Kind LiteralKind
		Text string
	}
	// An Interval is INTERVAL '5' MINUTE, INTERVAL '5 minutes' or, as a length, 5 MINUTES.
	Interval struct {
		Span
		Amount Expr // a *Literal or a *Param
		Unit   Name
	}
	// A Ref is a column. Its parts may begin with an item's name, and the rest may be a name with dots.
	Ref struct {
		Span
		Parts []Name
	}
	// A Param is Tree.Params[Index].
	Param struct {
		Span
		Index int
	}
	// A Star is * or item.*, in a select list.
	Star struct {
		Span
		Item Name
	}
	// Unbounded is the length of a window that has no limit.
	Unbounded struct{ Span }
)

// Operators.
type (
	// A Paren is an expression in parentheses.
	Paren struct {
		Span
		X Expr
	}
	// A Unary is Not, Plus or Minus.
	Unary struct {
		Span
		Operator Operator
		X        Expr
	}
	// A Binary is a comparison or arithmetic.
	Binary struct {
		Span
		Operator    Operator
		Left, Right Expr
	}
	// A Chain is two or more terms with And, Or or Concat between them. It is flat, however long.
	Chain struct {
		Span
		Operator Operator
		Terms    []Expr
	}
	// An Is is X IS [NOT] NULL, TRUE or FALSE.
	Is struct {
		Span
		Not  bool
		X    Expr
		What LiteralKind
	}
	// A Distinct is Left IS [NOT] DISTINCT FROM Right.
	Distinct struct {
		Span
		Not         bool
		Left, Right Expr
	}
	// A Between is X [NOT] BETWEEN Low AND High.
	Between struct {
		Span
		Not          bool
		X, Low, High Expr
	}
	// An In is X [NOT] IN, with a list or a query.
	In struct {
		Span
		Not   bool
		X     Expr
		List  []Expr
		Query Query
	}
	// A Like is X [NOT] LIKE or ILIKE Pattern [ESCAPE Escape].
	Like struct {
		Span
		Not, IgnoreCase    bool
		X, Pattern, Escape Expr
	}
	// A Quantified compares X with ANY or ALL of an array or a [*Subquery].
	Quantified struct {
		Span
		Operator Operator
		All      bool
		X, Set   Expr
	}
	// An Element is Array[Index].
	Element struct {
		Span
		Array, Index Expr
	}
	// A Zoned is X AT TIME ZONE Zone.
	Zoned struct {
		Span
		X, Zone Expr
	}
)

// Calls, and forms that look like them.
type (
	// A Call is a scalar function or an aggregate. count{}() has Star, as count(*) does.
	Call struct {
		Span
		Name           Name
		Args           []Expr
		Star, Distinct bool
		Filter         Expr
	}
	// A Case has an Operand if it is the simple form.
	Case struct {
		Span
		Operand Expr
		Arms    []When
		Else    Expr
	}
	// A When is an arm of a CASE.
	When struct{ When, Then Expr }
	// A Cast is CAST(X AS Type) or X::Type.
	Cast struct {
		Span
		X    Expr
		Type Type
	}
	// A Type is a type's name, as in varchar(8)[].
	Type struct {
		Span
		Name   Name
		Length *Literal
		Array  bool
	}
	// An Extract is extract(Field FROM X).
	Extract struct {
		Span
		Field Name
		X     Expr
	}
	// A Previous is previous(X [BY keys] [WITHIN length]).
	Previous struct {
		Span
		X      Expr
		By     []Expr
		Within Expr
	}
	// An Array is ARRAY[…].
	Array struct {
		Span
		Elements []Expr
	}
	// A Subquery is a query in parentheses, alone or after EXISTS.
	Subquery struct {
		Span
		Exists bool
		Query  Query
	}
)

func (*Literal) expr()    {}
func (*Interval) expr()   {}
func (*Ref) expr()        {}
func (*Param) expr()      {}
func (*Star) expr()       {}
func (*Unbounded) expr()  {}
func (*Paren) expr()      {}
func (*Unary) expr()      {}
func (*Binary) expr()     {}
func (*Chain) expr()      {}
func (*Is) expr()         {}
func (*Distinct) expr()   {}
func (*Between) expr()    {}
func (*In) expr()         {}
func (*Like) expr()       {}
func (*Quantified) expr() {}
func (*Element) expr()    {}
func (*Zoned) expr()      {}
func (*Call) expr()       {}
func (*Case) expr()       {}
func (*Cast) expr()       {}
func (*Extract) expr()    {}
func (*Previous) expr()   {}
func (*Array) expr()      {}
func (*Subquery) expr()   {}

// Unparen returns e without the parentheses around it.
func Unparen(e Expr) Expr {
	for {
		paren, ok := e.(*Paren)
		if !ok {
			return e
		}
		e = paren.X
	}
}
