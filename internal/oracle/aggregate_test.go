package oracle

import (
	"fmt"
	"math"
	"math/big"
	"slices"
)

// An aggregate is a function of the moment's group.
type aggregate struct {
	name       string
	arg        expr // nil for count(*); a field for first and last
	fraction   expr // a percentile's
	isDistinct bool
	filter     expr
}

func (a aggregate) String() string {
	args := "*"
	if a.arg != nil {
		args = clause(a.isDistinct, "DISTINCT ") + a.arg.String() + clause(a.fraction != nil, ", %v", a.fraction)
	}
	return fmt.Sprintf("%s(%s)", a.name, args) + clause(a.filter != nil, " FILTER (WHERE %v)", a.filter)
}

func (a aggregate) eval(m *moment, _ *tuple) value {
	group, isByArrival := m.group, a.name == "first" || a.name == "last"
	if isByArrival {
		alias := a.arg.(field).alias
		group = only(group, func(t *tuple) bool { return t.find(alias) != nil })
		slices.SortFunc(group, func(x, y *tuple) int { return x.find(alias).position - y.find(alias).position })
	}
	var values []value
	for _, t := range group {
		v := value(true)
		if a.arg != nil {
			v = a.arg.eval(m, t)
		}
		if v != nil && holds(a.filter, m, t) {
			values = append(values, v)
		}
	}
	if !isByArrival {
		if slices.SortFunc(values, order); a.isDistinct {
			values = slices.Compact(values)
		}
	}
	switch {
	case a.name == "count":
		return int64(len(values))
	case len(values) == 0:
		return nil
	case a.name == "percentile":
		return percentile(values, double(a.fraction.eval(m, nil)))
	}
	return summaries[a.name](values)
}

// summaries are the aggregates of some values, which are sorted, or else in the order of their arrival.
var summaries = map[string]func([]value) value{
	"min":      func(v []value) value { return v[0] },
	"first":    func(v []value) value { return v[0] },
	"max":      func(v []value) value { return v[len(v)-1] },
	"last":     func(v []value) value { return v[len(v)-1] },
	"sum":      sum,
	"avg":      func(v []value) value { return finite(rounded(total(v)) / float64(len(v))) },
	"median":   median,
	"variance": func(v []value) value { return finite(variance(v)) },
	"stddev":   func(v []value) value { return finite(math.Sqrt(variance(v))) },
}

func rational(number value) *big.Rat {
	if n, isInt := number.(int64); isInt {
		return new(big.Rat).SetInt64(n)
	}
	return new(big.Rat).SetFloat64(number.(float64))
}

func rounded(x *big.Rat) float64 {
	f, _ := x.Float64()
	return f
}

func total(numbers []value) *big.Rat {
	all := new(big.Rat)
	for _, x := range numbers {
		all.Add(all, rational(x))
	}
	return all
}

func sum(numbers []value) value {
	all := total(numbers)
	if _, isInt := numbers[0].(int64); !isInt {
		return finite(rounded(all))
	} else if all.Num().IsInt64() {
		return all.Num().Int64()
	}
	return nil
}

func median(numbers []value) value {
	middle := total([]value{double(numbers[(len(numbers)-1)/2]), double(numbers[len(numbers)/2])})
	return rounded(middle.Quo(middle, big.NewRat(2, 1)))
}

// percentile interpolates as PostgreSQL does, unless the distance between the neighbours overflows.
func percentile(numbers []value, fraction float64) value {
	place := float64(fraction * float64(len(numbers)-1))
	low, high, part := double(numbers[int(place)]), double(numbers[int(math.Ceil(place))]), place-math.Floor(place)
	if math.IsInf(high-low, 0) {
		return float64(low*(1-part)) + float64(high*part)
	}
	return low + float64((high-low)*part)
}

// variance is that of a sample, rounded once. It is NaN for a single number.
func variance(numbers []value) float64 {
	n := int64(len(numbers))
	if n == 1 {
		return math.NaN()
	}
	all, squares := total(numbers), new(big.Rat)
	for _, x := range numbers {
		r := rational(x)
		squares.Add(squares, r.Mul(r, r))
	}
	squares.Sub(squares, all.Quo(all.Mul(all, all), big.NewRat(n, 1)))
	return rounded(squares.Quo(squares, big.NewRat(n-1, 1)))
}
