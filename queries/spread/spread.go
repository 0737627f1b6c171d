// Package spread works out whether the partitions of a cluster can answer a query, each from its own rows.
// It is not a supported API.
//
// Every row of a stream or a relation has a place: the partition that can work it out alone. A row of a keyed stream
// belongs where its key hashes to, and a row of a table belongs everywhere. Going up a plan, the analysis keeps what
// tells each row's place (see branch), and asks one thing of every operator: rows that affect each other must be
// known to have the same place. So a join must equate keys, and a group, a window or an alert must lie within one.
//
// A partition may also make rows whose place is elsewhere, which are strays. Each one counts the trades in ACME, but
// only one has any to count. Strays are harmless until they reach the results. There, either the query names the one
// place of all its rows, and that partition alone answers, or it is refused.
//
// The analysis reads a plan, and not SQL, so it meets subqueries, set operations and outer joins as the joins and
// groups that they are planned as.
package spread

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Layout says where the rows of a stream or a table lie. The zero Layout has them all on every partition.
type Layout struct {
	Key   []int // the columns whose hash chooses a row's partition
	Whole bool  // they all lie on the home partition
	Own   []int // columns of which each partition has values of its own

	// View is set for what stands for a view that has completed, and Answer is that view's.
	View   string
	Answer *Answer
}

// An Answer says which partitions give a query's results.
type Answer struct {
	alone bool         // one partition does, and the others make strays
	key   []*plan.Expr // the constants or parameters that choose it; none for the home partition
	rows  []branch
}

// An analysis is that of one query.
type analysis struct {
	layout  func(plan.Source) Layout
	known   map[visit][]branch
	slides  []*plan.Expr // of the unbounded SLIDE windows so far
	refusal *Refusal     // the first; whatever is worked out after it means nothing
}

// Check returns how a cluster answers the query with a root, or else why it cannot.
func Check(root *plan.Node, layout func(plan.Source) Layout) (*Answer, *Refusal) {
	a := &analysis{layout: layout}
	answer := &Answer{rows: a.node(root, nil)}
	if slices.ContainsFunc(answer.rows, func(b branch) bool { return !b.clean }) {
		all, ok := gather(answer.rows, nil)
		if answer.alone = true; !ok {
			a.refuse(strays(answer.rows))
		} else if !all.everywhere() {
			answer.key = all.within(nil).parts
		}
	}
	if a.checkClock(root); a.refusal != nil {
		return nil, a.refusal
	}
	return answer, nil
}

// CheckWindow returns why a cluster cannot keep a materialized window, or nil.
func CheckWindow(w *plan.Materialized, layout func(plan.Source) Layout) *Refusal {
	a := &analysis{layout: layout}
	a.item(&plan.Item{Source: w.Stream, Window: w.Window}, nil)
	return a.refusal
}

func (a *analysis) refuse(r *Refusal) {
	if a.refusal == nil {
		a.refusal = r
	}
}

// checkClock refuses a query that would wait for ever: its clock is the least of its streams' watermarks, and that of
// a whole stream moves only at home.
func (a *analysis) checkClock(root *plan.Node) {
	var keyed, whole *plan.Stream
	for _, source := range root.Sources {
		switch s, isStream := source.(*plan.Stream); {
		case !isStream:
		case len(a.layout(s).Key) > 0:
			keyed = s
		case a.layout(s).Whole && s.Time != plan.NoTime:
			whole = s
		}
	}
	if keyed != nil && whole != nil {
		a.refuse(stalled(keyed.Name, whole.Name))
	}
}

// IsConfined reports whether one partition alone may give the results.
func (a *Answer) IsConfined() bool { return a.alone }

// Confine changes the plan that was checked so that one partition gives no strays. Queries that read it see no change:
// it is only silenced, unless it is a template, which none can read.
func (a *Answer) Confine(q *plan.Query, share partition.Share) {
	if !a.alone {
		return
	}
	if len(a.key) == 0 {
		q.Silent = share.Index != partition.Home
		return
	}
	number := func(n int) *plan.Expr { return plan.NewConst(column.IntValue(int64(n))) }
	place := plan.NewCall(plan.PartitionOf, column.Int, append([]*plan.Expr{number(share.Count)}, a.key...)...)
	here := expr.Fold(plan.NewCall(plan.Equal, column.Bool, place, number(share.Index)))
	if here.Op == plan.Const {
		q.Silent = !here.Value.Bool()
		return
	}
	for _, b := range q.Root.Inputs {
		b.Where = plan.Conjoin(append(b.Where.Conjuncts(nil), here))
	}
}
