package relop

import (
	"math"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A screen proves cheaply that groups are short of a gate's level, so that their aggregates need not be kept.
//
// It restates one level of a sum, an average or a count as "the group's terms add up to the limit at least", and
// keeps one double for each group that is never below that total. It can only err by letting a group through.
type screen struct {
	argument      *column.Vector // nil for count(*)
	scale, offset float64        // a row's term is scale × argument + offset
	limit         float64        // −Inf if no level could be restated
	bounds        []float64      // by group
}

// Margins, each several times the rounding errors that it covers.
const (
	levelMargin = 0x1p-48   // relative: the aggregate is rounded before it is compared
	tinyMargin  = 0x1p-1000 // absolute: an average may underflow to the level
	sumMargin   = 0x1p-50   // relative, for each addition
)

// aim picks the level to screen by. The bounds mean nothing afterwards.
func (s *screen) aim(specs []plan.Aggregate, all aggregates, levels []Level) {
	*s = screen{limit: math.Inf(-1), bounds: s.bounds}
	for i, l := range levels {
		sign, level := 1.0, l.Low
		if math.IsInf(level, 0) {
			sign, level = -1, -l.High
		}
		level -= math.Abs(level)*levelMargin + tinyMargin
		argument := all[i].argument
		if specs[i].Distinct || !(math.Abs(level) <= math.MaxFloat64) {
			continue
		}
		switch f := specs[i].Function; {
		case f == plan.Avg && argument.Type != column.Interval: // which rounds to whole nanoseconds
			s.argument, s.scale, s.offset, s.limit = argument, sign, -level, 0
			return
		case f == plan.Sum:
			s.argument, s.scale, s.offset, s.limit = argument, sign, 0, level
			return
		case f == plan.Count: // the last resort, since it often only guards another level
			s.argument, s.scale, s.offset, s.limit = argument, 0, sign, level
		}
	}
}

func (s *screen) isUseful() bool { return !math.IsInf(s.limit, -1) }

func (s *screen) grow(limit int) { s.bounds = emit.Extend(s.bounds, limit) }

// plus returns a bound on a total after a row is added to it, or taken back if sign is −1.
// An overflow gives +Inf or NaN, and neither is short of any limit.
func (s *screen) plus(bound float64, row int, sign float64) float64 {
	var x float64
	if a := s.argument; a != nil {
		if a.IsNull(row) {
			return bound
		}
		if a.Type == column.Double {
			x = s.scale * a.Double(row)
		} else if s.scale != 0 {
			x = s.scale * float64(a.Int(row))
		}
	}
	return raise(bound, sign*(x+s.offset), math.Abs(x)+math.Abs(s.offset))
}

// raise adds a term to a bound, with a margin for the rounding of both. The term's parts have the given magnitude.
func raise(bound, term, magnitude float64) float64 {
	return bound + (term + (math.Abs(bound)+magnitude)*sumMargin)
}

// skip is [screen.stops] for the entries from i on and the departures from o on, in time order, for as long as
// it is true. It returns the first of each that it has not taken. Nearly all the work of many windows is here.
func (s *screen) skip(groupOf []int32, in, out *window.Events, i, o int) (int, int) {
	var words []uint64 // none if the terms do not depend on them
	var nulls []bool
	var isDouble bool
	if a := s.argument; a != nil {
		if nulls = a.Nulls; s.scale != 0 {
			words, isDouble = a.Words, a.Type == column.Double
		}
	}
	bounds, limit, scale, offset, margin := s.bounds, s.limit, s.scale, s.offset, math.Abs(s.offset)
	value := func(row int32) float64 {
		switch {
		case isDouble:
			return scale * math.Float64frombits(words[row])
		case words != nil:
			return scale * float64(int64(words[row]))
		}
		return 0
	}
	for entries, departures := in.Rows, out.Rows; ; i++ {
		for until := in.At(i); o < len(departures) && out.Instants[o] <= until; o++ {
			x, bound := value(departures[o]), &bounds[groupOf[departures[o]]]
			raised := raise(*bound, -(x + offset), math.Abs(x)+margin)
			if len(nulls) != 0 && nulls[departures[o]] {
				raised = *bound // it adds no term, but a group that is awake counts it as a row
			}
			if !(raised < limit) {
				return i, o
			}
			*bound = raised
		}
		if i >= len(entries) {
			return i, o
		}
		x, bound := value(entries[i]), &bounds[groupOf[entries[i]]]
		raised := raise(*bound, x+offset, math.Abs(x)+margin)
		if len(nulls) != 0 && nulls[entries[i]] {
			raised = *bound
		}
		if !(raised < limit) {
			return i, o
		}
		*bound = raised
	}
}

// stops updates a group's bound, and reports whether the group is still short of the level.
func (s *screen) stops(group int32, row int, sign float64) bool {
	bound := s.plus(s.bounds[group], row, sign)
	s.bounds[group] = bound
	return bound < s.limit
}

// release lets all of a group's rows through, until [screen.catch] succeeds.
func (s *screen) release(group int32) { s.bounds[group] = math.Inf(1) }

// catch screens a group again if its rows leave it short of the level.
func (s *screen) catch(group int32, rows []int32) bool {
	var bound float64
	for _, row := range rows {
		bound = s.plus(bound, int(row), 1)
	}
	if bound < s.limit {
		s.bounds[group] = bound
	}
	return bound < s.limit
}
