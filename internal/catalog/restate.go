package catalog

import (
	"slices"

	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// restate puts into the draft the definitions that the edit does not mention, but whose inputs it changes.
func (p *planner) restate() {
	for _, def := range p.going {
		if name := fold(def.name()); p.stated[name] || p.dropped[name] {
			continue
		}
		text := p.texts(def)
		if w := def.window; w != nil {
			p.rules.Windows = append(p.rules.Windows, &rulefile.Window{Name: text(w.Name), Stream: text(w.Plan.Stream.Name), Window: text(w.Window), OnDisk: w.Plan.OnDisk})
			p.restateIndexes(w, text)
			continue
		}
		q := def.query
		p.rules.Queries = append(p.rules.Queries, &rulefile.Query{
			Name: text(q.Name), SQL: text(q.SQL), More: texts(q.More, text), Description: q.Description, View: q.View, Output: q.output,
			Alert: restateHold(q.Options.Alert, text), Throttle: restateHold(q.Options.Throttle, text), Once: q.Options.Once, From: q.From,
			To: texts(q.To, text), Labels: restateLabels(q.Labels, text),
		})
	}
}

// restateIndexes puts a window's indexes first, so that a new one with the same name is the one to blame.
func (p *planner) restateIndexes(w *Window, text func(string) rulefile.Text) {
	var kept []*rulefile.Index
	for _, index := range w.Indexes {
		if slices.Contains(p.unindex, fold(index.Name)) {
			continue
		}
		def := &rulefile.Index{Name: text(index.Name), Window: text(w.Name), Hash: index.Hash}
		for _, c := range index.Columns {
			def.Columns = append(def.Columns, text(w.Plan.Stream.Columns[c].Name))
		}
		kept = append(kept, def)
	}
	p.rules.Indexes = append(kept, p.rules.Indexes...)
}

func restateHold(h *queries.Hold, text func(string) rulefile.Text) *rulefile.Hold {
	if h == nil {
		return nil
	}
	def := &rulefile.Hold{Place: text("").Place, By: texts(h.By, text), Period: text(h.Period)}
	if h.HasBy {
		def.ByKey = text("by")
	}
	return def
}

func texts(values []string, text func(string) rulefile.Text) (texts []rulefile.Text) {
	for _, value := range values {
		texts = append(texts, text(value))
	}
	return texts
}
