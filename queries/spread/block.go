package spread

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// mostCases bounds the cases of a block and the branches of a node. Past it they are merged, which can only refuse more.
const mostCases = 64

// pins are the constants or parameters that a reader's conditions fix columns to, by column; nil where there is none.
// Rows with other values need not be right. They carry a condition down to where the planner, which applies parameters
// late so that instances share more, did not put it.
type pins []*plan.Expr

func (p pins) at(column int) *plan.Expr {
	if column < len(p) {
		return p[column]
	}
	return nil
}

// A tuple is one case of the rows that a block joins: a branch of each item, or no match for an outer one.
// Its expressions are the block's.
type tuple struct {
	terms   []*plan.Expr // what is known of it
	counts  []*plan.Expr // the columns that are counts above 0
	padded  uint16       // a bit for each item that has no match
	members []member     // the rows in it that are not everywhere
	absent  []absence
}

type member struct {
	sites []site
	from  *origin
	clean bool
}

// An absence is the lack of a match among rows that are not everywhere. Only the place where the matches would lie
// can tell. Any one of the sites gives that place, from the earlier items.
type absence struct {
	sites []possibleSite
	from  *origin
}

type possibleSite struct {
	scheme scheme
	parts  [][]*plan.Expr // for each part, expressions that would equal it
}

// block returns the branches of what a block selects.
func (a *analysis) block(b *plan.Block, pinned pins) (branches []branch) {
	where := b.Where.Conjuncts(nil)
	for c, e := range b.Select {
		if value := pinned.at(c); value != nil {
			where = append(where, same(e, value))
		}
	}
	if slices.ContainsFunc(where, isNever) {
		return nil
	}
	a.checkOwn(b)
	tuples, required := []tuple{{}}, equalitiesOf(where)
	for i := range b.Items {
		if it := &b.Items[i]; !it.Outer {
			tuples = join(tuples, b, i, a.item(it, pinsOf(b, i, required)))
		}
	}
	for i := range b.Items {
		if it := &b.Items[i]; it.Outer {
			// A condition on this item or a later one decides nothing about which rows match.
			earlier := slices.DeleteFunc(slices.Clone(where), func(term *plan.Expr) bool { return term.Items()>>i != 0 })
			tuples = joinOuter(tuples, b, i, a.item(it, pinsOf(b, i, equalitiesOf(earlier, it.On.Conjuncts(nil)))))
		}
	}
	for _, t := range tuples {
		if !t.fails(where) {
			branches = append(branches, a.project(&t, b, where))
		}
	}
	return branches
}

func pinsOf(b *plan.Block, item int, eq equalities) pins {
	if _, isNode := b.Items[item].Source.(*plan.Node); !isNode {
		return nil
	}
	types := b.Items[item].Source.Types()
	pinned := make(pins, len(types))
	for c, t := range types {
		pinned[c] = eq.fixed(plan.NewColumn(item, c, t))
	}
	return pinned
}

func join(tuples []tuple, b *plan.Block, item int, branches []branch) (joined []tuple) {
	if len(tuples)*len(branches) > mostCases {
		branches = fewest(branches)
	}
	for _, t := range tuples {
		for i := range branches {
			joined = append(joined, t.with(b, item, &branches[i]))
		}
	}
	return joined
}

// fewest merges branches into one, or into two if only some are everywhere.
func fewest(branches []branch) (merged []branch) {
	copied, placed := divide(branches, (*branch).everywhere)
	for _, like := range [][]branch{copied, placed} {
		if len(like) > 0 {
			merged = append(merged, merge(like))
		}
	}
	return merged
}

func joinOuter(tuples []tuple, b *plan.Block, item int, branches []branch) (joined []tuple) {
	on := b.Items[item].On.Conjuncts(nil)
	apart := len(tuples)*(1+len(branches)) <= mostCases // or else one case stands for the rows with a match and without
	for _, t := range tuples {
		unmatched := t
		for i := range branches {
			matched := t.with(b, item, &branches[i])
			if matched.terms = append(matched.terms, on...); matched.fails(on) {
				continue
			}
			if !branches[i].everywhere() {
				unmatched.absent = append(slices.Clip(unmatched.absent), matched.absence(item))
			}
			if apart {
				joined = append(joined, matched)
			}
		}
		if apart {
			unmatched.padded |= 1 << item
		}
		joined = append(joined, unmatched)
	}
	return joined
}

