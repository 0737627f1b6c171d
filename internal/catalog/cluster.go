package catalog

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
	"github.com/eddyq/eddyq/queries/spread"
)

// CheckForCluster returns the error that a new cluster of so many partitions would give for an edit, as [Catalog.Plan] does.
func CheckForCluster(e Edit, partitions int) error {
	c := NewStored()
	c.share = partition.Share{Count: partitions}
	_, err := c.Plan(e)
	return err
}

// Enter makes c the catalog of one partition, which from then on refuses what the partitions cannot answer apart.
// The plans of its queries must not have been taken. After an error it is of no use. The zero Share changes nothing.
func (c *Catalog) Enter(share partition.Share) error {
	if c.share = share; !share.InCluster() {
		return nil
	}
	d := newDraft(c, &rulefile.Rules{})
	refused := func(def definition, r *spread.Refusal) error {
		kind, at := def.describe()
		return refusef(ErrConflict, at, "the %s %q is refused: %s; %s", kind, def.name(), r.Message, r.Hint)
	}
	for _, w := range c.Windows {
		if r := d.spreadWindow(w); r != nil {
			return refused(definition{window: w}, r)
		}
	}
	for _, q := range (&Addition{Queries: c.Queries}).InputsFirst() {
		if r := d.spreadQuery(q); r != nil {
			return refused(definition{query: q}, r)
		}
	}
	return nil
}

// isSplit reports whether rows lie on more than one partition.
func (c *Catalog) isSplit() bool { return c.share.Count > 1 }

// viewProgress are the columns of [ViewTable] that tell how far one partition has got.
var viewProgress = []int{3, 4, 5}

// layouts returns where the rows of some sources lie. It keeps nothing of the draft, as a template keeps it.
func (d *draft) layouts(sources ...plan.Source) func(plan.Source) spread.Layout {
	layouts := make([]spread.Layout, len(sources))
	for i, source := range sources {
		layouts[i] = d.layout(source)
	}
	return func(source plan.Source) spread.Layout { return layouts[slices.Index(sources, source)] }
}

func (d *draft) layout(source plan.Source) spread.Layout {
	if source == ViewSource.Plan() {
		return spread.Layout{Own: viewProgress}
	}
	var name string
	switch source := source.(type) {
	case *plan.Stream:
		name = source.Name
	case *plan.Table:
		name = source.Name
	}
	if view, ok := cutOutcomePrefix(name); ok {
		return spread.Layout{View: view, Answer: d.lookup(view).query.Outcome.answer}
	}
	s := d.lookup(name).source
	return spread.Layout{Key: s.PartitionBy, Whole: s.Stream != nil && !s.Broadcast && len(s.PartitionBy) == 0}
}

func (d *draft) spreadWindow(w *Window) *spread.Refusal {
	if w.Home = len(d.layout(w.Plan.Stream).Key) == 0; !d.base.isSplit() {
		return nil
	}
	return spread.CheckWindow(w.Plan, d.layouts(w.Plan.Stream))
}

// spreadQuery settles which partitions answer a query, unless they cannot.
func (d *draft) spreadQuery(q *Query) *spread.Refusal {
	q.Home = !slices.ContainsFunc(q.Sources, func(s plan.Source) bool { return len(d.layout(s).Key) > 0 }) &&
		!slices.ContainsFunc(q.Reads, func(input *Query) bool { return !input.Home })
	if !d.base.isSplit() {
		return nil
	}
	layouts := d.layouts(q.Sources...)
	answer, refusal := spread.Check(q.plan.Root, layouts)
	if refusal != nil {
		return refusal
	}
	if q.Outcome != nil {
		q.Outcome.answer = answer
	}
	if q.template == nil {
		answer.Confine(q.plan, d.base.share)
	} else if answer.IsConfined() {
		d.base.confine(q.template, layouts)
	}
	return nil
}

// confine keeps each instance of a template to the partition that answers for it. A template has a plan for each choice
// of ints and doubles as its parameters. They differ only in casts that leave a hash alone, so all pass if one does.
func (c *Catalog) confine(template *queries.Prepared, layouts func(plan.Source) spread.Layout) {
	share := c.share
	template.Amend(func(p *plan.Query) {
		if answer, _ := spread.Check(p.Root, layouts); answer != nil {
			answer.Confine(p, share)
		}
	})
}

