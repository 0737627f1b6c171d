package spread

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// item returns the branches of the rows that an item holds.
func (a *analysis) item(it *plan.Item, pinned pins) (branches []branch) {
	w := &it.Window
	competes := w.Rows != nil || w.Reach != nil // a row pushes others out
	if w.Slide != nil && w.Range == nil {
		a.slides = append(a.slides, w.Slide)
	}
	switch source := it.Source.(type) {
	case *plan.Stream:
		branches = a.declared(source, source.Name)
	case *plan.Table:
		branches = a.declared(source, source.Name)
	case *plan.Node:
		for c := range pinned {
			if source.Name != "" || competes && !slices.Contains(w.Partition, c) {
				pinned[c] = nil
			}
		}
		branches = slices.Clone(a.node(source, pinned))
	}
	for i, b := range branches {
		if !b.everywhere() && b.from.mark == 0 && it.Mark != 0 {
			marked := *b.from
			marked.mark, branches[i].from = it.Mark, &marked
		}
	}
	if competes {
		return a.together(branches, w.Partition, func(from *origin) *Refusal { return crowded(from, w, it.Mark) })
	}
	return branches
}

// declared returns the branches of a stream or a table.
func (a *analysis) declared(source plan.Source, name string) []branch {
	layout, width := a.layout(source), len(source.Types())
	if layout.Answer != nil {
		return layout.Answer.outcome(layout.View, width, source.IsStream())
	}
	b := branch{values: unknown(width)}
	if stream, ok := source.(*plan.Stream); ok && (layout.Whole || len(layout.Key) > 0) {
		b.from, b.clean, b.sites = &origin{name: name}, true, make([]site, 1)
		for _, c := range layout.Key {
			b.from.key, b.sites[0].parts = append(b.from.key, stream.Columns[c].Name), append(b.sites[0].parts, b.values[c])
		}
	}
	return []branch{b}
}

// outcome returns the branches of what a completed view leaves: all that a relation held, strays too, or the results
// that were stored of a stream, with one more column.
func (a *Answer) outcome(view string, width int, isStored bool) (branches []branch) {
	rows := a.rows
	if isStored && a.alone {
		all, _ := gather(rows, nil)
		if all.clean = true; len(a.key) == 0 {
			all.from, all.sites = &origin{name: view, isView: true}, make([]site, 1)
		}
		rows = []branch{all}
	}
	for _, b := range rows {
		branches = append(branches, b.pick(firstColumns(len(b.values)), width))
	}
	return branches
}

// together is for an operator in which rows affect those that equal them in some columns, and that passes rows on.
func (a *analysis) together(branches []branch, columns []int, refusal func(*origin) *Refusal) []branch {
	if len(branches) == 0 {
		return nil
	}
	all, ok := gather(branches, columns)
	if !ok {
		a.refuse(refusalAmong(branches, columns, refusal))
	}
	if slices.ContainsFunc(branches, func(b branch) bool { return b.everywhere() != all.everywhere() }) {
		return []branch{all}
	}
	return branches
}

// refusalAmong blames the first branch that is at fault by itself, or else two that do not go together.
func refusalAmong(branches []branch, columns []int, refusal func(*origin) *Refusal) *Refusal {
	_, placed := divide(branches, (*branch).everywhere)
	for _, b := range placed {
		if b.within(columns) == nil {
			return refusal(b.from)
		}
	}
	for _, b := range placed[1:] {
		if both := common(placed[0], b); both.within(columns) == nil && (len(b.from.key) == 0 || len(placed[0].from.key) == 0) {
			return unjoined(placed[0].from, b.from)
		}
	}
	return refusal(placed[0].from)
}
