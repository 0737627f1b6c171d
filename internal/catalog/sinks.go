package catalog

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/connectors"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// Sink returns the sink with a name, ignoring case, or nil. Sinks have a namespace of their own.
func (c *Catalog) Sink(name string) *connectors.Sink { return findSink(c.Sinks, name) }

func findSink(sinks []*connectors.Sink, name string) *connectors.Sink {
	name = fold(name)
	if i := slices.IndexFunc(sinks, func(s *connectors.Sink) bool { return fold(s.Name) == name }); i >= 0 {
		return sinks[i]
	}
	return nil
}

// declareSinks adds the rules' sinks to those that the draft starts with.
func (d *draft) declareSinks() (problems Problems) {
	for _, def := range d.rules.Sinks {
		if other := findSink(d.sinks, def.Name.Value); other != nil {
			message := "duplicate name " + rulefile.Quote(def.Name.Value) + ": there is a sink of that name"
			if first := d.declaration(other); first != nil {
				message += fmt.Sprint(" at ", first.Name.Position())
			}
			problems = append(problems, def.Name.Problem(message, "the names of sinks ignore case"))
			continue
		}
		if file := def.Settings.File; file != nil && !def.Flawed {
			if i := slices.IndexFunc(d.sinks, func(s *connectors.Sink) bool { return s.File != nil && s.File.Path == file.Path }); i >= 0 {
				problems = append(problems, def.Name.Problem(
					fmt.Sprintf("the sinks %s and %s write to one file", rulefile.Quote(d.sinks[i].Name), rulefile.Quote(def.Name.Value)),
					"keep one of them: any number of queries may name it"))
			}
		}
		d.sinks = append(slices.Clip(d.sinks), def.Settings)
	}
	return problems
}

// declaration returns nil for a sink that is not among the draft's own rules.
func (d *draft) declaration(s *connectors.Sink) *rulefile.Sink {
	if i := slices.IndexFunc(d.rules.Sinks, func(def *rulefile.Sink) bool { return def.Settings == s }); i >= 0 {
		return d.rules.Sinks[i]
	}
	return nil
}

// sinkChanges reports whether the sink with a name is gone, or has other settings, after the draft.
func (d *draft) sinkChanges(name string) bool {
	old, next := d.base.Sink(name), findSink(d.sinks, name)
	return old != next && !reflect.DeepEqual(old, next)
}

// noteSinks adds the sinks to the summary, where a word before their names tells them from the other definitions.
func (p *planner) noteSinks() {
	const word = "sink "
	for _, s := range p.base.Sinks {
		if findSink(p.sinks, s.Name) == nil {
			p.Deleted = append(p.Deleted, word+s.Name)
		}
	}
	for _, s := range p.sinks {
		if p.base.Sink(s.Name) == nil {
			p.Created = append(p.Created, word+s.Name)
		} else if p.sinkChanges(s.Name) {
			p.NoteUpdate(word + s.Name)
		}
	}
}

// transferSettings writes or reads connectors' settings. As JSON, they can gain a key with no change of format.
func transferSettings(c *snap.Coder, settings any) {
	var text []byte
	var err error
	if !c.Reading() {
		text, err = json.Marshal(settings)
	}
	if snap.Numbers(c, &text); c.Reading() && c.Err() == nil {
		err = json.Unmarshal(text, settings)
	}
	if err != nil {
		c.Fail(err)
	}
}

// writeFeed returns a source's settings as a rule file has them.
func writeFeed(feed *connectors.Source) []byte {
	kinds := *feed
	kinds.Latest, kinds.SkipGaps, kinds.MergeWait = false, false, 0
	text, _ := json.Marshal(kinds) // it is plain data
	o := object(text[1 : len(text)-1])
	if feed.Latest {
		o.text("start", "latest")
	}
	if feed.SkipGaps {
		o.text("on_gap", "skip")
	}
	o.duration("merge_wait", int64(feed.MergeWait))
	return o.end()
}
