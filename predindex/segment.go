package predindex

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/lineage"
)

// A batch passes every grouped filter that any of its pages needs, so shapes share an anchor only while
// their filters are few. The limit is lower where there are no keys, since all slots are then candidates.
const (
	maxFilters        = 32
	maxFiltersUnkeyed = 8
)

// A segment is one tier, filed for the tuples that begin at one item.
type segment struct {
	tier    *tier
	filings []filing // by part
	files   []*file  // the largest first
}

// A file is the slots under one anchor, in pages.
type file struct {
	flow  *eddy.Flow
	slots []Slot
	gone  []atomic.Uint64 // its anchor's
	toll  float64         // nanoseconds for each tuple, however few the slots
}

// An anchorKey identifies the shapes that can share an anchor.
type anchorKey struct {
	keys  [maxKeys]int32
	needs lineage.Sources
}

func (l *layout) anchorKey(s *shape, f *filing) anchorKey {
	key := anchorKey{needs: f.needs | lineage.Only(l.start)}
	for k, test := range f.keys {
		key.keys[k] = s.tests[test].tester.about().id
	}
	return key
}

// A draft gathers the parts for one file.
type draft struct {
	parts   []draftPart
	filters []role
	size    int
	fetched uint64
}

type draftPart struct {
	part
	filing  *filing
	filters []int // by test: its place in the draft's filters, or none for a key
}

func (l *layout) newSegment(t *tier) *segment {
	s := &segment{tier: t, filings: make([]filing, len(t.parts))}
	var drafts []*draft
	open := map[anchorKey]*draft{}
	for i, p := range t.parts {
		s.filings[i] = l.file(p.shape, p.size(), l.selectivity(p))
		f := &s.filings[i]
		key := l.anchorKey(p.shape, f)
		if d := open[key]; d == nil || !d.add(p, f) {
			d = new(draft)
			d.add(p, f)
			open[key], drafts = d, append(drafts, d)
		}
	}
	slices.SortStableFunc(drafts, func(a, b *draft) int { return b.size - a.size })
	scales := looseScales(t, s.filings)
	for _, d := range drafts {
		s.files = append(s.files, l.newFile(d, scales))
	}
	return s
}

// add takes a part in, unless the draft has others and would get too many filters.
func (d *draft) add(p part, f *filing) bool {
	had, places := len(d.filters), make([]int, len(p.shape.tests))
	for i, t := range p.shape.tests {
		if places[i] = none; slices.Contains(f.keys, i) {
			continue
		}
		if places[i] = slices.Index(d.filters, t.role); places[i] < 0 {
			places[i], d.filters = len(d.filters), append(d.filters, t.role)
		}
	}
	limit := maxFilters
	if len(f.keys) == 0 {
		limit = maxFiltersUnkeyed
	}
	if len(d.parts) > 0 && len(d.filters) > limit && (len(d.filters) > had || had > maxFilters) {
		d.filters = d.filters[:had]
		return false
	}
	d.parts, d.size = append(d.parts, draftPart{p, f, places}), d.size+p.size()
	return true
}

// newFile lays a draft out in pages, and opens its flow.
func (l *layout) newFile(d *draft, scales map[*attribute]scale) *file {
	x := l.index
	a := &anchor{needs: d.parts[0].filing.needs, space: x.space, gone: make([]atomic.Uint64, 1+d.size/lineage.PageSize)}
	order := newArrangement(d, a, scales).arrange()
	a.label = l.anchorLabel(a)
	for _, p := range d.parts {
		p.filing.label = a.label
	}

	spec := eddy.FlowSpec{Modules: []eddy.Module{a}, Completion: new(lineage.Completion), Slots: d.size}
	outers := make([]*eddy.Outer, len(x.config.Items))
	for i, item := range x.config.Items {
		if item.Outer {
			outers[i] = &eddy.Outer{Item: i, Probe: item.Probe}
			spec.Modules = append(spec.Modules, outers[i])
		} else if i != l.start {
			spec.Modules = append(spec.Modules, item.Probe)
		}
	}
	spec.Joins = len(spec.Modules) - 1
	filters, doneBits := make([]groupedFilter, len(d.filters)), make([]int, len(d.filters))
	for i, r := range d.filters {
		if filters[i].tester = r.tester; r.pads != 0 {
			outers[r.pads].Filters = append(outers[r.pads].Filters, &filters[i])
		} else {
			doneBits[i], spec.Modules = len(spec.Modules), append(spec.Modules, &filters[i])
		}
	}
	f := &file{slots: d.paginate(order, filters, doneBits, &spec), gone: a.gone, toll: anchorCost}
	if _, readsText := a.finder.(*formulaFinder); readsText {
		f.toll += sieveToll
	}
	spec.Source, spec.Owners = x.config.Items[l.start].Label, owners{x, f.slots}
	f.flow = x.config.Eddy.Open(spec)
	return f
}

// paginate returns the slots in their order, and gives the filters their bounds and the pages their completion masks.
func (d *draft) paginate(order []place, filters []groupedFilter, doneBits []int, spec *eddy.FlowSpec) []Slot {
	counts := make([]int, len(filters))
	for _, p := range d.parts {
		spec.Predicates += p.size() * (len(p.filters) + spec.Joins)
		for _, filter := range p.filters {
			if filter != none {
				counts[filter] += p.size()
			}
		}
	}
	for i := range filters {
		filters[i].strips.bounds = make([]bound, 0, counts[i])
	}
	slots := make([]Slot, len(order))
	for slot, at := range order {
		if slot%lineage.PageSize == 0 {
			d.fetch(order[slot:min(slot+lineage.PageSize, len(order))], slots[slot:])
		}
		p := &d.parts[at.Part]
		for test, filter := range p.filters {
			if filter != none {
				filters[filter].strips.add(slot, p.shape.bound(int(at.Index), test))
			}
		}
	}
	var mask lineage.Mask
	for page := range (len(order) + lineage.PageSize - 1) / lineage.PageSize {
		mask.Reset()
		for module := range 1 + spec.Joins {
			mask.Set(module)
		}
		for i := range filters {
			if filters[i].strips.cover(page + 1); filters[i].strips.masks[page] != 0 {
				mask.Set(doneBits[i])
			}
		}
		spec.Completion.AddPage(&mask)
	}
	return slots
}

// fetch copies some slots, and reads both ends of their bounds, in a loop whose misses of the cache overlap.
func (d *draft) fetch(places []place, slots []Slot) {
	var sum uint64
	for i, at := range places {
		s := d.parts[at.Part].shape
		if slots[i] = s.slots[at.Index]; len(s.tests) > 0 {
			sum += s.bound(int(at.Index), 0).low + s.bound(int(at.Index), len(s.tests)-1).width
		}
	}
	d.fetched = sum
}

// anchorLabel names an anchor after its keys, or else after its ranges.
func (l *layout) anchorLabel(a *anchor) string {
	if a.matcher != nil {
		return a.matcher.label
	}
	attributes := slices.Clone(a.equal)
	for _, f := range a.fixed {
		attributes = append(attributes, f.attribute)
	}
	if len(attributes) == 0 {
		attributes = a.ranges
	}
	var labels []string
	for _, attribute := range attributes {
		labels = append(labels, attribute.label)
	}
	if len(labels) == 0 {
		return l.index.config.Items[l.start].Label
	}
	slices.Sort(labels)
	return strings.Join(slices.Compact(labels), "+")
}
