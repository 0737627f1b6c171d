// Package multi looks for very many patterns in a text at once.
//
// Each pattern states a [Need]: literals that must occur in a text that it matches, or networks that must hold it.
// A [Sieve] watches for a few keys of each need, and so names the candidates: the patterns that may match. It ignores
// case and the order of literals, so the caller then tests each candidate exactly.
package multi

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// A Sieve finds the needs that a text may meet. It never changes, so goroutines may share it, each with its own [Scratch].
type Sieve struct {
	automaton *automaton // nil if there are no literals
	networks  *networks  // or no networks

	// The needs that watch each key. Keys are numbered with the networks first.
	starts   []int32
	watchers []int32
}

// A Scratch is the working memory of one goroutine. The zero Scratch is ready to use.
type Scratch struct {
	folded     []byte
	seen       []bool // all false between calls
	found      []int32
	candidates []int32
}

// New returns the sieve for some needs, none of which is nothing.
func New(needs []Need) *Sieve {
	mentions := make(map[key]int, len(needs))
	for _, n := range needs {
		n.count(mentions)
	}
	type watch struct {
		key
		need int32
	}
	watches, keys := make([]watch, 0, len(needs)), []key(nil)
	for i, n := range needs {
		keys, _ = n.choose(keys[:0], mentions)
		for _, k := range keys {
			watches = append(watches, watch{k, int32(i)})
		}
	}
	slices.SortFunc(watches, func(a, b watch) int {
		if a.literal != "" || b.literal != "" {
			return strings.Compare(a.literal, b.literal)
		}
		return cmp.Or(a.network.Addr().Compare(b.network.Addr()), a.network.Bits()-b.network.Bits())
	})

	s := &Sieve{watchers: make([]int32, len(watches))}
	var literals []string
	var list []netip.Prefix
	for i, w := range watches {
		if s.watchers[i] = w.need; i > 0 && w.key == watches[i-1].key {
			continue
		}
		if s.starts = append(s.starts, int32(i)); w.literal != "" {
			literals = append(literals, w.literal)
		} else {
			list = append(list, w.network)
		}
	}
	s.starts = append(s.starts, int32(len(watches)))
	if literals != nil {
		s.automaton = newAutomaton(literals)
	}
	if list != nil {
		s.networks = newNetworks(list)
	}
	return s
}

// Candidates returns, in order, some of the needs, among them all that a text meets. They last until the scratch is
// used again. It calls parse if it has to know the text as an address.
func (s *Sieve) Candidates(text []byte, parse func([]byte) netip.Addr, scratch *Scratch) []int32 {
	candidates, starts := scratch.candidates[:0], s.starts
	if s.networks != nil {
		for _, k := range s.networks.find(parse(text), scratch) {
			candidates = append(candidates, s.watchers[starts[k]:starts[k+1]]...)
		}
		starts = starts[len(s.networks.list):]
	}
	if s.automaton != nil {
		for _, k := range s.automaton.find(text, scratch) {
			candidates = append(candidates, s.watchers[starts[k]:starts[k+1]]...)
		}
	}
	slices.Sort(candidates)
	scratch.candidates = slices.Compact(candidates)
	return scratch.candidates
}

// Cost estimates the nanoseconds that Candidates takes for a text of some length.
func (s *Sieve) Cost(length int) (cost float64) {
	if s.networks != nil {
		cost += 80
	}
	if s.automaton != nil {
		cost += 20 + 2.5*float64(length)
	}
	return cost
}
