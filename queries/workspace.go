package queries

import (
	"slices"
	"sync"

	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// A workspace is the memory that one query leaves for the next. A rule file may hold 100,000 queries,
// and most of the time to load them would otherwise go to allocating and collecting.
type workspace struct {
	parser  cql.Parser
	checker checker
	fields  []field

	// columns holds the latest expression for each place in a block, which plans may share since none is ever changed.
	columns [plan.MaxItems][64]*plan.Expr
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func borrowWorkspace() *workspace {
	w, _ := workspaces.Get().(*workspace)
	return w
}

func (w *workspace) release() {
	w.checker = checker{}
	workspaces.Put(w)
}

// walk returns a fresh checker, and ends the use of the one before.
func (w *workspace) walk(in input, s stage, params []param) *checker {
	w.fields = w.fields[:0]
	w.checker = checker{input: in, work: w, stage: s, params: params}
	return &w.checker
}

// frameOf returns the frame of one item.
func (w *workspace) frameOf(it *item) *frame {
	start := len(w.fields)
	w.fields = it.appendFields(w.fields)
	return &frame{items: []*item{it}, fields: slices.Clip(w.fields[start:])}
}

// column returns the expression that reads a field.
func (w *workspace) column(f field) *plan.Expr {
	places, t := &w.columns[f.item.slot], f.column().Type
	latest := &places[f.index%len(places)]
	if e := *latest; e == nil || e.Index != f.index || e.Type != t {
		*latest = plan.NewColumn(f.item.slot, f.index, t)
	}
	return *latest
}
