package predindex

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
)

// kind is the form of a term.
type kind uint8

const (
	equal    kind = iota // subject = constant
	atLeast              // lower limits only
	atMost               // upper limits only
	between              // both
	except               // subject <> constant
	inSet                // subject IN (constants)
	notInSet             // subject NOT IN (constants)
	prefix               // subject starts with a constant
	sieved               // a formula that needs some literal or network
	unsieved             // any other formula
	residual             // anything else
	guard                // reads no tuple, so it is decided once for each instance
)

// isRange reports whether terms of this kind accept one run of keys, which a tree can bound.
func (k kind) isRange() bool { return k <= between }

// isPattern reports whether a matcher can list the terms of this kind that a value satisfies.
func (k kind) isPattern() bool { return k == inSet || k == prefix || k == sieved }

// A term is one conjunct of a condition, split into what it reads from a tuple and its constants.
type term struct {
	kind      kind
	subject   *plan.Expr   // for residual and guard, the whole predicate
	constants []*plan.Expr // fixed expressions
	ops       []plan.Op    // how the subject compares with each constant
	whole     *plan.Expr   // the predicate, if this term decides it; nil if it only narrows down another term
}

func residualTerm(e *plan.Expr) term { return term{kind: residual, subject: e, whole: e} }

// isShared reports whether e has one value for a tuple, whichever query asks.
func isShared(e *plan.Expr) bool { return !e.IsFixed() && !e.Has(plan.Param) }

// appendTerms appends the terms that together mean e, which is no AND.
func appendTerms(terms []term, e *plan.Expr) []term {
	switch {
	case e.IsFixed():
		return append(terms, term{kind: guard, subject: e})
	case e.Op.IsComparison():
		if e.Args[0].IsFixed() {
			e = plan.NewCall(e.Op.Mirror(), column.Bool, e.Args[1], e.Args[0])
		}
		if testsConstants(e) {
			return appendComparison(terms, e)
		}
	case e.Op == plan.In && testsConstants(e):
		return append(terms, term{kind: inSet, subject: e.Args[0], constants: e.Args[1:], whole: e})
	case e.Op == plan.Not && e.Args[0].Op == plan.In && testsConstants(e.Args[0]):
		return append(terms, term{kind: notInSet, subject: e.Args[0].Args[0], constants: e.Args[0].Args[1:], whole: e})
	case isFlag(e):
		return append(terms, equalTerm(e, plan.NewConst(column.BoolValue(true)), e))
	case e.Op == plan.Not && isFlag(e.Args[0]):
		return append(terms, equalTerm(e.Args[0], plan.NewConst(column.BoolValue(false)), e))
	}
	if t, ok := plainTextTerm(e); ok {
		return append(terms, t)
	}
	if text := textOf(e); text != nil {
		return append(terms, formulaTerm(e, text))
	}
	return append(terms, residualTerm(e))
}

// testsConstants reports whether e's first argument is shared and the others are fixed.
func testsConstants(e *plan.Expr) bool {
	for _, arg := range e.Args[1:] {
		if !arg.IsFixed() {
			return false
		}
	}
	return isShared(e.Args[0])
}

// isFlag reports whether e is a Bool so cheap that it may as well be a column.
func isFlag(e *plan.Expr) bool {
	return e.Op == plan.Column || (e.Op == plan.IsNull || e.Op == plan.IsTrue) && e.Args[0].Op == plan.Column
}

func equalTerm(subject, constant, whole *plan.Expr) term {
	return term{kind: equal, subject: subject, constants: []*plan.Expr{constant}, ops: []plan.Op{plan.Equal}, whole: whole}
}

func appendComparison(terms []term, e *plan.Expr) []term {
	t := term{subject: e.Args[0], constants: e.Args[1:2:2], ops: []plan.Op{e.Op}, whole: e}
	switch e.Op {
	case plan.Equal:
		return append(terms, t)
	case plan.NotEqual:
		t.kind = except
		return append(terms, t)
	case plan.Greater, plan.GreaterEqual:
		t.kind = atLeast
	default:
		t.kind = atMost
	}
	switch subject := t.subject.Type; {
	case subject == column.String:
		// Strings are ordered by their first bytes only, which leaves the ties to decide.
		t.whole = nil
		return append(narrow(terms, t), residualTerm(e))
	case subject.HasBytes():
		return append(terms, residualTerm(e))
	}
	return narrow(terms, t)
}

// narrow adds a limit to the range that terms already have on its subject, or else appends it.
func narrow(terms []term, limit term) []term {
	for i := range terms {
		t := &terms[i]
		if t.kind == equal || !t.kind.isRange() || !t.subject.Equals(limit.subject) {
			continue
		}
		if t.kind != limit.kind {
			t.kind = between
		}
		t.constants, t.ops = append(t.constants, limit.constants...), append(t.ops, limit.ops...)
		if t.whole != nil {
			t.whole = plan.NewCall(plan.And, column.Bool, t.whole, limit.whole)
		}
		return terms
	}
	return append(terms, limit)
}

// plainTextTerm returns the term for a pattern that is a mere prefix or equality, which need not read all of a text.
func plainTextTerm(e *plan.Expr) (_ term, ok bool) {
	if e.Op != plan.StartsWith && e.Op != plan.Like || !testsConstants(e) {
		return term{}, false
	}
	if e.Op == plan.StartsWith {
		return term{kind: prefix, subject: e.Args[0], constants: e.Args[1:], whole: e}, true
	}
	var written [2]string // the pattern and the escape
	for i, arg := range e.Args[1:] {
		if written[i] = arg.Value.Text; arg.Op != plan.Const || arg.Value.Null {
			return term{}, false
		}
	}
	text, form := expr.LikePrefix(written[0], written[1])
	constant := plan.NewConst(column.StringValue(text))
	if form == expr.LikeExact {
		return equalTerm(e.Args[0], constant, e), true
	}
	return term{kind: prefix, subject: e.Args[0], constants: []*plan.Expr{constant}, whole: e}, form == expr.LikePrefixOnly
}
