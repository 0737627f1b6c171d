// Package expr evaluates scalar expressions a column at a time.
//
// A [Program] is an immutable tree of nodes. Each node fills one vector from the vectors of its arguments, and
// takes that vector from a [Scratch], so evaluation allocates nothing once the Scratch is warm. A constant is a
// vector of one row that stands for every row: see operand.
//
// Evaluation never fails. Whatever has no answer is NULL, and a row's result depends on that row alone, down to
// the last bit of a double. That is why the eddy may run programs in any order, on batches of any size.
package expr

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// Input is the tuples that a program runs over.
type Input struct {
	Len      int
	Items    []column.Selection // by plan.Expr.Item
	Params   column.Selection   // plan.Param reads a column of this, row by row like an item
	Instants []int64            // for plan.Now
}

// A Program is a compiled expression. Goroutines may share it, each with its own [Scratch].
type Program struct {
	root node
}

// A node is one operation of a program.
type node struct {
	op    plan.Op
	typ   column.Type
	item  uint8
	null  bool    // a Const is NULL
	index int32   // as in plan.Expr
	cost  float32 // nanoseconds per row, with the arguments'
	word  uint64  // a Const's word
	text  []byte  // a Const's arena
	args  []node
	set   *valueSet // the constants of a long IN list, which are left out of args
}

// Compile returns the program that computes e, a checked expression with no plan.Position in it.
func Compile(e *plan.Expr) *Program { return &Program{root: compile(e)} }

// Eval returns p's value for each tuple. The vector is only to be read. It may share memory with the input,
// and is valid until s is released to a mark taken before the call.
func (p *Program) Eval(in *Input, s *Scratch) *column.Vector {
	if in.Len == 0 {
		return s.vector(p.root.typ, 0)
	}
	return s.spread(s.eval(&p.root, tuples{in: in, len: in.Len}), in.Len)
}

// EvalOnce is [Program.Eval] for an expression that is not worth keeping a program for. A number needs none.
func EvalOnce(e *plan.Expr, in *Input, s *Scratch) *column.Vector {
	if e.Op != plan.Const || e.Value.Null || !e.Type.IsNumber() || e.Value.Type != e.Type {
		return Compile(e).Eval(in, s)
	}
	v := s.vector(e.Type, in.Len)
	fill(v.Words, e.Value.Word)
	return v
}

// Cost returns a rough estimate of the nanoseconds that Eval takes per tuple.
func (p *Program) Cost() float64 { return float64(p.root.cost) }

func compile(e *plan.Expr) node {
	switch {
	case e.Type == column.Unknown:
		return compileConst(column.Null(e.Type), e.Type)
	case e.Op == plan.Const:
		return compileConst(e.Value, e.Type)
	case (e.Op == plan.Join || e.Op == plan.Concat) && len(e.Args) > maxOperands:
		return compile(regroup(e))
	}
	n := node{op: e.Op, typ: e.Type, item: uint8(e.Item), index: int32(e.Index)}
	args := e.Args
	if e.Op == plan.In {
		n.set, args = gatherSet(args)
	}
	n.args = make([]node, len(args))
	for i, arg := range args {
		n.args[i] = compile(arg)
	}
	n.cost = ownCost(&n) + totalCost(n.args)
	return n
}

func compileConst(v column.Value, t column.Type) node {
	n := node{op: plan.Const, typ: t}
	switch {
	case v.Null || v.Type == column.Unknown:
		n.null = true
	case t.HasBytes():
		n.word, n.text = column.Span(0, len(v.Text)), []byte(v.Text)
	default:
		n.word = v.Word
	}
	return n
}

// maxOperands bounds the vectors that one Join or Concat holds at once.
const maxOperands = 32

// regroup turns a long Join or Concat into a Join of shorter ones.
func regroup(e *plan.Expr) *plan.Expr {
	var groups []*plan.Expr
	for group := range slices.Chunk(e.Args, maxOperands) {
		groups = append(groups, plan.NewCall(e.Op, e.Type, group...))
	}
	return plan.NewCall(plan.Join, e.Type, groups...)
}

// Fold replaces every part of e that has no Column, Position, Param or Now by a Const. It copies only what changes.
func Fold(e *plan.Expr) *plan.Expr {
	if e == nil {
		return nil
	}
	var s *Scratch // made on first use, since most expressions have nothing to fold
	var fold func(*plan.Expr) *plan.Expr
	fold = func(e *plan.Expr) *plan.Expr {
		if len(e.Args) == 0 {
			return e
		}
		folded := e.Rewrite(func(part *plan.Expr) *plan.Expr {
			if part == e {
				return nil
			}
			return fold(part)
		})
		if slices.ContainsFunc(folded.Args, func(arg *plan.Expr) bool { return arg.Op != plan.Const }) {
			return folded
		}
		if s == nil {
			s = new(Scratch)
		}
		defer s.Release(0)
		return plan.NewConst(Compile(folded).Eval(&Input{Len: 1}, s).Value(0))
	}
	return fold(e)
}
