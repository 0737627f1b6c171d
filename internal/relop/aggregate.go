// Package relop holds the operators between blocks: groups, top-n and what needs a stream's earlier rows.
// Each is shared by many lanes, keeps its state in flat arrays by key, and gives output only for the keys that changed.
package relop

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
)

// Turnover says how rows leave an operator's input, which decides how much it must remember.
type Turnover uint8

// The kinds of turnover.
const (
	AnyOrder Turnover = iota
	InOrder           // as they came
	Never
)

// An accumulator computes one aggregate for many numbered groups. It reads its argument from one batch throughout.
type accumulator interface {
	// grow makes room for groups up to a limit.
	grow(limit int)
	// fetch reads the state of some groups. These loads do not depend on each other, so their cache misses overlap,
	// where those of the updates that follow would come one by one.
	fetch(groups []int32)
	// update adds a row to a group, or takes it back if sign is −1. The argument is not NULL.
	update(group int32, row int, sign int64)
	value(group int32) column.Value
	// clear empties a group.
	clear(group int32)
	transfer(*snap.Coder)
}

// An aggregate is an accumulator with its argument, which is nil for count(*).
type aggregate struct {
	accumulator
	argument *column.Vector
}

func newAggregate(spec plan.Aggregate, rows *column.Batch, turnover Turnover) aggregate {
	if spec.Arg == plan.NoArgument {
		return aggregate{accumulator: new(counter)}
	}
	argument := &rows.Columns[spec.Arg]
	var a accumulator
	switch spec.Function {
	case plan.Min, plan.Max:
		return aggregate{newExtreme(values{argument: argument}, spec.Function == plan.Max, turnover), argument}
	case plan.First, plan.Last:
		return aggregate{newExtreme(values{argument, &rows.Columns[spec.Extra]}, spec.Function == plan.Last, turnover), argument}
	case plan.Count:
		a = new(counter)
	case plan.Sum, plan.Avg:
		if a = (&intSum{argument: argument, mean: spec.Function == plan.Avg}); argument.Type == column.Double {
			a = &doubleSum{argument: argument, mean: spec.Function == plan.Avg}
		}
	case plan.Median:
		a = newQuantile(argument, nil)
	case plan.Percentile:
		a = newQuantile(argument, &rows.Columns[spec.Extra])
	case plan.Variance, plan.Stddev:
		a = &spread{argument: argument, root: spec.Function == plan.Stddev}
	}
	if spec.Distinct {
		a = &distinct{inner: a, seen: newMultiset(), values: values{argument: argument}}
	}
	return aggregate{a, argument}
}

// aggregates are all of an operator's.
type aggregates []aggregate

func newAggregates(specs []plan.Aggregate, rows *column.Batch, turnover Turnover) aggregates {
	all := make(aggregates, len(specs))
	for i, spec := range specs {
		all[i] = newAggregate(spec, rows, turnover)
	}
	return all
}

func (all aggregates) grow(limit int) {
	for _, a := range all {
		a.grow(limit)
	}
}

func (all aggregates) update(group int32, row int, sign int64) {
	for i := range all {
		if a := &all[i]; a.argument == nil || !a.argument.IsNull(row) {
			a.update(group, row, sign)
		}
	}
}

func (all aggregates) clear(group int32) {
	for _, a := range all {
		a.clear(group)
	}
}

func signOf(removed bool) int64 { return 1 - 2*int64(column.BoolWord(removed)) }

// firstColumns returns 0, 1, … n−1.
func firstColumns(n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = i
	}
	return columns
}
