package plan

// A Mark ties a part of a plan to the text that it came from. Only a plan that is made to be explained has any,
// and they play no part in what is equal. The zero Mark is none.
type Mark int32

// Marked returns e as what a marked part has become. A constant speaks for itself, and gets no mark.
// The terms of an AND that have none share the mark, since they may be taken apart, as those of a BETWEEN are.
func (e *Expr) Marked(mark Mark) *Expr {
	if mark == 0 || e.Mark == mark || e.Op == Const {
		return e
	}
	marked := *e
	if marked.Mark = mark; e.Op == And {
		marked.Args = make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			if marked.Args[i] = arg; arg.Mark == 0 && arg.Op != Param {
				marked.Args[i] = arg.Marked(mark)
			}
		}
	}
	return &marked
}
