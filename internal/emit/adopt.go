package emit

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// translate interns the keys that another table has for some owners, as those of their counterparts here.
// It returns their numbers there and here, and those that are new here.
func (k *Keys) translate(from *Keys, counterpart func(Owner) (Owner, bool)) (theirs, ours, fresh []int32) {
	b := Buffer{Rows: &column.Batch{Len: from.Limit()}}
	for i, c := range k.columns {
		b.Rows.Columns = Extend(b.Rows.Columns, c+1)
		b.Rows.Columns[c] = from.Values()[i]
	}
	for id := range int32(from.Limit()) {
		if !from.Has(id) {
			continue
		}
		if owner, has := counterpart(from.Owner(id)); has {
			query, instance := owner.Split()
			theirs, b.List = append(theirs, id), append(b.List, Result{Query: query, Instance: instance, Row: id})
		}
	}
	if len(theirs) == 0 {
		return nil, nil, nil
	}
	ours, fresh = k.Intern(&b)
	return theirs, ours, slices.Clone(fresh)
}

// Adopt makes the keys that another alert has too as old as they are there.
func (a *Alert) Adopt(from *Alert, counterpart func(Owner) (Owner, bool)) {
	theirs, ours, fresh := a.keys.translate(from.keys, counterpart)
	a.states = Extend(a.states, a.keys.Limit())
	for i, id := range ours {
		s, model := &a.states[id], from.states[theirs[i]]
		if s.phase == absent {
			continue
		}
		if s.phase == firing {
			a.fired.Free(s.fired)
		}
		if s.phase, s.since, s.deadline = model.phase, model.since, model.deadline; s.phase == firing {
			s.fired = a.fired.Add(from.fired.Columns, int(model.fired))
		} else {
			a.deadlines.Push(s.deadline, id)
		}
	}
	for _, id := range fresh {
		a.keys.Delete(id)
	}
}

// Adopt makes keys as quiet as they are in another throttle.
func (t *Throttle) Adopt(from *Throttle, counterpart func(Owner) (Owner, bool)) {
	theirs, ours, _ := t.keys.translate(from.keys, counterpart)
	t.quiet = Extend(t.quiet, t.keys.Limit())
	for i, id := range ours {
		t.quiet[id] = from.quiet[theirs[i]]
	}
}
