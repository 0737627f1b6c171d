package queries

import (
	"slices"
	"sync"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// A workspace is the memory that one query leaves for the next. A rule file may hold 100,000 queries,
// and most of the time to load them would otherwise go to allocating and collecting.
type workspace struct {
	parser   cql.Parser
	checker  checker
	fields   []field
	mentions []mention

	selections stock[selection]
	binders    stock[binder]
	items      stock[item]
	joins      stock[logical.Join]
	frames     stock[frame]

	// Recent leaves, which plans may share since an expression is never changed.
	columns [plan.MaxItems][64]*plan.Expr
	numbers [1 << numberBits]*plan.Expr
}

// A stock hands out zero values that last for one walk, and so are no part of any plan. It allocates when it runs out.
type stock[T any] struct {
	values [2]T
	taken  int
}

func (s *stock[T]) take() *T {
	if s.taken == len(s.values) {
		return new(T)
	}
	s.taken++
	return &s.values[s.taken-1]
}

func (s *stock[T]) refill() {
	clear(s.values[:s.taken])
	s.taken = 0
}

const numberBits = 11

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func borrowWorkspace() *workspace {
	w, _ := workspaces.Get().(*workspace)
	return w
}

func (w *workspace) release() {
	w.reset()
	w.checker = checker{}
	workspaces.Put(w)
}

func (w *workspace) reset() {
	w.fields, w.mentions = w.fields[:0], w.mentions[:0]
	w.selections.refill()
	w.binders.refill()
	w.items.refill()
	w.joins.refill()
	w.frames.refill()
}

// walk returns a fresh checker, and ends the use of the one before.
func (w *workspace) walk(in input, s stage, params []param) *checker {
	w.reset()
	w.checker = checker{input: in, work: w, stage: s, params: params}
	return &w.checker
}

// frameOf returns the frame of one item.
func (w *workspace) frameOf(it *item) *frame {
	start := len(w.fields)
	w.fields = it.appendFields(w.fields)
	f := w.frames.take()
	f.items, f.fields = []*item{it}, slices.Clip(w.fields[start:])
	return f
}

// column returns the expression that reads a field.
func (w *workspace) column(f field) *plan.Expr {
	if f.item.values != nil {
		return f.item.values[f.index]
	}
	places, t := &w.columns[f.item.slot], f.column().Type
	latest := &places[f.index%len(places)]
	if e := *latest; e == nil || e.Index != f.index || e.Type != t {
		*latest = plan.NewColumn(f.item.slot, f.index, t)
	}
	return *latest
}

// number returns a constant Int or Double.
func (w *workspace) number(v column.Value) operand {
	const scatter = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	latest := &w.numbers[v.Word*scatter>>(64-numberBits)]
	if e := *latest; e == nil || e.Type != v.Type || e.Value.Word != v.Word {
		*latest = plan.NewConst(v)
	}
	return operand{Expr: *latest}
}
