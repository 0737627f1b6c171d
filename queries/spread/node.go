package spread

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// A visit is a node as a reader with some pins sees it.
type visit struct {
	node *plan.Node
	pins string
}

// mostVisits bounds the work on a plan whose nodes are read under many different pins. Past it, pins are ignored.
const mostVisits = 4096

// node returns the branches of a node's output. The caller may not change them.
func (a *analysis) node(n *plan.Node, pinned pins) []branch {
	if n.Alert != nil || n.Throttle != nil || n.Once || len(a.known) > mostVisits {
		pinned = nil
	}
	var key []byte
	if slices.ContainsFunc(pinned, func(value *plan.Expr) bool { return value != nil }) {
		for _, value := range pinned {
			key = value.AppendKey(key)
		}
	}
	branches, known := a.known[visit{n, string(key)}]
	if known {
		return branches
	}
	if branches = a.finish(n, a.operator(n, pinned)); len(branches) > mostCases {
		branches = fewest(branches)
	}
	if a.known == nil {
		a.known = map[visit][]branch{}
	}
	a.known[visit{n, string(key)}] = branches
	return branches
}

func (a *analysis) inputs(n *plan.Node, pinned pins) (branches []branch) {
	for _, b := range n.Inputs {
		branches = append(branches, a.block(b, pinned)...)
	}
	return branches
}

func (a *analysis) operator(n *plan.Node, pinned pins) []branch {
	width, keys := len(n.Columns), firstColumns(n.Keys)
	// carried returns the branches of the last columns that the blocks select, which come first in the output.
	carried := func(branches []branch, count int) (picked []branch) {
		for _, b := range branches {
			picked = append(picked, b.pick(firstColumns(len(b.values))[len(b.values)-count:], width))
		}
		return picked
	}
	switch n.Operator {
	case plan.Boundaries: // it skips only those at which the query that it drives has nothing to give
		return []branch{{}}
	case plan.Ticks:
		return a.together(a.inputs(n, nil), nil, unticked)
	case plan.Group:
		return a.group(n, a.inputs(n, pinned[:min(len(pinned), n.Keys)]))
	case plan.Top:
		return carried(a.together(a.inputs(n, nil), keys, ranked), width)
	case plan.Previous:
		return carried(a.together(a.inputs(n, nil), keys, unordered), width-1)
	case plan.Preceding:
		count := width - len(n.Aggregates)
		return carried(a.preceding(n, append(make(pins, len(n.Inputs[1].Select)-count), pinned[:min(len(pinned), count)]...)), count)
	}
	branches := a.inputs(n, pinned)
	for i := range branches {
		branches[i] = branches[i].pick(firstColumns(width), width) // less the period of an alert or a throttle
	}
	// A row that leaves cancels an equal one that enters at the same instant.
	if (n.Operator == plan.IStream || n.Operator == plan.DStream) && !onlyGrows(n) && !a.changesApart(n) {
		return a.together(branches, firstColumns(width), unnetted)
	}
	return branches
}

// finish applies a query's alert, throttle and once.
func (a *analysis) finish(n *plan.Node, branches []branch) []branch {
	if n.Alert != nil {
		branches = a.together(branches, n.Alert.By, unalerted)
	}
	if n.Throttle != nil {
		branches = a.together(branches, n.Throttle.By, unthrottled)
	}
	if n.Once {
		branches = a.together(branches, nil, repeated)
	}
	return branches
}

// preceding returns the branches of the driving rows, each of which must lie with the rows of the window that share its keys.
func (a *analysis) preceding(n *plan.Node, pinned pins) []branch {
	window, driving := a.block(n.Inputs[0], nil), a.block(n.Inputs[1], pinned)
	if _, placed := divide(window, (*branch).everywhere); len(placed) > 0 && len(driving) > 0 {
		if all := a.together(slices.Concat(placed, driving), firstColumns(n.Keys), unpreceded); len(all) == 1 {
			return all
		}
	}
	return driving
}

// group returns up to two branches: the groups that have a row from a clean branch, which are clean, and the others.
// In those, some counts are known, so that the test of an INTERSECT or an EXCEPT can be seen to drop them.
func (a *analysis) group(n *plan.Node, rows []branch) (groups []branch) {
	keys, width := firstColumns(n.Keys), len(n.Columns)
	if len(rows) == 0 {
		if n.Always {
			return []branch{{values: unknown(width)}}
		}
		return nil
	}
	keyed := make([]branch, len(rows))
	for i := range rows {
		keyed[i] = rows[i].pick(keys, n.Keys)
	}
	all, ok := gather(keyed, keys)
	if !ok {
		a.refuse(refusalAmong(keyed, keys, func(from *origin) *Refusal { return a.ungrouped(from, n) }))
	}
	isClean := func(b *branch) bool { return b.clean }
	if clean, _ := divide(keyed, isClean); len(clean) > 0 {
		both := merge(clean)
		groups = append(groups, both.pick(keys, width))
	}
	_, others := divide(rows, isClean)
	if len(others) == 0 && !n.Always {
		return groups
	}
	rest := all.pick(keys, width)
	rest.clean = false
	for i, f := range n.Aggregates {
		switch {
		case f.Function != plan.Count || f.Arg == plan.NoArgument:
		case !slices.ContainsFunc(others, func(b branch) bool { return !isNull(b.values[f.Arg]) }):
			rest.values[n.Keys+i] = zero
		case !n.Always && !slices.ContainsFunc(others, func(b branch) bool { return b.values[f.Arg].Op != plan.Const || isNull(b.values[f.Arg]) }):
			rest.counts = append(rest.counts, n.Keys+i)
		}
	}
	return append(groups, rest)
}
