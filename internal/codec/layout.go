package codec

import (
	"bytes"
	"encoding/binary"
)

// A layout predicts the text between the values of a JSON record, so that keys are compared instead of parsed.
//
// Call that text glue. The record {"ts":1,"at":{"x":2}} is the glue `{"ts":`, a value, the glue `,"at":{"x":`,
// a value, and the glue `}}` with its newline. A layout is a state machine over glue. A state is named by the keys
// that lead to the last value, and its steps are the pieces of glue that have been seen to follow there.
//
// Every step comes from a record that the general path found good. A state's name fixes which objects are open, and
// that is all that the meaning of the next glue depends on. So any path from the start to a last step, with a valid
// value after each other step, is a valid record, even one whose keys were never seen in that order. Optional keys
// thus cost a step each, and not a layout for each combination.
type layout struct {
	start  *step
	states map[string]*step // the first step of each
	steps  int
	glue   int  // bytes
	full   bool // whether a step has been turned away
}

// These bound the memory of a layout, and the time that it can waste on input that has none.
const (
	maxSteps   = 4096
	maxGlue    = 1 << 20
	maxChoices = 32 // steps in one state
	maxLessons = 32 // records learned from in one chunk
)

// A step is a piece of glue and what to do with the value after it.
type step struct {
	head, mask [2]uint64 // the first 16 bytes of glue
	glue       []byte    // nil in a state that has no step yet
	next       *step     // the state after the value; nil if the glue ends the record
	other      *step     // to try if the glue does not match
	slot       *slot     // nil if the value is skipped
	kernel     kernel
	branch     bool // whether an object here must be entered, which only another step can do
	counts     int  // 1 if every record must fill the slot, if only with NULL
	depth      int  // how deep the value may be nested
}

// state returns the first step of a state. If the state is new, that is a step that matches nothing.
func (l *layout) state(trail []byte) *step {
	first := l.states[string(trail)]
	if first == nil {
		first = &step{head: [2]uint64{1}}
		l.states[string(trail)] = first
	}
	return first
}

// learn adds the steps of the good record at i, which ends the text and which w has just walked.
func (l *layout) learn(b *builder, w *walker, text []byte, i int) {
	if l.start == nil {
		l.states = map[string]*step{}
		l.start = l.state(nil)
	}
	state, trail := l.start, 0
	for _, leaf := range w.leaves {
		if l.full {
			return
		}
		s := step{glue: text[i:leaf.from], next: l.state(w.trails[trail:leaf.trailEnd]), branch: leaf.branch, depth: leaf.depth}
		if leaf.field >= 0 {
			s.slot = &b.slots[leaf.field]
			if s.kernel = s.slot.kernel; s.slot.counts() {
				s.counts = 1
			}
		}
		l.add(state, s)
		state, trail, i = s.next, leaf.trailEnd, leaf.to
	}
	l.add(state, step{glue: text[i:]})
}

// counts reports whether a record that lacks the field needs anything done about it.
func (f *field) counts() bool { return f.isColumn() || f.required }

// add puts a step in a state, unless it is there. It goes last, but before any whose glue begins its own and would hide it.
func (l *layout) add(state *step, s step) {
	at, choices := state, 1
	for ; at.other != nil && !bytes.HasPrefix(s.glue, at.glue); at = at.other {
		choices++
	}
	if bytes.Equal(s.glue, at.glue) {
		return
	}
	if l.full = l.full || choices >= maxChoices || l.steps >= maxSteps || l.glue+len(s.glue) > maxGlue; l.full {
		return
	}
	l.steps, l.glue = l.steps+1, l.glue+len(s.glue)

	added := new(step)
	*added = s
	added.setGlue(s.glue)
	switch {
	case at.glue == nil:
		*at = *added
	case bytes.HasPrefix(s.glue, at.glue): // other steps point at the first of a state, so it cannot move
		*at, *added = *added, *at
		at.other = added
	default:
		at.other = added
	}
}

func (s *step) setGlue(glue []byte) {
	var head, mask [16]byte
	for i := range copy(head[:], glue) {
		mask[i] = 0xff
	}
	s.glue = bytes.Clone(glue)
	for i := range s.head {
		s.head[i], s.mask[i] = binary.LittleEndian.Uint64(head[8*i:]), binary.LittleEndian.Uint64(mask[8*i:])
	}
}