// checkSpread returns the problem with a query that a cluster cannot answer. No other query can then read it.
func (s *scope) checkSpread(def *rulefile.Query, q *Query) Problems {
	if !s.base.share.InCluster() || s.worst != sound {
		return nil
	}
	refusal := s.spreadQuery(q)
	if refusal == nil {
		return nil
	}
	p := queries.Problem{Message: refusal.Message, Hint: refusal.Hint, Option: refusal.Option}
	if q.prepared, q.Outcome = nil, nil; p.Option == "" {
		// Only a plan with marks tells the place.
		notes := new(queries.Notes)
		noted, _ := queries.PrepareNoted(q.Name, append([]string{q.SQL}, q.More...), q.Options, s, s.limits(), notes)
		if _, marked := spread.Check(noted.Plan(nil).Root, s.layouts(q.Sources...)); marked != nil {
			note := notes.Of(marked.Mark)
			p.Text, p.Offset = note.Part, note.Offset
		}
	}
	return Problems{place(def, p)}
}

// checkFiles refuses the sources and sinks that are files, in a cluster.
func (d *draft) checkFiles() (problems Problems) {
	if !d.base.share.InCluster() {
		return nil
	}
	const reason = "a file lies on one node, and partitions move between nodes; "
	for _, def := range d.rules.Sources {
		if def.Feed != nil && def.Feed.File != nil {
			problems = append(problems, def.Name.Problem("in a cluster, "+rulefile.Quote(def.Name.Value)+" cannot have a file as its source",
				reason+"send its rows over HTTP, or through NATS, Kafka or MQTT"))
		}
	}
	for _, def := range d.rules.Sinks {
		if def.Settings.File != nil {
			problems = append(problems, def.Name.Problem("in a cluster, the sink "+rulefile.Quote(def.Name.Value)+" cannot be a file",
				reason+"use another kind of sink, or follow the results over HTTP"))
		}
	}
	return problems
}

// checkKeys refuses, in a cluster, a key that would differ with the partition that reads the message.
func (d *draft) checkKeys() (problems Problems) {
	for _, def := range d.rules.Sources {
		if d.base.share.Count < 2 || def.Feed == nil || def.Feed.MQTT == nil {
			continue
		}
		for _, i := range def.PartitionBy {
			c := def.Columns[i]
			if from := cmp.Or(c.From, c.Name.Value); from == "_offset" || from == "_timestamp" {
				problems = append(problems, c.Name.Problem("in a cluster, an MQTT source's "+from+" cannot be in partition_by",
					"each partition counts and times the messages for itself; use _topic, or a column of the payload"))
			}
		}
	}
	return problems
}

// moves reports whether a stream's rows would lie on other partitions under its next definition.
func (c *Catalog) moves(old, next *Source) bool {
	return c.isSplit() && old.Stream != nil && next.Stream != nil && (old.Broadcast != next.Broadcast ||
		!slices.EqualFunc(old.PartitionBy, next.PartitionBy, func(a, b int) bool {
			was, is := old.Stream.Columns[a], next.Stream.Columns[b]
			return fold(was.Name) == fold(is.Name) && was.Type == is.Type
		}))
}

// redistribute drops the history of each stream whose rows are to lie elsewhere. Views would be rewritten from nothing.
func (p *planner) redistribute() error {
	for _, def := range p.rules.Sources {
		name := fold(def.Name.Value)
		old := p.base.Source(name)
		if old == nil || p.dropped[name] || !p.base.moves(old, newSource(def)) {
			continue
		}
		p.Truncated = append(p.Truncated, old)
		for _, q := range p.base.InOrder() {
			if q.View == nil || q.View.Topic || p.force || p.dropped[fold(q.Name)] || !slices.Contains(q.Sources, old.Plan()) {
				continue
			}
			wayOut := "delete the view first, or add force=true"
			if p.verb == Reload {
				wayOut = "delete the view first, or give the new layout to a stream with another name"
			}
			return refusef(ErrConflict, def.Name.Position(), "in a cluster, a change to the partition_by or broadcast of %q "+
				"drops its history, which lies by the old one, and the view %q would lose its stored results: %s", old.Name, q.Name, wayOut)
		}
	}
	return nil
}
