package catalog

import (
	"slices"

	"github.com/eddyq/eddyq/queries/cql"
)

// An Action is what ALTER VIEW asks for.
type Action = cql.Action

// The actions.
const (
	Pause   = cql.PauseView
	Resume  = cql.ResumeView
	Rebuild = cql.RebuildView
)

// An Alter is an action on a view that is there once the change is made.
type Alter struct {
	Action Action
	View   string
	Force  bool
	At     Position
}

// AlterView returns the statement for an action on a view.
func AlterView(name string, action Action) []byte {
	return []byte("ALTER VIEW " + cql.Quote(name) + map[Action]string{Pause: " PAUSE", Resume: " RESUME", Rebuild: " REBUILD"}[action] + ";\n")
}

// States reports whether the edit itself defines a name, rather than only what that reads.
func (ch *Change) States(name string) bool { return ch.stated[fold(name)] }

// alter notes the edit's actions on views. To rebuild a view is to replace it with itself, so its readers start again too.
func (p *planner) alter() error {
	for _, a := range p.rules.Alters {
		name, at := fold(a.Name.Value), position(a.Name)
		def := p.base.names[name]
		if p.dropped[name] {
			def = definition{}
		}
		switch kind, _ := def.describe(); {
		case kind == "view":
			if a.Action == Rebuild {
				p.hide(def)
			}
		case kind != "":
			return refusef(ErrUnknown, at, "%q is a %s, not a view", def.name(), kind)
		case !p.statesView(name):
			return refusef(ErrUnknown, at, "there is no view named %q", a.Name.Value)
		}
		p.Alters = append(p.Alters, Alter{a.Action, a.Name.Value, a.Force, at})
	}
	return nil
}

// rebuildViewsOf hides the views that read a stream, directly or not.
func (p *planner) rebuildViewsOf(s *Source) {
	for _, q := range p.base.InOrder() {
		if q.View != nil && slices.Contains(q.Sources, s.Plan()) {
			p.hide(definition{query: q})
		}
	}
}

func (p *planner) statesView(name string) bool {
	for _, def := range p.rules.Queries {
		if def.View != nil && fold(def.Name.Value) == name {
			return true
		}
	}
	return false
}

// keepView changes the settings that leave a view's results alone.
func (p *planner) keepView(q *Query, next *View) {
	if v := q.View; v.Retain != next.Retain || v.AutoRestart != next.AutoRestart {
		p.NoteUpdate(q.Name)
		p.touches = append(p.touches, func() { v.Retain, v.AutoRestart = next.Retain, next.AutoRestart })
	}
}
