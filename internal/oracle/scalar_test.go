package oracle

import (
	"fmt"
	"math/big"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// strict returns a call that is NULL if any argument is.
func strict(format string, apply func([]value) value, args ...expr) expr {
	return call{format, args, func(v []value) value {
		if slices.Contains(v, nil) {
			return nil
		}
		return apply(v)
	}}
}

// comparisons says what each operator gives for less, equal and greater.
var comparisons = map[string][3]bool{
	"=": {false, true, false}, "<>": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
}

func compare(a expr, op string, b expr) expr {
	outcomes := comparisons[op]
	return strict("(%v "+op+" %v)", func(v []value) value { return outcomes[order(v[0], v[1])+1] }, a, b)
}

func and(terms ...expr) expr { return connect(" AND ", false, terms) }
func or(terms ...expr) expr  { return connect(" OR ", true, terms) }

func connect(word string, decisive bool, terms []expr) expr {
	if len(terms) == 1 {
		return terms[0]
	}
	return connective{call{format: "(%v" + strings.Repeat(word+"%v", len(terms)-1) + ")", args: terms}, decisive}
}

// A connective is an AND or an OR. It stops at a decisive term, which spares the model many subqueries.
type connective struct {
	call
	decisive bool
}

func (e connective) eval(m *moment, t *tuple) value {
	result := value(!e.decisive)
	for _, term := range e.args {
		switch term.eval(m, t) {
		case e.decisive:
			return e.decisive
		case nil:
			result = nil
		}
	}
	return result
}

func not(x expr) expr { return strict("(NOT %v)", func(v []value) value { return v[0] == false }, x) }

// negated turns x IN …, x LIKE … and the like into their spelling with NOT.
func negated(x expr, word, opposite string) expr {
	return shorthand{not(x), strings.Replace(x.String(), " "+word+" ", " "+opposite+" ", 1)}
}

func between(x, low, high expr) expr {
	return shorthand{and(compare(x, ">=", low), compare(x, "<=", high)), fmt.Sprintf("(%v BETWEEN %v AND %v)", x, low, high)}
}

func in(x expr, list []expr) expr {
	var terms []expr
	for _, member := range list {
		terms = append(terms, compare(x, "=", member))
	}
	return shorthand{or(terms...), fmt.Sprintf("(%v IN (%s))", x, commas(list))}
}

// is tests for NULL, TRUE or FALSE.
func is(x expr, what value) expr {
	return call{"(%v IS " + show(what) + ")", []expr{x}, func(v []value) value { return v[0] == what }}
}

func distinct(a, b expr) expr {
	return call{"(%v IS DISTINCT FROM %v)", []expr{a, b}, func(v []value) value { return order(v[0], v[1]) != 0 }}
}

func coalesce(a, b expr) expr {
	return call{"coalesce(%v, %v)", []expr{a, b}, func(v []value) value { return v[rank(v[0] == nil)] }}
}

// arithmetic is on ints if both sides are ints, and neither is a parameter.
func arithmetic(a expr, op string, b expr) expr {
	_, left := a.(param)
	_, right := b.(param)
	return strict("(%v "+strings.ReplaceAll(op, "%", "%%")+" %v)", func(v []value) value {
		x, xIsInt := v[0].(int64)
		y, yIsInt := v[1].(int64)
		if xIsInt && yIsInt && !left && !right {
			return onInts(big.NewInt(x), op, big.NewInt(y))
		}
		return onDoubles(double(v[0]), op, double(v[1]))
	}, a, b)
}

var intOperators = map[string]func(z, x, y *big.Int) *big.Int{
	"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
}

func onInts(x *big.Int, op string, y *big.Int) value {
	if y.Sign() == 0 && (op == "/" || op == "%") || !intOperators[op](x, x, y).IsInt64() {
		return nil
	}
	return x.Int64()
}

func onDoubles(x float64, op string, y float64) value {
	switch op {
	case "+":
		x += y
	case "-":
		x -= y
	case "*":
		x *= y
	case "/":
		x /= y
	}
	return finite(x)
}

func earlier(t, by expr) expr {
	return strict("(%v - %v)", func(v []value) value { return v[0].(instant) - instant(v[1].(time.Duration)) }, t, by)
}

func lower(x expr) expr {
	return strict("lower(%v)", func(v []value) value { return strings.ToLower(v[0].(string)) }, x)
}

func length(x expr) expr {
	return strict("length(%v)", func(v []value) value { return int64(utf8.RuneCountInString(v[0].(string))) }, x)
}

// onTexts returns a function of two strings.
func onTexts[T any](format string, f func(a, b string) T) func(a, b expr) expr {
	return func(a, b expr) expr {
		return strict(format, func(v []value) value { return f(v[0].(string), v[1].(string)) }, a, b)
	}
}

var (
	concatenate = onTexts("(%v || %v)", func(a, b string) string { return a + b })
	startsWith  = onTexts("starts_with(%v, %v)", strings.HasPrefix)
	endsWith    = onTexts("ends_with(%v, %v)", strings.HasSuffix)
	contains    = onTexts("contains(%v, %v)", strings.Contains)
	like        = onTexts("(%v LIKE %v)", func(a, b string) bool { return matches([]rune(a), []rune(b)) })
	ilike       = onTexts("(%v ILIKE %v)", func(a, b string) bool { return matches([]rune(strings.ToLower(a)), []rune(strings.ToLower(b))) })
	regexpLike  = onTexts("regexp_like(%v, %v)", func(a, b string) bool { return regexp.MustCompile(b).MatchString(a) })
	inCIDR      = onTexts("in_cidr(%v, %v)", func(a, b string) value {
		address, err := netip.ParseAddr(a)
		if err != nil {
			return nil
		}
		return a == b || strings.Contains(b, "/") && netip.MustParsePrefix(b).Contains(address)
	})
)

func matches(text, pattern []rune) bool {
	switch {
	case len(pattern) == 0:
		return len(text) == 0
	case pattern[0] == '%':
		return matches(text, pattern[1:]) || len(text) > 0 && matches(text[1:], pattern)
	}
	return len(text) > 0 && (pattern[0] == '_' || pattern[0] == text[0]) && matches(text[1:], pattern[1:])
}

func commas[T any](list []T) string {
	texts := make([]string, len(list))
	for i, x := range list {
		texts[i] = fmt.Sprint(x)
	}
	return strings.Join(texts, ", ")
}
