package expr

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/eddyq/eddyq/internal/column"
)

// regexpBudget is enough for about 50,000 short regular expressions.
const regexpBudget = 192 << 20

// CheckRegexp tells why pattern is not a regular expression.
func CheckRegexp(pattern string) error {
	_, err := syntax.Parse(pattern, syntax.Perl)
	if problem, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("%s in the regular expression, at %.40q; the syntax is RE2's, "+
			"with no backreferences or lookaround", problem.Code, problem.Expr)
	}
	return err
}

// loadRegexp returns nil for a bad pattern.
func loadRegexp(pattern string) (_ *regexp.Regexp, size int) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, 0
	}
	re, _ := regexp.Compile(pattern)
	return re, 500 + regexpSize(tree)
}

// regexpSize estimates the bytes of a compiled tree. The pattern's length would not do: \pL{1000} is short.
func regexpSize(tree *syntax.Regexp) int {
	const instruction, classBound = 120, 8
	size := instruction + classBound*len(tree.Rune)
	if tree.Op == syntax.OpLiteral {
		size = instruction * len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += regexpSize(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(tree.Min, tree.Max, 1)
	}
	return size
}

// regexpAt returns the second argument's regular expression in row i, given that of the row before.
func (c call) regexpAt(i int, previous *regexp.Regexp) *regexp.Regexp {
	if pattern := c.args[1]; pattern.changes(i) {
		return c.regexps.get(pattern.text(i), regexpBudget, loadRegexp)
	}
	return previous
}

func regexpLike(c call) {
	var re *regexp.Regexp
	c.words(func(i int) (uint64, bool) {
		if re = c.regexpAt(i, re); re == nil {
			return 0, false
		}
		return column.BoolWord(re.Match(c.args[0].text(i))), true
	})
}

// regexpExtract is NULL where nothing matches, or the first group takes no part in the match.
// Package regexp allocates the positions of groups, once for each row that matches.
func regexpExtract(c call) {
	var re *regexp.Regexp
	c.build(func(dst []byte, i int) ([]byte, bool) {
		if re = c.regexpAt(i, re); re == nil {
			return dst, false
		}
		text := c.args[0].text(i)
		if re.NumSubexp() == 0 && len(text) > 0 { // in a nil text, Find could not tell an empty match from none
			match := re.Find(text)
			return append(dst, match...), match != nil
		}
		bounds := re.FindSubmatchIndex(text)
		if len(bounds) > 2 {
			bounds = bounds[2:]
		}
		if bounds == nil || bounds[0] < 0 {
			return dst, false
		}
		return append(dst, text[bounds[0]:bounds[1]]...), true
	})
}
