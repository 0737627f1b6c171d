package expr

import "github.com/eddyq/eddyq/internal/column"

// A connective is AND or OR, named by the word that leaves its result open.
type connective uint64

const (
	disjunction connective = 0
	conjunction connective = 1
)

// A chain is an AND or an OR under way. It takes its terms one at a time, so it needs one vector however many
// there are. Until finish, a row's word says that a term has decided it, and its null that a term was NULL.
type chain struct {
	out  *column.Vector
	open connective
}

func (s *Scratch) chain(open connective, rows int) chain {
	out := s.vector(column.Bool, rows)
	clear(out.Words)
	return chain{out, open}
}

// absorb takes in a term, and returns the number of rows that are still undecided.
func (c chain) absorb(term operand) int {
	decided, open, count := c.out.Words, uint64(c.open), uint64(0)
	if !term.isScalar() && len(term.vec.Nulls) == 0 {
		for i, word := range term.vec.Words[:len(decided)] {
			decided[i] |= word ^ open
			count += decided[i]
		}
		return len(decided) - int(count)
	}
	unknown := nullsOf(c.out)[:len(decided)]
	for i := range decided {
		null := column.BoolWord(term.null(i))
		decided[i] |= (term.word(i) ^ open) &^ null
		unknown[i] = column.BoolWord(unknown[i])|null != 0
		count += decided[i]
	}
	return len(decided) - int(count)
}

// absorbAt takes in a term that has a row for each of the given undecided rows.
func (c chain) absorbAt(rows []int32, term *column.Vector) {
	for i, row := range rows {
		if term.IsNull(i) {
			nullsOf(c.out)[row] = true
		} else {
			c.out.Words[row] = term.Words[i] ^ uint64(c.open)
		}
	}
}

func (c chain) finish() *column.Vector {
	words, open := c.out.Words, uint64(c.open)
	for i, unknown := range c.out.Nulls {
		null := column.BoolWord(unknown) &^ words[i]
		c.out.Nulls[i] = null != 0
		words[i] |= null & open // so that the flip below leaves a NULL's word at 0
	}
	if c.open == conjunction {
		flip(words)
	}
	return c.out
}

// narrowingCost is about what it costs per row to single out the undecided rows and gather their columns.
const narrowingCost = 8

// connect evaluates an AND or an OR. Once half the rows are decided, costly terms run on the others alone.
// Each such step at least halves the rows, which bounds the recursion and the vectors held.
func (s *Scratch) connect(terms []node, open connective, t tuples) *column.Vector {
	c, ahead := s.chain(open, t.len), totalCost(terms)
	mark := s.Mark()
	for i := range terms {
		undecided := c.absorb(s.eval(&terms[i], t))
		s.Release(mark)
		if undecided == 0 {
			break
		}
		if ahead -= terms[i].cost; undecided <= t.len/2 && ahead > narrowingCost {
			rows := s.rowsWhere(c.out.Words, 0)
			c.absorbAt(rows, s.connect(terms[i+1:], open, s.narrow(t, rows)))
			s.Release(mark)
			break
		}
	}
	return c.finish()
}

// rowsWhere returns the rows that hold the given word.
func (s *Scratch) rowsWhere(words []uint64, want uint64) []int32 {
	rows, n := s.rows(len(words)), 0
	for i, word := range words {
		rows[n] = int32(i)
		n += int(column.BoolWord(word == want))
	}
	return rows[:n]
}

func flip(bools []uint64) {
	for i := range bools {
		bools[i] ^= 1
	}
}

func not(c call) {
	out := c.out.Words
	for i, word := range c.args[0].vec.Words[:len(out)] {
		out[i] = word ^ 1
	}
}

func isNull(c call) {
	clear(c.out.Words)
	for i, null := range c.args[0].vec.Nulls {
		c.out.Words[i] = column.BoolWord(null)
	}
}

// isTrue has only to drop the NULLs, whose words are already false.
func isTrue(c call) { copy(c.out.Words, c.args[0].vec.Words) }
