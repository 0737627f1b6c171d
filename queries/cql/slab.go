package cql

// slabSize is enough for most queries, and bounds what an idle Parser holds.
const slabSize = 64

// A slab hands out nodes from memory that the next query reuses.
type slab[T any] struct{ used []T }

// add returns a pointer to a copy of node.
func (s *slab[T]) add(node T) *T { return &s.list(node, 1)[0] }

// list returns a slice of one element, with a capacity of room.
func (s *slab[T]) list(first T, room int) []T {
	if cap(s.used)-len(s.used) < room {
		s.used = make([]T, 0, slabSize)
	}
	at := len(s.used)
	s.used = s.used[:at+room]
	s.used[at] = first
	return s.used[at : at+1 : at+room]
}

func (s *slab[T]) reset() {
	clear(s.used)
	s.used = s.used[:0]
}

// slabs has a slab for each kind of node that nearly every query has.
type slabs struct {
	selects  slab[Select]
	items    slab[Item]
	chains   slab[Chain]
	binaries slab[Binary]
	betweens slab[Between]
	literals slab[Literal]
	refs     slab[Ref]
	names    slab[Name]
	terms    slab[Expr]
}

func (s *slabs) reset() {
	s.selects.reset()
	s.items.reset()
	s.chains.reset()
	s.binaries.reset()
	s.betweens.reset()
	s.literals.reset()
	s.refs.reset()
	s.names.reset()
	s.terms.reset()
}
