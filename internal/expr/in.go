package expr

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A valueSet holds the constants of an IN list, converted to the type of the value that is sought.
type valueSet struct {
	words map[uint64]struct{}
	texts map[string]struct{}
}

// minSet is the number of constants from which a lookup beats a comparison with each.
const minSet = 6

// gatherSet moves the constants among the arguments of an In to a set, if there are enough of them.
// NULLs stay behind, so a lookup in the set is only ever true or false.
func gatherSet(args []*plan.Expr) (_ *valueSet, rest []*plan.Expr) {
	isMember := func(e *plan.Expr) bool { return e.Op == plan.Const && e.Type != column.Unknown && !e.Value.Null }
	t, members := args[0].Type, 0
	for _, arg := range args[1:] {
		members += int(column.BoolWord(isMember(arg)))
	}
	if members < minSet || t == column.Unknown {
		return nil, args
	}
	set := new(valueSet)
	if t.HasBytes() {
		set.texts = make(map[string]struct{}, members)
	} else {
		set.words = make(map[uint64]struct{}, members)
	}
	rest = []*plan.Expr{args[0]}
	for _, arg := range args[1:] {
		if !isMember(arg) {
			rest = append(rest, arg)
		} else if t.HasBytes() {
			set.texts[arg.Value.Text] = struct{}{}
		} else if word, ok := convertExactly(arg.Value.Word, arg.Type, t); ok {
			set.words[word] = struct{}{}
		}
	}
	return set, rest
}

// find writes whether each row of x is in the set.
func (set *valueSet) find(out []uint64, x operand) {
	if set.texts != nil {
		for i := range out {
			_, found := set.texts[string(x.text(i))]
			out[i] = column.BoolWord(found)
		}
		return
	}
	for i := range out {
		_, found := set.words[x.word(i)]
		out[i] = column.BoolWord(found)
	}
}

func (s *Scratch) in(n *node, t tuples) *column.Vector {
	c := s.chain(disjunction, t.len)
	defer s.Release(s.Mark())
	x := s.eval(&n.args[0], t)
	if x.isNull() {
		fillNull(c.out)
		return c.out
	}
	if n.set != nil {
		n.set.find(c.out.Words, x)
	}
	// The rows in which x is NULL take part with their word of 0, and are overwritten at the end.
	for i, mark := 1, s.Mark(); i < len(n.args); i++ {
		y := s.eval(&n.args[i], t)
		term := s.vector(column.Bool, max(x.len(), y.len()))
		if !y.isNull() {
			compare(plan.Equal, term.Words, x, y)
		}
		inheritNulls(term, y)
		undecided := c.absorb(operandOf(term))
		s.Release(mark)
		if undecided == 0 {
			break
		}
	}
	inheritNulls(c.finish(), x)
	return c.out
}