// with returns t joined to a row of an item.
func (t tuple) with(b *plan.Block, item int, row *branch) tuple {
	source := b.Items[item].Source
	types := source.Types()
	inBlock := func(_ int, value *plan.Expr) *plan.Expr {
		if value.IsFixed() {
			return value
		}
		return plan.NewColumn(item, value.Index, types[value.Index])
	}
	t.terms, t.counts = slices.Clip(t.terms), slices.Clip(t.counts)
	for c, value := range row.values {
		if value.IsFixed() || value.Index != c {
			t.terms = append(t.terms, same(plan.NewColumn(item, c, types[c]), inBlock(0, value)))
		}
	}
	for _, c := range row.counts {
		t.counts = append(t.counts, plan.NewColumn(item, c, types[c]))
	}
	if row.everywhere() {
		return t
	}
	m := member{[]site{{scheme{source: source}, []*plan.Expr{positionOf(item)}}}, row.from, row.clean}
	for _, s := range row.sites {
		s, _ = s.restate(inBlock)
		m.sites = append(m.sites, s)
	}
	t.members = append(slices.Clip(t.members), m)
	return t
}

func positionOf(item int) *plan.Expr {
	return &plan.Expr{Op: plan.Position, Type: column.Int, Item: item}
}

// absence returns where the matches lie, for a tuple whose last member is one from an outer item.
func (t *tuple) absence(item int) absence {
	eq, match := equalitiesOf(t.terms), t.members[len(t.members)-1]
	lack := absence{from: match.from}
	for _, s := range match.sites {
		possible := possibleSite{scheme: s.scheme}
		for _, part := range s.parts {
			possible.parts = append(possible.parts,
				slices.DeleteFunc(slices.Clone(eq.of(part).members), func(e *plan.Expr) bool { return e.Items()&(1<<item) != 0 }))
		}
		if !slices.ContainsFunc(possible.parts, func(equals []*plan.Expr) bool { return len(equals) == 0 }) {
			lack.sites = append(lack.sites, possible)
		}
	}
	return lack
}

// known returns the value of a column that is sure to be NULL or 0 in t, or else nil.
func (t *tuple) known(leaf *plan.Expr) *plan.Expr {
	if leaf.Op != plan.Column && leaf.Op != plan.Position {
		return nil
	}
	if leaf.Items()&t.padded != 0 {
		return nullLike(leaf)
	}
	for _, term := range t.terms {
		if term.Op != plan.Same || !term.Args[0].Equals(leaf) {
			continue
		}
		if value := term.Args[1]; isNull(value) {
			return nullLike(leaf)
		} else if value.Equals(zero) && leaf.Type == column.Int {
			return zero
		}
	}
	return nil
}

var zero = plan.NewConst(column.IntValue(0))

// fails reports whether no row of t meets some conditions.
func (t *tuple) fails(terms []*plan.Expr) bool {
	return slices.ContainsFunc(terms, func(term *plan.Expr) bool {
		return isNever(simplify(term, t.known)) ||
			term.Op == plan.Equal && term.Args[1].Equals(zero) && slices.ContainsFunc(t.counts, term.Args[0].Equals)
	})
}

// checkOwn refuses a block that reads a column on which the partitions do not agree.
func (a *analysis) checkOwn(b *plan.Block) {
	for i, it := range b.Items {
		table, isTable := it.Source.(*plan.Table)
		if !isTable {
			continue
		}
		own := a.layout(table).Own
		check := func(e *plan.Expr) *plan.Expr {
			if e.Op == plan.Column && e.Item == i && slices.Contains(own, e.Index) {
				a.refuse(uneven(table, e.Index, it.Mark))
			}
			return nil
		}
		read := b.Where.Conjuncts(slices.Clone(b.Select))
		for _, other := range b.Items {
			read = other.On.Conjuncts(read)
		}
		for _, e := range read {
			e.Rewrite(check)
		}
	}
}
