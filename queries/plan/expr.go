package plan

import (
	"encoding/binary"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// An Expr is a checked scalar expression. It is never changed once made, so trees may share parts.
type Expr struct {
	Op    Op
	Type  column.Type
	Mark  Mark
	Item  int
	Index int
	Value column.Value
	Args  []*Expr
}

// NewConst returns a constant.
func NewConst(v column.Value) *Expr { return &Expr{Op: Const, Type: v.Type, Value: v} }

// NewColumn returns a column of one of a block's items.
func NewColumn(item, index int, t column.Type) *Expr {
	return &Expr{Op: Column, Type: t, Item: item, Index: index}
}

// NewParam returns a parameter.
func NewParam(index int, t column.Type) *Expr { return &Expr{Op: Param, Type: t, Index: index} }

// NewCall returns op applied to args.
func NewCall(op Op, t column.Type, args ...*Expr) *Expr { return &Expr{Op: op, Type: t, Args: args} }

// Conjoin returns the AND of terms, or nil, which stands for true, if there are none.
func Conjoin(terms []*Expr) *Expr {
	switch len(terms) {
	case 0:
		return nil
	case 1:
		return terms[0]
	}
	return NewCall(And, column.Bool, terms...)
}

// Conjuncts appends the terms of e's outermost ANDs to terms. A nil e has none.
func (e *Expr) Conjuncts(terms []*Expr) []*Expr {
	if e == nil {
		return terms
	}
	if e.Op != And {
		return append(terms, e)
	}
	for _, arg := range e.Args {
		terms = arg.Conjuncts(terms)
	}
	return terms
}

// Has reports whether op occurs in e.
func (e *Expr) Has(op Op) bool {
	for _, arg := range e.Args {
		if arg.Has(op) {
			return true
		}
	}
	return e.Op == op
}

// Items returns a bit for each item that e reads.
func (e *Expr) Items() uint16 {
	if e.Op == Column || e.Op == Position {
		return 1 << e.Item
	}
	var items uint16
	for _, arg := range e.Args {
		items |= arg.Items()
	}
	return items
}

// IsFixed reports whether e has one value for all the tuples of an instance.
func (e *Expr) IsFixed() bool { return e.Items() == 0 && !e.Has(Now) }

// Rewrite returns e with the outermost parts for which replace gives an expression replaced by it.
// It descends where replace gives nil, and copies only what changes.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr {
	if other := replace(e); other != nil {
		return other.Marked(e.Mark)
	}
	result := e
	for i, arg := range e.Args {
		if other := arg.Rewrite(replace); other != arg {
			if result == e {
				clone := *e
				clone.Args = append([]*Expr(nil), e.Args...)
				result = &clone
			}
			result.Args[i] = other
		}
	}
	return result
}

// AppendKey appends bytes that are equal only for equal expressions. A nil e has a key too.
func (e *Expr) AppendKey(key []byte) []byte {
	if e == nil {
		return append(key, 0xff)
	}
	key = append(key, byte(e.Op), byte(e.Type), byte(e.Item))
	if e.Op == Const {
		return e.Value.AppendKey(key)
	}
	key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(e.Index)), uint64(len(e.Args)))
	for _, arg := range e.Args {
		key = arg.AppendKey(key)
	}
	return key
}

// MoveTo returns e, which reads one item, as it would be if that were the given item.
func (e *Expr) MoveTo(item int) *Expr {
	return e.Rewrite(func(part *Expr) *Expr {
		if part.Op != Column && part.Op != Position {
			return nil
		}
		moved := *part
		moved.Item = item
		return &moved
	})
}

// Equals reports whether two expressions are written alike.
func (e *Expr) Equals(other *Expr) bool {
	return e == other || e.Op == other.Op && e.Type == other.Type && e.Item == other.Item && e.Index == other.Index &&
		e.Value == other.Value && slices.EqualFunc(e.Args, other.Args, (*Expr).Equals)
}

// Params appends the indexes of the parameters in e, which may be nil, that are not among indexes yet.
func (e *Expr) Params(indexes []int) []int {
	if e == nil {
		return indexes
	}
	if e.Op == Param && !slices.Contains(indexes, e.Index) {
		return append(indexes, e.Index)
	}
	for _, arg := range e.Args {
		indexes = arg.Params(indexes)
	}
	return indexes
}
