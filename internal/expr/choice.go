package expr

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// allRows returns the rows from 0 to n-1.
func (s *Scratch) allRows(n int) []int32 {
	rows := s.rows(n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// choose evaluates a CASE. Each condition runs on the rows that are still pending, and each value on those that take it.
func (s *Scratch) choose(n *node, t tuples) *column.Vector {
	out := s.vector(n.typ, t.len)
	defer s.Release(s.Mark())
	pending, taken, args := s.allRows(t.len), s.rows(t.len), n.args
	for mark := s.Mark(); len(args) > 1 && len(pending) > 0; args = args[2:] {
		when := s.eval(&args[0], s.narrow(t, pending))
		yes, no := 0, 0
		for i, row := range pending {
			taken[yes], pending[no] = row, row
			holds := int(when.word(i))
			yes, no = yes+holds, no+1-holds
		}
		pending = pending[:no]
		s.evalInto(out, taken[:yes], &args[1], t)
		s.Release(mark)
	}
	s.evalInto(out, pending, &args[len(args)-1], t)
	return out
}

// evalInto sets some rows of out, which are not yet NULL, to the value of n.
func (s *Scratch) evalInto(out *column.Vector, rows []int32, n *node, t tuples) {
	if len(rows) == 0 {
		return
	}
	x := s.eval(n, s.narrow(t, rows))
	if x.isScalar() && !x.isNull() {
		put(out, int(rows[0]), x, 0)
		for _, row := range rows[1:] {
			out.Words[row] = out.Words[rows[0]]
		}
		return
	}
	for i, row := range rows {
		if x.null(i) {
			out.SetNull(int(row))
		} else {
			put(out, int(row), x, i)
		}
	}
}

func (s *Scratch) coalesce(n *node, t tuples) *column.Vector {
	out := s.vector(n.typ, t.len)
	defer s.Release(s.Mark())
	pending, last := s.allRows(t.len), len(n.args)-1
	for a, mark := 0, s.Mark(); a < last && len(pending) > 0; a++ {
		x, still := s.eval(&n.args[a], s.narrow(t, pending)), pending[:0]
		for i, row := range pending {
			if x.null(i) {
				still = append(still, row)
			} else {
				put(out, int(row), x, i)
			}
		}
		pending = still
		s.Release(mark)
	}
	s.evalInto(out, pending, &n.args[last], t)
	return out
}

// extreme evaluates a Least or a Greatest.
func (s *Scratch) extreme(n *node, t tuples) *column.Vector {
	beats := plan.Less
	if n.op == plan.Greatest {
		beats = plan.Greater
	}
	out := s.vector(n.typ, t.len)
	fillNull(out)
	defer s.Release(s.Mark())
	better := s.vector(column.Bool, t.len).Words
	for a, mark := 0, s.Mark(); a < len(n.args); a++ {
		if x := s.eval(&n.args[a], t); !x.isNull() {
			compare(beats, better, x, operandOf(out))
			for i, wins := range better {
				if (wins != 0 || out.Nulls[i]) && !x.null(i) {
					put(out, i, x, i)
				}
			}
		}
		s.Release(mark)
	}
	return out
}

func nullIf(c call) {
	x, out := c.args[0], c.out
	if out.Type.HasBytes() {
		out.Borrow(x.vec.Bytes)
	}
	equal(out.Words, x, c.args[1])
	c.words(func(i int) (uint64, bool) { return x.word(i), out.Words[i] == 0 })
	inheritNulls(out, x)
}
