package stem

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
)

// A diskAccess is the way that tuples with certain sources probe a DISK window.
type diskAccess struct {
	sources       lineage.Sources
	stored, given []*expr.Program // the sides of each equality

	index  *diskIndex // nil to read every row in sight
	prefix []int      // the equalities on its first expressions
	bounds []bound    // on the next
}

// access returns the way to probe. That is through the declared index which serves the most links,
// or, if none serves an equality that there is, through one that is made for the purpose.
func (p *DiskProbe) access(sources lineage.Sources) *diskAccess {
	for _, a := range p.accesses {
		if a.sources == sources {
			return a
		}
	}
	d, a := p.Reader.disk, &diskAccess{sources: sources}
	var equal, ranges []Link
	var key []*plan.Expr
	for _, l := range p.Links {
		switch {
		case !sources.Covers(lineage.Sources(l.Given.Items())):
		case l.Op == plan.Equal:
			equal, key = append(equal, l), append(key, l.Stored)
			a.stored, a.given = append(a.stored, expr.Compile(l.Stored)), append(a.given, expr.Compile(l.Given))
		case l.Stored.Type <= column.String:
			ranges = append(ranges, l)
		}
	}
	d.declare()
	for _, x := range d.indexes {
		if x.isDeclared {
			a.consider(x, equal, ranges)
		}
	}
	if len(ranges) > 0 {
		key = append(key, tightest(ranges)[0].Stored)
	}
	if len(a.prefix) == 0 && len(equal) > 0 || a.index == nil && len(key) > 0 {
		a.bounds = nil
		a.consider(d.index(key), equal, ranges)
	}
	if a.index != nil {
		a.index.users++
		p.Reader.indexes = append(p.Reader.indexes, a.index)
	}
	p.accesses = append(p.accesses, a)
	return a
}

// consider takes an index if it serves more equalities than the one so far, or as many and more bounds.
func (a *diskAccess) consider(x *diskIndex, equal, ranges []Link) {
	var prefix []int
	var bounds []bound
	for _, name := range x.names {
		if i := slices.IndexFunc(equal, func(l Link) bool { return nameOf(l.Stored) == name }); i >= 0 {
			prefix = append(prefix, i)
			continue
		}
		for _, l := range ranges {
			if nameOf(l.Stored) == name {
				bounds = append(bounds, boundOf(l))
			}
		}
		break
	}
	if len(prefix) > len(a.prefix) || len(prefix) == len(a.prefix) && len(bounds) > len(a.bounds) {
		a.index, a.prefix, a.bounds = x, prefix, bounds
	}
}
