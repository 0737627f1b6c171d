package spread

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// A branch is what is known of some of the rows of a stream or a relation, which is the bag union of its branches.
// Each partition has exactly the right rows among those whose place it is.
//
// Its expressions are values: either constants and parameters, or a column of item 0. Columns that are equal have
// the same value, so after WHERE a = b AND c = 5 the values of (a, b, c) are (a, a, 5).
type branch struct {
	values []*plan.Expr // by column
	sites  []site       // each of which tells a row's place; all agree
	from   *origin      // nil if the rows are on every partition
	clean  bool         // no partition has strays
	counts []int        // the columns that are counts above 0
}

// A site is a way to tell a row's place. Two rows have the same place if they have equal parts under one scheme.
type site struct {
	scheme scheme
	parts  []*plan.Expr
}

// A scheme is a function from some values to a place. The zero scheme is the hash of a key, and of no values it is home.
// Any other takes the Position of a row in a source, and gives the place of that row, or else the hash of some of its columns.
type scheme struct {
	source plan.Source
	hashed string // the key of the expressions that are hashed
}

// An origin is the source that gave rows their places, for a refusal to name.
type origin struct {
	name   string
	key    []string // its partition_by
	isView bool
	mark   plan.Mark
}

func (b *branch) everywhere() bool { return b.from == nil }

func columnAt(index int) *plan.Expr { return &plan.Expr{Op: plan.Column, Index: index} }

// unknown returns the values of columns of which nothing is known.
func unknown(width int) []*plan.Expr {
	values := make([]*plan.Expr, width)
	for c := range values {
		values[c] = columnAt(c)
	}
	return values
}

func firstColumns(count int) []int {
	columns := make([]int, count)
	for c := range columns {
		columns[c] = c
	}
	return columns
}

// restate returns a site with other parts, if there is one for each.
func (s site) restate(other func(i int, part *plan.Expr) *plan.Expr) (site, bool) {
	parts := make([]*plan.Expr, len(s.parts))
	for i, part := range s.parts {
		if parts[i] = other(i, part); parts[i] == nil {
			return site{}, false
		}
	}
	return site{s.scheme, parts}, true
}

func (s site) isLike(other site) bool {
	return s.scheme == other.scheme && len(s.parts) == len(other.parts)
}

func addSite(sites []site, s site) []site {
	if slices.ContainsFunc(sites, func(other site) bool {
		return s.isLike(other) && slices.EqualFunc(s.parts, other.parts, (*plan.Expr).Equals)
	}) {
		return sites
	}
	return append(sites, s)
}

// within returns a site that is made of some columns and of constants, or nil. It prefers a hash, which joins can match.
func (b *branch) within(columns []int) (found *site) {
	for _, s := range b.sites {
		s, ok := s.restate(func(_ int, part *plan.Expr) *plan.Expr {
			if part.IsFixed() {
				return part
			}
			if i := slices.IndexFunc(columns, func(c int) bool { return b.values[c].Equals(part) }); i >= 0 {
				return columnAt(columns[i])
			}
			return nil
		})
		if ok && s.scheme == (scheme{}) {
			return &s
		} else if ok && found == nil && len(columns) > 0 {
			found = &s
		}
	}
	return found
}

// pick returns the branch of some of b's columns, followed by more of which nothing is known.
func (b *branch) pick(columns []int, width int) branch {
	moved := func(_ int, value *plan.Expr) *plan.Expr {
		if value.IsFixed() {
			return value
		}
		if i := slices.IndexFunc(columns, func(c int) bool { return b.values[c].Equals(value) }); i >= 0 {
			return columnAt(i)
		}
		return nil
	}
	picked := branch{values: unknown(width), from: b.from, clean: b.clean}
	for i, c := range columns {
		picked.values[i] = moved(0, b.values[c])
	}
	for _, s := range b.sites {
		if s, ok := s.restate(moved); ok {
			picked.sites = addSite(picked.sites, s)
		}
	}
	return picked
}

// common returns what holds of the rows of two branches alike.
func common(a, b branch) branch {
	shared := func(x, y *plan.Expr) *plan.Expr {
		if x.IsFixed() && x.Equals(y) {
			return x
		}
		for c := range a.values {
			if a.values[c].Equals(x) && b.values[c].Equals(y) {
				return columnAt(c)
			}
		}
		return nil
	}
	both := branch{values: make([]*plan.Expr, len(a.values)), from: a.from, clean: a.clean && b.clean}
	for c := range both.values {
		both.values[c] = shared(a.values[c], b.values[c])
	}
	for _, s := range a.sites {
		for _, other := range b.sites {
			if !s.isLike(other) {
				continue
			}
			if s, ok := s.restate(func(i int, part *plan.Expr) *plan.Expr { return shared(part, other.parts[i]) }); ok {
				both.sites = addSite(both.sites, s)
			}
		}
	}
	return both
}

// merge returns one branch for several, of which either all or none are everywhere.
func merge(branches []branch) branch {
	all := branches[0]
	for _, b := range branches[1:] {
		all = common(all, b)
	}
	return all
}

// divide returns the branches that pass a test, and the others.
func divide(branches []branch, test func(*branch) bool) (passed, others []branch) {
	for _, b := range branches {
		if test(&b) {
			passed = append(passed, b)
		} else {
			others = append(others, b)
		}
	}
	return passed, others
}

// gather returns one branch for several, and whether rows that are equal in some columns have the same place.
func gather(branches []branch, columns []int) (branch, bool) {
	copied, placed := divide(branches, (*branch).everywhere)
	if len(placed) == 0 {
		return merge(copied), true
	}
	all := merge(placed)
	s := all.within(columns)
	if s == nil || len(copied) == 0 {
		return all, s != nil
	}
	// A row that is everywhere can be given any place, but only one, and its copies are then strays.
	all = branch{values: common(all, merge(copied)).values, from: all.from}
	only, _ := s.restate(func(_ int, part *plan.Expr) *plan.Expr {
		if part.IsFixed() {
			return part
		}
		return all.values[part.Index]
	})
	all.sites = []site{only}
	return all, true
}
