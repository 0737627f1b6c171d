package relop

import (
	"math"

	"github.com/eddyq/eddyq/internal/column"
)

// quantile is median or percentile. The tree cannot find a value by its rank, so each group keeps a finger whose
// rank it knows. A row moves the wanted rank by one at most, so the finger has few steps to make.
type quantile struct {
	values
	states[finger]
	fractions *column.Vector // nil for the median
	all       *multiset
}

type finger struct {
	at       entry // which need not be in the group any more
	below    int64 // the values before it
	count    int64
	fraction float64
}

func newQuantile(argument, fractions *column.Vector) *quantile {
	return &quantile{values: values{argument: argument}, fractions: fractions, all: newMultiset()}
}

func (q *quantile) update(group int32, row int, sign int64) {
	e, f := q.entry(group, row), &q.of[group]
	if f.count == 0 {
		if *f = (finger{at: e, fraction: 0.5}); q.fractions != nil {
			if f.fraction = q.fractions.Double(row); q.fractions.IsNull(row) {
				f.fraction = -1
			}
		}
	}
	q.all.update(e, sign)
	if f.count += sign; e.before(f.at) {
		f.below += sign
	}
}

// ranked returns the value that has rank values before it.
func (q *quantile) ranked(f *finger, rank int64) float64 {
	for f.below > rank {
		f.at, _ = q.all.from(f.at, false, true)
		f.below -= int64(f.at.count)
	}
	for f.at, _ = q.all.from(f.at, true, false); f.below+int64(f.at.count) <= rank; {
		f.below += int64(f.at.count)
		f.at, _ = q.all.from(f.at, true, true)
	}
	return q.values.value(f.at).Double()
}

func (q *quantile) value(group int32) column.Value {
	f := &q.of[group]
	if f.count == 0 || f.fraction < 0 || f.fraction > 1 {
		return column.Null(column.Double)
	}
	// The conversions keep a compiler from fusing operations, which would change the last bit.
	rank, part := math.Modf(float64(f.fraction * float64(f.count-1)))
	low := q.ranked(f, int64(rank))
	if part == 0 {
		return column.DoubleValue(low)
	}
	high := q.ranked(f, int64(rank)+1)
	between := low + float64((high-low)*part)
	if q.fractions == nil {
		between = (low + high) / 2
	}
	if math.IsInf(between, 0) {
		between = float64(low*(1-part)) + float64(high*part)
	}
	return finite(between)
}

func (q *quantile) clear(group int32) {
	if q.of[group].count > 0 {
		q.all.clear(group)
	}
	q.states.clear(group)
}
