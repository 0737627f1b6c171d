package catalog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// keep takes out of the draft the stated definitions that leave their state alone, and notes what does change in them.
func (p *planner) keep() (problems Problems) {
	p.rules.Sources = slices.DeleteFunc(p.rules.Sources, func(def *rulefile.Source) bool {
		old := p.lookup(def.Name.Value).source
		if old != nil {
			p.keepSource(old, newSource(def))
		}
		return old != nil
	})
	p.rules.Windows = slices.DeleteFunc(p.rules.Windows, func(def *rulefile.Window) bool {
		old := p.lookup(def.Name.Value).window
		if old != nil {
			p.touches = append(p.touches, func() { old.Defined = def.Name.Position() })
		}
		return old != nil
	})
	p.rules.Queries = slices.DeleteFunc(p.rules.Queries, func(def *rulefile.Query) bool {
		old := p.lookup(def.Name.Value).query
		if old != nil {
			problems = append(problems, p.keepQuery(old, def)...)
		}
		return old != nil
	})
	return problems
}

// keepSource lets s stand for old, with the same rows. Requests in flight go on parsing by old.
func (p *planner) keepSource(old, s *Source) {
	if !bytes.Equal(old.JSON(), s.JSON()) {
		p.NoteUpdate(s.Name)
	}
	if stated := s.Stream; stated != nil {
		p.touches = append(p.touches, func() { old.Stream.Idle, old.Stream.Fed = stated.Idle, stated.Fed })
	}
	s.Stream, s.Table, s.FromFile, s.Serial = old.Stream, old.Table, old.FromFile, old.Serial
	p.Renewed = append(p.Renewed, s)
}

func (p *planner) keepQuery(q *Query, def *rulefile.Query) (problems Problems) {
	if q.Description != def.Description || q.From != def.From {
		p.NoteUpdate(q.Name)
	}
	if q.View != nil {
		p.keepView(q, def.View)
	}
	p.touches = append(p.touches, func() {
		q.From, q.Description, q.Defined, q.output = def.From, def.Description, def.Name.Position(), def.Output
	})
	problems = p.keepDelivery(q, def)
	if def.Params == nil && !q.HasParams || def.Params != nil && q.listed.is(def.Params) {
		return problems
	}
	next := &Query{HasParams: def.Params != nil}
	if next.HasParams {
		rows, unreadable := readParams(def.Params, p.rules)
		if problems = append(problems, unreadable...); rows != nil {
			var unfit Problems
			next.instances, unfit = bind(q.template, rows)
			next.Instances, problems = rows.cells.Len, append(problems, unfit...)
		}
		if !q.FromFile {
			next.list(def.Params)
		}
	}
	p.Successions = append(p.Successions, newSuccession(q, q, next))
	p.touches = append(p.touches, func() { q.HasParams, q.Instances, q.listed = next.HasParams, next.Instances, next.listed })
	return problems
}

// reindex lets the windows that stay take new indexes, since an index changes no result.
func (p *planner) reindex() error {
	named := map[*Window]bool{}
	for _, drop := range p.rules.Drops {
		if drop.Kind != "index" {
			continue
		}
		has := func(w *Window) bool {
			return slices.ContainsFunc(w.Indexes, func(i Index) bool { return strings.EqualFold(i.Name, drop.Name.Value) })
		}
		if i := slices.IndexFunc(p.base.Windows, has); i >= 0 {
			named[p.base.Windows[i]], p.unindex = true, append(p.unindex, fold(drop.Name.Value))
		} else if !drop.IfExists {
			return refusef(ErrUnknown, drop.Name.Position(), "there is no index named %q", drop.Name.Value)
		}
	}
	for _, def := range p.rules.Indexes {
		named[p.base.Window(def.Window.Value)] = true
	}
	if len(named)+len(p.rules.Windows) == 0 {
		return nil
	}
	for _, w := range p.base.Windows {
		stated := p.stated[fold(w.Name)]
		if p.hidden[fold(w.Name)] || !stated && !named[w] {
			continue
		}
		if w.FromFile && p.verb != Reload {
			return refuseFromFile(definition{window: w}, Position{})
		}
		next := &Window{Name: w.Name, Plan: &plan.Materialized{Stream: w.Plan.Stream}}
		p.reindexed[w] = next
		p.touches = append(p.touches, func() {
			same := func(a, b Index) bool {
				return a.Name == b.Name && a.Hash == b.Hash && slices.Equal(a.Columns, b.Columns)
			}
			if !slices.EqualFunc(w.Indexes, next.Indexes, same) {
				p.NoteUpdate(w.Name)
			}
			w.Indexes, w.Plan.Indexes = next.Indexes, next.Plan.Indexes
		})
		if !stated {
			p.restateIndexes(w, p.texts(definition{window: w}))
		}
	}
	return nil
}
