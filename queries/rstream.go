package queries

import "github.com/eddyq/eddyq/queries/plan"

// rstream plans RSTREAM as a lookup: at each instant when a source has news, one tick is run against the
// whole relation.
//
// A relation changes only when its items do, so it cannot depend on now(). What uses now() moves up to the
// lookup, where the instant is the tick's. In
//
//	SELECT RSTREAM(sym, now() - ts) FROM trades [ROWS 9] WHERE size > 5 AND ts < now() - 1m
//
// the relation is SELECT sym, ts … WHERE size > 5, and the lookup does the rest.
func rstream(block *plan.Block, sources []plan.Source) *plan.Node {
	relation := &plan.Block{Items: block.Items}
	passed := make(map[string]int)
	passUp := func(e *plan.Expr) *plan.Expr {
		key := string(e.AppendKey(nil))
		index, there := passed[key]
		if !there {
			index = len(relation.Select)
			passed[key], relation.Select = index, append(relation.Select, e)
		}
		return plan.NewColumn(1, index, e.Type)
	}
	lift := func(e *plan.Expr) *plan.Expr {
		return e.Rewrite(func(part *plan.Expr) *plan.Expr {
			if part.Op != plan.Column {
				return nil
			}
			return passUp(part)
		})
	}

	lookup := &plan.Block{Driven: true}
	for _, e := range block.Select {
		if e.Has(plan.Now) {
			lookup.Select = append(lookup.Select, lift(e))
		} else {
			lookup.Select = append(lookup.Select, passUp(e))
		}
	}
	var timed, untimed []*plan.Expr
	for _, term := range block.Where.Conjuncts(nil) {
		if term.Has(plan.Now) {
			timed = append(timed, lift(term))
		} else {
			untimed = append(untimed, term)
		}
	}
	lookup.Where, relation.Where = plan.Conjoin(timed), plan.Conjoin(untimed)
	lookup.Items = []plan.Item{{Source: ticks(sources)}, {Source: newNode(plan.Changes, relation)}}
	return newNode(plan.Rows, lookup)
}

// ticks returns the instants at which a stream gets a row, or a relation has a net change.
func ticks(sources []plan.Source) *plan.Node {
	var inputs []*plan.Block
	watch := func(stream plan.Source) {
		inputs = append(inputs, &plan.Block{Driven: true, Items: []plan.Item{{Source: stream}}})
	}
	for _, source := range sources {
		if source.IsStream() {
			watch(source)
			continue
		}
		watch(newNode(plan.IStream, selectAll(source)))
		watch(newNode(plan.DStream, selectAll(source)))
	}
	return newNode(plan.Ticks, inputs...)
}

func selectAll(source plan.Source) *plan.Block {
	block := &plan.Block{Items: []plan.Item{{Source: source}}}
	for i, t := range source.Types() {
		block.Select = append(block.Select, plan.NewColumn(0, i, t))
	}
	return block
}
