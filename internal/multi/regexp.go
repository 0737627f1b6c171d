package multi

import (
	"regexp/syntax"
	"slices"
)

const (
	maxClass    = 4   // characters of a class that is spelled out
	maxSpelled  = 16  // literals that may be multiplied by the next choice
	maxRepeated = 128 // bytes that are copied into each of several literals
	minLiteral  = 2   // bytes; a single one would rule out too few texts for so dear a test
)

// Regexp returns the literals that a regular expression requires. An invalid one is never met.
func Regexp(pattern string) Need {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return Any()
	}
	r := reading{tails: []string{""}}
	r.read(tree)
	r.cut()
	return All(r.needs...)
}

// A reading goes through a regular expression from left to right. Any match of what it has read meets all the needs,
// and ends with one of the tails.
//
// In `ab(c|d)\d+e`, the tails are {ab} and then {abc, abd}. The digits cut them off, which leaves the need for one of
// the two, and the tails begin again.
type reading struct {
	needs []Need
	tails []string
}

func (r *reading) read(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		r.extend(string(re.Rune))
	case syntax.OpCharClass:
		r.readClass(re.Rune)
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			r.read(sub)
		}
	case syntax.OpAlternate:
		r.readChoice(re.Sub...)
	case syntax.OpQuest:
		r.readChoice(re.Sub[0], &syntax.Regexp{Op: syntax.OpEmptyMatch})
	case syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpPlus || re.Min > 0 {
			r.read(re.Sub[0])
		}
		r.cut()
	case syntax.OpBeginText:
		if len(r.tails) == 1 && r.tails[0] == "" {
			r.tails[0] = textStart
		}
	case syntax.OpEndText:
		for i := range r.tails {
			r.tails[i] += textEnd
		}
		r.cut()
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
	default:
		r.cut()
	}
}

func (r *reading) extend(text string) {
	if len(r.tails) > 1 && r.longest()+len(text) > maxRepeated {
		r.cut()
	}
	text = string(appendFolded(nil, []byte(text)))
	for i := range r.tails {
		r.tails[i] += text
	}
}

// readClass takes pairs of characters, each the ends of a range.
func (r *reading) readClass(ranges []rune) {
	var arms []*syntax.Regexp
	var folded []rune
	for bounds := range slices.Chunk(ranges, 2) {
		for c := bounds[0]; c <= bounds[1]; c++ {
			if slices.Contains(folded, fold(c)) {
				continue
			}
			if len(arms) == maxClass {
				r.cut()
				return
			}
			folded, arms = append(folded, fold(c)), append(arms, &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune{c}})
		}
	}
	if len(arms) == 0 {
		r.cut()
		return
	}
	r.readChoice(arms...)
}

// readChoice lets each arm carry on from the tails, which puts back the prefix that the parser takes out of `abc|abd`.
func (r *reading) readChoice(arms ...*syntax.Regexp) {
	if len(arms) > 1 && (len(r.tails) > maxSpelled || r.longest() > maxRepeated) {
		r.cut()
	}
	readings, tails, unbroken := make([]reading, len(arms)), []string(nil), true
	for i, arm := range arms {
		readings[i].tails = slices.Clone(r.tails)
		readings[i].read(arm)
		tails, unbroken = append(tails, readings[i].tails...), unbroken && len(readings[i].needs) == 0
	}
	if unbroken {
		slices.Sort(tails)
		r.tails = slices.Compact(tails)
		return
	}
	needs := make([]Need, len(arms))
	for i := range readings {
		readings[i].cut()
		needs[i] = All(readings[i].needs...)
	}
	r.needs, r.tails = append(r.needs, Any(needs...)), []string{""}
}

// cut ends the tails, where the text goes on in more ways than can be listed.
func (r *reading) cut() {
	needs := make([]Need, len(r.tails))
	for i, tail := range r.tails {
		if len(tail) >= minLiteral {
			needs[i] = Need{form: oneKey, key: key{literal: tail}}
		}
	}
	r.needs, r.tails = append(r.needs, Any(needs...)), []string{""}
}

func (r *reading) longest() (length int) {
	for _, tail := range r.tails {
		length = max(length, len(tail))
	}
	return length
}
