package plan

import "github.com/eddyq/eddyq/internal/column"

// longList is the length from which a list of constants stays in its IN, where it is searched as a set.
const longList = 8

// Shape returns e with its constants pulled out, so that queries that differ only in those can share it.
// Each fixed part becomes a parameter, and is appended to constants at that parameter's index.
func (e *Expr) Shape(constants *[]*Expr) *Expr {
	return e.Rewrite(func(part *Expr) *Expr {
		switch {
		case part.Op == Const && part.Value.Null:
			return part
		case part.IsFixed():
			*constants = append(*constants, part)
			return NewParam(len(*constants)-1, part.Type)
		case part.Op != Extract && (part.Op != In || len(part.Args) <= longList):
			return nil
		}
		shaped := *part
		shaped.Args = make([]*Expr, len(part.Args))
		for i, arg := range part.Args {
			if shaped.Args[i] = arg; arg.Op != Const {
				shaped.Args[i] = arg.Shape(constants)
			}
		}
		return &shaped
	})
}

// With returns e with the given values in place of its parameters.
func (e *Expr) With(params []column.Value) *Expr {
	return e.Rewrite(func(part *Expr) *Expr {
		if part.Op != Param {
			return nil
		}
		return NewConst(params[part.Index])
	})
}
