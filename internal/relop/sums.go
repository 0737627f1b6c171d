package relop

import (
	"math"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/exact"
)

// states is the storage of an accumulator whose zero state is an empty group.
type states[T any] struct {
	of      []T
	fetched T
}

func (s *states[T]) grow(limit int) { s.of = emit.Extend(s.of, limit) }

func (s *states[T]) fetch(groups []int32) {
	for _, group := range groups {
		s.fetched = s.of[group]
	}
}

func (s *states[T]) clear(group int32) {
	var empty T
	s.of[group] = empty
}

// finite returns f, or NULL if it has overflowed.
func finite(f float64) column.Value {
	if math.Abs(f) <= math.MaxFloat64 {
		return column.DoubleValue(f)
	}
	return column.Null(column.Double)
}

type counter struct{ states[int64] }

func (c *counter) update(group int32, _ int, sign int64) { c.of[group] += sign }
func (c *counter) value(group int32) column.Value        { return column.IntValue(c.of[group]) }

type total[T any] struct {
	sum   T
	count int64
}

// intSum is sum or avg of Ints or Intervals. A sum may pass out of an int64's range and come back.
type intSum struct {
	states[total[exact.Wide]]
	argument *column.Vector
	mean     bool
}

func (s *intSum) update(group int32, row int, sign int64) {
	t, term := &s.of[group], exact.WideOf(s.argument.Int(row))
	if sign < 0 {
		term = term.Negated()
	}
	t.sum, t.count = t.sum.Plus(term), t.count+sign
}

func (s *intSum) value(group int32) column.Value {
	t, typ := &s.of[group], s.argument.Type
	sum, fits := t.sum.Int()
	switch {
	case t.count == 0 || !s.mean && !fits:
		return column.Null(typ)
	case !s.mean:
		return column.Value{Type: typ, Word: uint64(sum)}
	case typ == column.Interval:
		return column.IntervalValue(t.sum.Over(t.count))
	}
	return column.DoubleValue(t.sum.Float() / float64(t.count))
}

// doubleSum is sum or avg of Doubles.
type doubleSum struct {
	states[total[exact.Sum]]
	argument *column.Vector
	mean     bool
}

func (s *doubleSum) update(group int32, row int, sign int64) {
	t := &s.of[group]
	t.sum.Add(float64(sign) * s.argument.Double(row))
	t.count += sign
}

func (s *doubleSum) value(group int32) column.Value {
	switch t := &s.of[group]; {
	case t.count == 0:
		return column.Null(column.Double)
	case s.mean:
		return finite(t.sum.Float() / float64(t.count))
	default:
		return finite(t.sum.Float())
	}
}

// spread is variance or stddev.
type spread struct {
	states[exact.Moments]
	argument   *column.Vector
	root       bool
	calculator exact.Calculator
}

func (s *spread) update(group int32, row int, sign int64) {
	if s.argument.Type == column.Double {
		s.calculator.AddFloat(&s.of[group], s.argument.Double(row), sign)
	} else {
		s.calculator.AddInt(&s.of[group], s.argument.Int(row), sign)
	}
}

func (s *spread) value(group int32) column.Value {
	if s.of[group].Count < 2 {
		return column.Null(column.Double)
	}
	variance := s.calculator.Variance(&s.of[group])
	if s.root {
		return finite(math.Sqrt(variance))
	}
	return finite(variance)
}
