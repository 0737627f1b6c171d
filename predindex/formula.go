package predindex

import (
	"encoding/binary"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/multi"
	"github.com/eddyq/eddyq/queries/plan"
)

// A formula is patterns on one text under AND, OR, NOT and IS TRUE, written as bytes.
//
// Its structure is thus a constant, like its patterns. Detection rules have any number of arms, and as expressions
// nearly each would have a shape and a grouped filter of its own. As formulas they have one.
//
// A formula is an Op, the length of its body in four bytes, and the body. A connective's body is its arguments.
// A pattern's is its change of case, the length of its text, the text and the escape. plan.Const stands for NULL.
type formula []byte

const formulaHead = 5

// textOf returns the text that e tests, if e can be written as a formula.
func textOf(e *plan.Expr) (text *plan.Expr) {
	if expr.TestsText(e.Op) && testsConstants(e) {
		text, _ = withoutCase(e)
		return text
	}
	if e.Op != plan.And && e.Op != plan.Or && e.Op != plan.Not && e.Op != plan.IsTrue {
		return nil
	}
	for _, arg := range e.Args {
		other := textOf(arg)
		if other == nil || text != nil && !text.Equals(other) {
			return nil
		}
		text = other
	}
	return text
}

// withoutCase takes lower or upper off a pattern's text, so that one pass over the text serves all three.
func withoutCase(e *plan.Expr) (text *plan.Expr, change plan.Op) {
	if text = e.Args[0]; (text.Op == plan.Lower || text.Op == plan.Upper) && e.Op != plan.ILike {
		return text.Args[0], text.Op
	}
	return text, plan.Const
}

// formulaTerm takes an expression and its textOf.
func formulaTerm(e, text *plan.Expr) term {
	return term{kind: sieved, subject: text, constants: appendPatterns(nil, e), whole: e}
}

func appendPatterns(constants []*plan.Expr, e *plan.Expr) []*plan.Expr {
	if expr.TestsText(e.Op) {
		return append(constants, e.Args[1:]...)
	}
	for _, arg := range e.Args {
		constants = appendPatterns(constants, arg)
	}
	return constants
}

// appendFormula writes e with row i of the first constants, and returns the others.
func appendFormula(f []byte, e *plan.Expr, constants []column.Vector, i int) ([]byte, []column.Vector) {
	head := len(f)
	f = append(f, byte(e.Op), 0, 0, 0, 0)
	if !expr.TestsText(e.Op) {
		for _, arg := range e.Args {
			f, constants = appendFormula(f, arg, constants, i)
		}
	} else if n := len(e.Args) - 1; constants[0].IsNull(i) || constants[n-1].IsNull(i) {
		f[head], constants = byte(plan.Const), constants[n:]
	} else {
		_, change := withoutCase(e)
		f = binary.AppendUvarint(append(f, byte(change)), uint64(len(constants[0].Text(i))))
		for c := range n {
			f = append(f, constants[c].Text(i)...)
		}
		constants = constants[n:]
	}
	binary.LittleEndian.PutUint32(f[head+1:], uint32(len(f)-head-formulaHead))
	return f, constants
}

func (f formula) op() plan.Op { return plan.Op(f[0]) }

// args yields the arguments of a connective.
func (f formula) args(yield func(formula) bool) {
	for rest := f[formulaHead:]; len(rest) > 0; {
		size := formulaHead + int(binary.LittleEndian.Uint32(rest[1:]))
		if !yield(rest[:size]) {
			return
		}
		rest = rest[size:]
	}
}

func (f formula) pattern() expr.Pattern {
	length, size := binary.Uvarint(f[formulaHead+1:])
	rest := f[formulaHead+1+size:]
	return expr.Pattern{Op: f.op(), Case: plan.Op(f[formulaHead]), Text: rest[:length], Escape: rest[length:]}
}

// need returns what a text has if f is true of it.
func (f formula) need() multi.Need {
	switch f.op() {
	case plan.Const:
		return multi.Any()
	case plan.Not:
		return multi.Need{}
	case plan.And, plan.Or, plan.IsTrue:
		var needs []multi.Need
		for arg := range f.args {
			needs = append(needs, arg.need())
		}
		if f.op() == plan.Or {
			return multi.Any(needs...)
		}
		return multi.All(needs...)
	}
	p := f.pattern()
	return p.Need()
}

// truth is ordered so that AND is the least of its arguments, and OR the greatest.
type truth int8

const (
	no truth = iota - 1
	unknown
	yes
)

// An evaluation decides formulas for one text.
type evaluation struct {
	text    []byte
	isNull  bool
	scratch *expr.Scratch
	cost    float64 // so far, in nanoseconds
}

func (v *evaluation) of(f formula) truth {
	switch f.op() {
	case plan.Const:
		return unknown
	case plan.Not:
		return -v.of(f[formulaHead:])
	case plan.IsTrue:
		return truthOf(v.of(f[formulaHead:]) == yes)
	case plan.And, plan.Or:
		sign, least := truthOf(f.op() == plan.And), yes // an OR is the NOT of the AND of its arguments' NOTs
		for arg := range f.args {
			if least = min(least, sign*v.of(arg)); least == no {
				break
			}
		}
		return sign * least
	}
	if v.isNull {
		return unknown
	}
	p := f.pattern()
	v.cost += p.Cost()
	if matches, ok := p.Test(v.text, v.scratch); ok {
		return truthOf(matches)
	}
	return unknown
}

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}
