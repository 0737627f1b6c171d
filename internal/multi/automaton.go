package multi

import (
	"bytes"
	"math/bits"
	"slices"
)

const (
	maxTable = 1 << 16 // entries; a table that outgrows the cache is slower than none
	reports  = 1 << 31 // marks an entry whose state ends with a literal
	none     = -1
)

// An automaton finds all of its literals in one pass over a text (Aho and Corasick, 1975).
//
// Its states are the prefixes of the literals, numbered from the shortest. A text spends nearly all its time in the
// short ones, so only those have a row in a table that gives the next state at once. The others list their children
// and fall back on a shorter state, which takes 17 bytes where a row would take hundreds.
type automaton struct {
	classes [256]uint8 // 0 for the bytes in no literal; both cases of an ASCII letter have one class
	shift   uint8      // a row has 1<<shift entries
	rows    uint32     // the states below this have one
	table   []uint32
	states  []state
	edges   []uint8 // for each state, the class of the byte that leads to it
	shorter []int32 // for each literal, the longest other one that it ends with, or none
}

type state struct {
	first    uint32 // of the children, which are adjacent
	fallback uint32 // the longest other state that this one ends with
	literal  int32  // the longest that this state ends with, or none
	children uint8
	edge     uint8 // the first child's, which is usually the only one
}

// newAutomaton takes literals that are folded, distinct, in order and not empty.
func newAutomaton(literals []string) *automaton {
	a := &automaton{shorter: make([]int32, len(literals))}
	size := a.survey(literals)
	a.rows = uint32(min(size, 64+2*len(literals), maxTable>>a.shift))
	a.table = make([]uint32, a.rows<<a.shift)
	a.states, a.edges = append(make([]state, 0, size), state{literal: none}), make([]uint8, 1, size)

	type span struct{ from, to int } // the literals that go on from a state
	level, next, at := []span{{0, len(literals)}}, []span(nil), uint32(0)
	for depth := 0; len(level) > 0; depth++ {
		for _, rest := range level {
			a.states[at].first = uint32(len(a.states))
			for rest.from < rest.to {
				b, child := literals[rest.from][depth], span{rest.from, rest.from}
				for child.to < rest.to && literals[child.to][depth] == b {
					child.to++
				}
				if s := a.addChild(at, a.classes[b]); len(literals[child.from]) == depth+1 {
					a.shorter[child.from], s.literal = s.literal, int32(child.from)
					child.from++
				}
				next, rest.from = append(next, child), child.to
			}
			a.fillRow(at)
			at++
		}
		level, next = next, level[:0]
	}
	return a
}

// survey numbers the bytes in use, and returns the number of states.
func (a *automaton) survey(literals []string) (states int) {
	classes, previous := uint8(0), ""
	for _, literal := range literals {
		common := 0
		for common < len(previous) && previous[common] == literal[common] {
			common++
		}
		for _, b := range []byte(literal[common:]) {
			if a.classes[b] == 0 {
				classes++
				a.classes[b] = classes
			}
		}
		states, previous = states+len(literal)-common, literal
	}
	copy(a.classes['A':'Z'+1], a.classes['a':])
	a.shift = uint8(bits.Len8(classes))
	return states + 1
}

// addChild needs the states that are shorter than parent to be complete.
func (a *automaton) addChild(parent uint32, class uint8) *state {
	var child state
	if parent != 0 {
		child.fallback = a.step(a.states[parent].fallback, class)
	}
	child.literal = a.states[child.fallback].literal
	if a.states[parent].children++; a.states[parent].children == 1 {
		a.states[parent].edge = class
	}
	a.states, a.edges = append(a.states, child), append(a.edges, class)
	return &a.states[len(a.states)-1]
}

func (a *automaton) fillRow(at uint32) {
	if at >= a.rows {
		return
	}
	s, row := a.states[at], a.table[at<<a.shift:][:1<<a.shift]
	copy(row, a.table[s.fallback<<a.shift:])
	for child := s.first; child < s.first+uint32(s.children); child++ {
		if row[a.edges[child]] = child; a.states[child].literal != none {
			row[a.edges[child]] |= reports
		}
	}
}

// step returns the state after one more byte.
func (a *automaton) step(at uint32, class uint8) uint32 {
	for at >= a.rows {
		s := &a.states[at]
		if s.edge == class && s.children > 0 {
			return s.first
		}
		if s.children > 1 {
			if i := bytes.IndexByte(a.edges[s.first:][:s.children], class); i >= 0 {
				return s.first + uint32(i)
			}
		}
		at = s.fallback
	}
	return a.table[at<<a.shift|uint32(class)] &^ reports
}

// find returns the literals in a text, each once, until s is used again.
func (a *automaton) find(text []byte, s *Scratch) []int32 {
	if !isASCII(text) {
		s.folded = appendFolded(s.folded[:0], text)
		text = s.folded
	}
	s.found, s.seen = s.found[:0], slices.Grow(s.seen[:0], len(a.shorter))[:len(a.shorter)]
	at := a.step(0, a.classes[textStart[0]])
	for len(text) > 0 {
		if at < a.rows {
			at, text = a.run(at, text)
		} else {
			at, text = a.step(at, a.classes[text[0]]), text[1:]
		}
		a.report(at, s)
	}
	a.report(a.step(at, a.classes[textEnd[0]]), s)
	for _, literal := range s.found {
		s.seen[literal] = false
	}
	return s.found
}

// run follows the table until a state has no row or has something to report, and returns it and the rest of the text.
func (a *automaton) run(at uint32, text []byte) (uint32, []byte) {
	table, shift, rows := a.table, a.shift%32, a.rows
	for i, b := range text {
		if at = table[at<<shift|uint32(a.classes[b])]; at >= rows {
			return at &^ reports, text[i+1:]
		}
	}
	return at, nil
}

// report stops at a literal that it has seen, as it then saw the shorter ones too. So a text of any length takes
// one step for each literal found.
func (a *automaton) report(at uint32, s *Scratch) {
	for literal := a.states[at].literal; literal != none && !s.seen[literal]; literal = a.shorter[literal] {
		s.seen[literal], s.found = true, append(s.found, literal)
	}
}
