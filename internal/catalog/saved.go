package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// Save writes the definitions as text, with what the text does not tell. It leaves out templates' instances.
func (c *Catalog) Save(to *snap.Coder) {
	var edits []Edit
	for def := range c.inOrder {
		if s := def.source; s != nil && (s.File != "" || s.Feed != nil) { // no edit can name either
			bare := *s
			bare.File, bare.Feed, def.source = "", nil, &bare
		}
		entry := def.entry()
		edits = append(edits, entry.Edits()...)
	}
	snap.List(to, &edits, func(e *Edit) { e.Transfer(to) })
	transferSettings(to, &c.Sinks)
	c.transferRest(to)
}

// Restore returns the catalog that was saved. It reads no file, and its queries' plans are yet to be taken.
func Restore(from *snap.Coder) (*Catalog, error) {
	var edits []Edit
	if snap.List(from, &edits, func(e *Edit) { e.Transfer(from) }); from.Err() != nil {
		return nil, from.Err()
	}
	// The limits may have been lowered since a definition passed them.
	c, most := NewStored(), math.MaxInt/2
	c.Limits.QueryText, c.Limits.QueryDepth, c.Limits.InList, c.Limits.RuleFileSize = most, most, most, most
	if transferSettings(from, &c.Sinks); from.Err() != nil {
		return nil, from.Err()
	}
	all := &rulefile.Rules{Limits: c.Limits}
	for _, e := range edits {
		rules, problems := c.read(e)
		if problems.HasErrors() {
			return nil, fmt.Errorf("the definition %s is not valid: %w", cmp.Or(e.Name, string(e.Text)), problems)
		}
		all.Sources, all.Windows = append(all.Sources, rules.Sources...), append(all.Windows, rules.Windows...)
		all.Indexes, all.Queries = append(all.Indexes, rules.Indexes...), append(all.Queries, rules.Queries...)
	}
	if added, problems := c.add(all, nil); added == nil {
		return nil, fmt.Errorf("a definition is not valid: %w", problems)
	}
	c.transferRest(from)
	return c, from.Err()
}

// inOrder yields the sources, the windows and the queries, each in the order of their definition.
func (c *Catalog) inOrder(yield func(definition) bool) {
	(&Catalog{Sources: c.Sources, Windows: c.Windows, Queries: c.InOrder()}).all()(yield)
}

func (c *Catalog) transferRest(s *snap.Coder) {
	l := &c.Limits
	snap.Ints(s, &l.QueryText, &l.QueryDepth, &l.InList, &l.RowSize, &l.JSONDepth, &l.RequestSize, &l.RuleFileSize,
		&l.InstantResults, &l.AdvanceResults, &l.WaitingRows, &l.Memory)
	snap.Ints(s, &l.TimeAhead, &l.ViewHistory)
	snap.Int(s, &c.serial)
	for def := range c.inOrder {
		switch s.Bool(def.fromFile()); {
		case def.source != nil:
			transferPosition(s, &def.source.Defined)
			s.String(&def.source.File)
			if transferSettings(s, &def.source.Feed); s.Reading() && def.source.Stream != nil {
				def.source.Stream.Fed = def.source.Feed != nil
			}
			snap.Int(s, &def.source.Serial)
		case def.window != nil:
			transferPosition(s, &def.window.Defined)
		default:
			def.query.transferRest(s)
		}
	}
	if !s.Reading() {
		for _, q := range c.InOrder() {
			snap.Int(s, &q.index)
		}
		return
	}
	// Removals have shuffled the queries, and what a reload does follows their order.
	for _, q := range c.InOrder() {
		if snap.Int(s, &q.index); q.index < 0 || q.index >= len(c.Queries) {
			s.Fail(snap.ErrMalformed)
			return
		}
		c.Queries[q.index] = q
	}
}

func (q *Query) transferRest(s *snap.Coder) {
	transferPosition(s, &q.Defined)
	s.Bool(&q.HasParams)
	snap.Int(s, &q.Instances)
	snap.Int(s, &q.serial)
	isListed := q.listed != nil
	if s.Bool(&isListed); !isListed {
		return
	}
	if s.Reading() {
		q.listed = &listing{ids: map[string]bool{}}
	}
	s.Array(q.listed.digest[:])
	ids := slices.Sorted(maps.Keys(q.listed.ids))
	if snap.List(s, &ids, s.String); s.Reading() {
		for _, id := range ids {
			q.listed.ids[id] = true
		}
	}
}

func transferPosition(s *snap.Coder, p *Position) {
	s.String(&p.File)
	snap.Ints(s, &p.Line, &p.Column)
}

// RestoredPlan returns the plan that has not been taken yet, or else for a template the one for parameters of some types.
func (q *Query) RestoredPlan(params []column.Type) *plan.Query {
	if q.template != nil {
		return q.template.Plan(params)
	}
	return q.plan
}
