package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/rulefile"
)

// A planner works out what an edit changes.
//
// It holds each definition against the one in force, and hides from the draft those that differ or are dropped,
// along with all that read them. The draft then checks only what is new or hidden: the edit's own text where it
// has any, and otherwise the old definition restated. So the work follows the size of the change.
type planner struct {
	*draft
	*Change
	verb     Verb
	force    bool
	going    []definition    // the hidden ones
	restated map[string]bool // by the name of the file in their problems
	unindex  []string        // the dropped indexes
}

// Plan checks an edit against c, and changes nothing. The error is a [Problems] for mistakes in the edit itself,
// and otherwise a [*Refusal].
func (c *Catalog) Plan(e Edit) (*Change, error) {
	rules, problems := c.read(e)
	if rules == nil {
		return nil, problems
	}
	d := newDraft(c, rules)
	d.hidden, d.reindexed = map[string]bool{}, map[*Window]*Window{}
	p := &planner{
		draft: d, Change: &Change{Added: d.added, checked: d, dropped: map[string]bool{}, stated: map[string]bool{}},
		verb: e.Verb, force: e.Force, restated: map[string]bool{},
	}
	for _, step := range []func() error{p.drop, p.compare, p.truncate, p.alter, p.spread, p.redistribute, p.reindex} {
		if err := step(); err != nil {
			return nil, cmp.Or(problems.Err(), err)
		}
	}
	if e.Verb == Reload {
		d.sinks = nil // only the rule file has any
	}
	found := slices.Concat(d.checkFiles(), d.checkKeys(), d.declareSinks(), p.keep(), p.checkBystanders())
	p.restate()
	if err := p.judge(problems, append(found, p.checkAll()...)); err != nil {
		return nil, err
	}
	p.conclude()
	return p.Change, nil
}

func (p *planner) hide(def definition) {
	if name := fold(def.name()); !p.hidden[name] {
		p.hidden[name], p.going = true, append(p.going, def)
	}
}

// drop hides what the edit drops by name.
func (p *planner) drop() error {
	for _, drop := range p.rules.Drops {
		if drop.Kind == "index" {
			continue
		}
		def, at := p.lookup(drop.Name.Value), position(drop.Name)
		switch kind, _ := def.describe(); {
		case kind == "" && drop.IfExists:
		case kind == "":
			return refusef(ErrUnknown, at, "there is no %s named %q", drop.Kind, drop.Name.Value)
		case kind != drop.Kind:
			return refusef(ErrUnknown, at, "%q is a %s, not a %s", def.name(), kind, drop.Kind)
		case *def.fromFile():
			return refuseFromFile(def, at)
		default:
			p.dropped[fold(def.name())] = true
			p.hide(def)
		}
	}
	return nil
}

// truncate finds the streams whose history the edit drops. One that it creates has none.
func (p *planner) truncate() error {
	for _, name := range p.rules.Truncates {
		def := p.base.names[fold(name.Value)]
		switch kind, _ := def.describe(); {
		case kind == "stream":
			p.Truncated = append(p.Truncated, def.source)
			p.NoteUpdate(def.name())
			p.rebuildViewsOf(def.source)
		case p.stated[fold(name.Value)]:
		case kind == "":
			return refusef(ErrUnknown, position(name), "there is no stream named %q", name.Value)
		default:
			return refusef(ErrUnknown, position(name), "%q is a %s, and only a stream has a history to truncate", def.name(), kind)
		}
	}
	return nil
}

// spread hides what a reloaded file has left out, and then whatever reads a hidden definition.
func (p *planner) spread() error {
	if p.verb == Reload {
		for def := range p.base.all() {
			if name := fold(def.name()); *def.fromFile() && !p.stated[name] {
				p.dropped[name] = true
				p.hide(def)
			}
		}
	}
	for i := 0; i < len(p.going); i++ { //nolint:intrange // the list grows meanwhile
		def := p.going[i]
		readers := p.base.readersOf(def.name())
		for _, reader := range readers {
			p.hide(reader)
		}
		if !p.dropped[fold(def.name())] {
			continue
		}
		readers = slices.DeleteFunc(readers, func(r definition) bool { return p.dropped[fold(r.name())] || p.stated[fold(r.name())] })
		if err := inUse(def, readers); err != nil {
			return err
		}
	}
	return nil
}

// judge sorts the problems of the edit's text from those that it causes in other definitions.
func (p *planner) judge(read, found Problems) error {
	var own, broken Problems
	for _, problem := range found {
		switch {
		case !p.restated[problem.File]:
			own = append(own, problem)
		case !problem.Warning:
			broken = append(broken, problem)
		}
	}
	if p.Warnings = slices.Concat(read, own).Sorted(); p.Warnings.HasErrors() {
		return p.Warnings
	}
	if len(broken) > 0 {
		first := broken.Sorted()[0]
		return refusef(ErrConflict, Position{}, "this would break %s: %s; replace or delete it first", first.File, first.Message)
	}
	return nil
}

// conclude lists what goes, and marks what comes with its origin.
func (p *planner) conclude() {
	for name, def := range p.names {
		if *def.fromFile() = p.verb == Reload && p.stated[name]; !p.stated[name] && def.query != nil {
			old := p.base.Query(name)
			def.query.FromFile, def.query.Defined = old.FromFile, old.Defined
		}
	}
	for _, def := range p.rules.Queries {
		if p.verb != Reload && def.Params != nil {
			p.lookup(def.Name.Value).query.list(def.Params)
		}
	}
	for _, def := range p.going {
		name := fold(def.name())
		switch next := p.names[name]; {
		case def.source != nil:
			p.Gone.Sources = append(p.Gone.Sources, def.source)
		case def.window != nil:
			p.Gone.Windows = append(p.Gone.Windows, def.window)
		case next.query != nil && next.query.Name == def.query.Name && next.query.Kind() == def.query.Kind() && !p.dropped[name]:
			p.succeed(def.query, next.query)
			fallthrough
		default:
			p.Gone.Queries = append(p.Gone.Queries, def.query)
		}
		if p.names[name] == (definition{}) {
			p.Deleted = append(p.Deleted, def.name())
		} else {
			p.Replaced = append(p.Replaced, def.name())
		}
	}
	for name, def := range p.names {
		if !p.hidden[name] {
			p.Created = append(p.Created, def.name())
		}
	}
	p.noteSinks()
	slices.SortFunc(p.Created, strings.Compare)
	p.Warnings = append(p.Warnings, idleWarnings(p.Added.Queries, func(name string) *Source { return p.lookup(name).source })...)
}

// succeed notes that one query takes the place of another.
func (p *planner) succeed(old, next *Query) {
	p.Successions = append(p.Successions, newSuccession(old, next, next))
	if !p.stated[fold(old.Name)] {
		next.HasParams, next.Instances, next.listed = old.HasParams, old.Instances, old.listed
	}
}

// texts returns the maker of Texts for a definition that is restated.
func (p *planner) texts(def definition) func(string) rulefile.Text {
	kind, _ := def.describe()
	file := "the " + kind + " " + rulefile.Quote(def.name())
	p.restated[file] = true
	return rulefile.Unwritten(file)
}
