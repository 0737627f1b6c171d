package expr

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// tuples is the part of an input that a node runs over: never empty, and less than the whole where AND, OR, CASE
// or COALESCE already has an answer for the rest. Only leaves look through it, so kernels always see dense vectors.
type tuples struct {
	in   *Input
	len  int
	only []int32 // the input's tuples that take part; nil for all
}

// narrow returns the given ones of t, which ascend.
func (s *Scratch) narrow(t tuples, rows []int32) tuples {
	switch {
	case len(rows) == t.len:
		return t
	case t.only != nil:
		rows = s.pick(t.only, rows)
	}
	return tuples{in: t.in, len: len(rows), only: rows}
}

// pick returns the entries of from at the given places.
func (s *Scratch) pick(from, places []int32) []int32 {
	picked := s.rows(len(places))
	for i, place := range places {
		picked[i] = from[place]
	}
	return picked
}

func (s *Scratch) eval(n *node, t tuples) operand {
	var v *column.Vector
	switch n.op {
	case plan.Const:
		v = s.constant(n)
	case plan.Column:
		v = s.read(&t.in.Items[n.item], n, t)
	case plan.Param:
		v = s.read(&t.in.Params, n, t)
	case plan.Now:
		v = s.now(t)
	case plan.And:
		v = s.connect(n.args, conjunction, t)
	case plan.Or:
		v = s.connect(n.args, disjunction, t)
	case plan.In:
		v = s.in(n, t)
	case plan.Case:
		v = s.choose(n, t)
	case plan.Coalesce:
		v = s.coalesce(n, t)
	case plan.Least, plan.Greatest:
		v = s.extreme(n, t)
	default:
		v = s.apply(n, t)
	}
	return operandOf(v)
}

func (s *Scratch) constant(n *node) *column.Vector {
	v := s.vector(n.typ, 1)
	v.Words[0] = n.word
	if n.null {
		v.SetNull(0)
	} else if n.typ.HasBytes() {
		v.Borrow(n.text)
	}
	return v
}

// read returns the values of a Column or a Param.
func (s *Scratch) read(from *column.Selection, n *node, t tuples) *column.Vector {
	src, top := &from.Batch.Columns[n.index], s.push()
	if from.Rows == nil {
		if t.only == nil {
			top.view = src.View(from.From, from.From+t.len)
			return &top.view
		}
		run := src.View(from.From, from.From+t.in.Len)
		top.vector.Gather(&run, t.only)
		return &top.vector
	}
	rows := from.Rows[:t.in.Len]
	if t.only != nil {
		rows = s.pick(rows, t.only)
	}
	top.vector.Gather(src, rows)
	return &top.vector
}

func (s *Scratch) now(t tuples) *column.Vector {
	v := s.vector(column.Timestamp, t.len)
	for i := range v.Words {
		tuple := i
		if t.only != nil {
			tuple = int(t.only[i])
		}
		v.Words[i] = uint64(t.in.Instants[tuple])
	}
	return v
}

// apply evaluates all of n's arguments, and then its function. If they are all scalars, so is the result.
func (s *Scratch) apply(n *node, t tuples) *column.Vector {
	f, out := &functions[n.op], &s.push().vector
	mark, base := s.Mark(), len(s.operands)
	rows, void := 1, false
	for i := range n.args {
		arg := s.eval(&n.args[i], t)
		s.operands = append(s.operands, arg)
		rows, void = max(rows, arg.len()), void || arg.isNull()
	}
	c := call{Scratch: s, node: n, out: out, args: s.operands[base:]}
	switch {
	case f.takesNulls:
		out.Resize(n.typ, rows)
		f.kernel(c)
	case void:
		out.Resize(n.typ, 1)
		out.SetNull(0)
	default:
		out.Resize(n.typ, rows)
		f.kernel(c)
		for _, arg := range c.args {
			inheritNulls(out, arg)
		}
	}
	s.operands = s.operands[:base]
	if !f.borrows || !n.typ.HasBytes() {
		s.Release(mark)
	}
	return out
}
