package multi

import (
	"net/netip"
	"sort"
)

// networks finds all of its networks that hold an address.
//
// Two networks are apart, or one holds the other. So those that hold an address also hold the last network that begins
// at or before it, and one binary search leads to a chain of them.
type networks struct {
	list  []netip.Prefix
	wider []int32 // for each network, the narrowest other one that holds it, or none
}

// newNetworks takes networks that are masked, distinct, and in order of address and then of length.
func newNetworks(list []netip.Prefix) *networks {
	n := &networks{list: list, wider: make([]int32, len(list))}
	for i, network := range list {
		n.wider[i] = n.narrowest(int32(i-1), network.Addr())
	}
	return n
}

// narrowest returns the first network that holds an address, going outward from one.
func (n *networks) narrowest(from int32, address netip.Addr) int32 {
	for from != none && !n.list[from].Contains(address) {
		from = n.wider[from]
	}
	return from
}

// find returns the networks that hold an address, until s is used again.
func (n *networks) find(address netip.Addr, s *Scratch) []int32 {
	after := sort.Search(len(n.list), func(i int) bool { return address.Less(n.list[i].Addr()) })
	s.found = s.found[:0]
	for at := n.narrowest(int32(after-1), address); at != none; at = n.wider[at] {
		s.found = append(s.found, at)
	}
	return s.found
}
