package compile

import (
	"slices"

	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/window"
)

// A birth is all that one registration took from the state of the moment: positions and clocks, where they had moved.
// Registering again with the same birth gives the same floors and lanes, and that is how a snapshot is restored.
// It is nil if nothing was taken, as for every plain filter.
type birth struct{ readings []reading }

type reading struct {
	id    int // of a source or a clock
	value int64
}

// position returns the position that a source's next row had.
func (b *birth) position(s *Source) int64 {
	for i := 0; b != nil && i < len(b.readings); i++ {
		if b.readings[i].id == s.id {
			return b.readings[i].value
		}
	}
	return 0
}

// conceive begins a registration. While a snapshot is being restored, it is a repetition of the one with birth b.
func (g *Graph) conceive(b *birth) {
	if g.readings = g.readings[:0]; b != nil {
		g.readings = append(g.readings, b.readings...)
	}
}

// bear ends a registration.
func (g *Graph) bear() *birth {
	if len(g.readings) == 0 {
		return nil
	}
	if g.lastBirth == nil || !slices.Equal(g.lastBirth.readings, g.readings) {
		g.lastBirth = &birth{slices.Clone(g.readings)}
	}
	return g.lastBirth
}

// position returns the position that a source's next row has for the registration in hand.
func (g *Graph) position(s *Source) int64 {
	position := s.SteM.Position()
	if g.Resumes != nil && s.Stream != nil {
		position -= int64(s.SteM.Count(*g.Resumes, window.Never))
	}
	return g.read(s.id, position, 0)
}

// instant returns the last instant that a clock has evaluated, for the registration in hand.
func (g *Graph) instant(c *Clock) int64 { return g.read(c.id, c.At, window.Dawn) }

// read needs no case for restoring, since every source and clock then has its initial value.
func (g *Graph) read(id int, value, initial int64) int64 {
	for _, r := range g.readings {
		if r.id == id {
			return r.value
		}
	}
	if value != initial {
		g.readings = append(g.readings, reading{id, value})
	}
	return value
}

// births codes each birth once, however many registrations share it.
type births struct {
	coder   *snap.Coder
	list    []*birth
	numbers map[*birth]int
}

func (all *births) transfer(b **birth) {
	c := all.coder
	if all.list == nil {
		all.list, all.numbers = []*birth{nil}, map[*birth]int{nil: 0}
	}
	n, known := all.numbers[*b]
	if !known {
		n = len(all.list)
	}
	if snap.Int(c, &n); n < 0 || n > len(all.list) {
		c.Fail(snap.ErrMalformed)
		return
	}
	if n == len(all.list) {
		if c.Reading() {
			*b = new(birth)
		}
		snap.List(c, &(*b).readings, func(r *reading) {
			snap.Int(c, &r.id)
			snap.Int(c, &r.value)
		})
		all.list, all.numbers[*b] = append(all.list, *b), n
	}
	*b = all.list[n]
}
