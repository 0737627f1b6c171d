package catalog

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/rulefile"
)

// compare hides each definition in force that the edit states differently, or refuses if it may not.
func (p *planner) compare() (err error) {
	for _, def := range p.rules.Sources {
		s := newSource(def)
		err = cmp.Or(err, p.meet(def.Name, s.Kind(), false, func(old definition) bool {
			return !def.Flawed && sameRows(old.source, s) && !p.base.moves(old.source, s)
		}))
	}
	for _, def := range p.rules.Windows {
		err = cmp.Or(err, p.meet(def.Name, "window", false, func(old definition) bool { return sameWindow(old.window, def) }))
	}
	p.rules.Queries = slices.DeleteFunc(p.rules.Queries, func(def *rulefile.Query) bool {
		return p.verb == Script && def.View != nil && def.View.IfNotExists && p.base.Kind(def.Name.Value) == "view" &&
			!p.hidden[fold(def.Name.Value)]
	})
	for _, def := range p.rules.Queries {
		q := newQuery(def)
		same := func(old definition) bool { return !def.Flawed && sameResults(old.query, q) }
		old := p.lookup(q.Name)
		mayReplace := def.View != nil && def.View.OrReplace || def.View == nil && old.query != nil && same(old)
		err = cmp.Or(err, p.meet(def.Name, q.Kind(), mayReplace, same))
	}
	return err
}

// meet holds one stated definition against the one in force. In a script it needs leave to replace that.
func (p *planner) meet(name rulefile.Text, kind string, mayReplace bool, same func(definition) bool) error {
	folded := fold(name.Value)
	old, twice := p.lookup(folded), p.stated[folded]
	p.stated[folded] = true
	oldKind, _ := old.describe()
	switch {
	case oldKind == "":
	case p.verb == Reload && !*old.fromFile():
		return refusef(ErrConflict, name.Position(), "%s: the %s %q was defined over HTTP: delete it first, or use another name",
			name.Position(), oldKind, old.name())
	case p.verb != Reload && *old.fromFile():
		return refuseFromFile(old, name.Position())
	case p.verb != Reload && oldKind != kind:
		return refusef(ErrConflict, name.Position(), "%q is a %s already: %s", old.name(), oldKind, oneNamespace)
	case p.verb == Script && !mayReplace:
		return refusef(ErrConflict, name.Position(), "the %s %q exists already: put DROP %s before this, or replace it with PUT",
			kind, old.name(), strings.ToUpper(kind))
	case twice || oldKind != kind || old.name() != name.Value || !same(old):
		p.hide(old)
	}
	return nil
}

// sameRows reports whether two sources are the same to the engine, however their rows are parsed.
func sameRows(a, b *Source) bool {
	if a.Table != nil {
		return reflect.DeepEqual(a.Table, b.Table)
	}
	stream := *b.Stream
	stream.Idle, stream.Fed = a.Stream.Idle, a.Stream.Fed // they change in place
	return reflect.DeepEqual(*a.Stream, stream)
}

func sameWindow(w *Window, def *rulefile.Window) bool {
	return strings.EqualFold(w.Plan.Stream.Name, def.Stream.Value) && sameText(w.Window, def.Window.Value) && w.Plan.OnDisk == def.OnDisk
}

// sameResults reports whether two queries are the same but for their descriptions and instances.
func sameResults(old, q *Query) bool {
	return sameText(old.SQL, q.SQL) && slices.EqualFunc(old.More, q.More, sameText) && reflect.DeepEqual(old.Options, q.Options) &&
		settings(old.View) == settings(q.View) && (old.IsTemplate() || !q.HasParams) && sameOutput(old.output, q.output)
}

func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// settings returns those of a view's settings that its results depend on. The others change in place.
func settings(v *View) (s View) {
	if v != nil {
		s.Live, s.Topic = v.Live, v.Topic
	}
	return s
}

// sameOutput reports whether a query that fitted one declaration of its columns is sure to fit the next.
func sameOutput(old, next *rulefile.Output) bool {
	return next == nil || next.Columns == nil || old != nil && slices.EqualFunc(old.Columns, next.Columns, func(a, b rulefile.Column) bool {
		return a.Name.Value == b.Name.Value && a.Type == b.Type
	})
}
