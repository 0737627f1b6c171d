package lineage

import "github.com/bits-and-blooms/bitset"

// A Mask is a set of modules: a batch's done bits, or a completion mask. The zero Mask is empty.
type Mask struct{ bits bitset.BitSet }

// Set adds a module.
func (m *Mask) Set(module int) { m.bits.Set(uint(module)) }

// Clear removes a module.
func (m *Mask) Clear(module int) { m.bits.Clear(uint(module)) }

// Reset removes every module.
func (m *Mask) Reset() { m.bits.ClearAll() }

// Has reports whether a module is in m.
func (m *Mask) Has(module int) bool { return m.bits.Test(uint(module)) }

// Add adds the modules of other.
func (m *Mask) Add(other *Mask) { m.bits.InPlaceUnion(&other.bits) }

// Completes reports whether the done bits m meet a completion mask: done & mask == mask.
func (m *Mask) Completes(mask *Mask) bool { return m.bits.IsSuperSet(&mask.bits) }

// Completion holds the completion masks of a run of pages: the modules that a tuple must visit before it
// can go to the queries of each.
type Completion struct {
	all   Mask
	masks []Mask
	pages []int32 // the mask of each page
}

// AddPage gives the next page its completion mask, which it copies.
func (c *Completion) AddPage(mask *Mask) {
	c.all.Add(mask)
	// Neighbouring pages mostly hold one shape, so comparing with the last finds nearly all the sharing.
	if last := len(c.masks) - 1; last < 0 || !c.masks[last].Completes(mask) || !mask.Completes(&c.masks[last]) {
		c.masks = append(c.masks, Mask{*mask.bits.Clone()})
	}
	c.pages = append(c.pages, int32(len(c.masks)-1))
}

// All returns the union of the masks.
func (c *Completion) All() *Mask { return &c.all }

// A Union is the memory for [Completion.Of].
type Union struct{ mask, seen Mask }

// Of returns the union of the masks of the pages in a batch's lineage, which it may build in scratch.
func (c *Completion) Of(live []Entry, scratch *Union) *Mask {
	if len(c.masks) == 1 {
		return &c.all
	}
	scratch.mask.Reset()
	scratch.seen.Reset()
	for _, e := range live {
		if i := int(c.pages[e.Page]); !scratch.seen.Has(i) {
			scratch.seen.Set(i)
			if scratch.mask.Add(&c.masks[i]); scratch.mask.Completes(&c.all) {
				break
			}
		}
	}
	return &scratch.mask
}
