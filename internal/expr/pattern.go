package expr

import (
	"bytes"

	"github.com/eddyq/eddyq/internal/multi"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Pattern is one call that tests a text, with its other arguments known. An index tests its few candidates with it,
// one at a time, and gets the answers that a [Program] would give.
type Pattern struct {
	Op           plan.Op // for which [TestsText] holds
	Case         plan.Op // plan.Lower or plan.Upper if the text goes through that first; never with plan.ILike
	Text, Escape []byte
}

// TestsText reports whether op tests its first argument against a pattern in the others.
func TestsText(op plan.Op) bool {
	switch op {
	case plan.Like, plan.ILike, plan.RegexpLike, plan.StartsWith, plan.EndsWith, plan.Contains, plan.InCIDR:
		return true
	}
	return false
}

// Test reports whether a text matches. A false ok means NULL.
func (p *Pattern) Test(text []byte, s *Scratch) (matches, ok bool) {
	switch {
	case p.Case == plan.Upper:
		s.text = upperCase.append(s.text[:0], text)
		text = s.text
	case p.Case == plan.Lower || p.Op == plan.ILike:
		s.text = lowerCase.append(s.text[:0], text)
		text = s.text
	}
	if len(text) > maxText && (p.Case == plan.Lower || p.Case == plan.Upper) {
		return false, false
	}
	switch p.Op {
	case plan.StartsWith:
		return bytes.HasPrefix(text, p.Text), true
	case plan.EndsWith:
		return bytes.HasSuffix(text, p.Text), true
	case plan.Contains:
		return bytes.Contains(text, p.Text), true
	case plan.RegexpLike:
		re := s.regexps.get(p.Text, regexpBudget, loadRegexp)
		return re != nil && re.Match(text), re != nil
	case plan.InCIDR:
		address, network := ParseAddress(text), parseNetwork(p.Text)
		return network.Contains(address), address.IsValid() && network.IsValid()
	}
	ok = s.like.parse(p.Text, p.Escape, p.Op == plan.ILike) == nil
	return ok && s.like.match(text), ok
}

// Cost returns a rough estimate of the nanoseconds that Test takes.
func (p *Pattern) Cost() float64 { return float64(functions[p.Op].cost + functions[p.Case].cost) }

// Need returns what every text that matches has.
func (p *Pattern) Need() multi.Need {
	switch p.Op {
	case plan.StartsWith, plan.EndsWith, plan.Contains:
		return multi.Literal(p.Text, p.Op == plan.StartsWith, p.Op == plan.EndsWith)
	case plan.RegexpLike:
		return multi.Regexp(string(p.Text))
	case plan.InCIDR:
		// No change of case turns other text into an address.
		return multi.Network(parseNetwork(p.Text))
	}
	var like likePattern
	if like.parse(p.Text, p.Escape, p.Op == plan.ILike) != nil {
		return multi.Any()
	}
	needs := make([]multi.Need, len(like.pieces))
	for i, piece := range like.pieces {
		atStart := i == 0 && !piece.floats && piece.skip == 0
		needs[i] = multi.Literal(like.literals[piece.from:piece.to], atStart, i == len(like.pieces)-1)
	}
	return multi.All(needs...)
}
