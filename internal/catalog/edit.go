package catalog

import (
	"fmt"

	"github.com/eddyq/eddyq/queries/rulefile"
)

// An Edit is a wish to change a catalog. It is plain data, and what it does depends only on the catalog that it meets.
type Edit struct {
	Verb  Verb
	Kind  string             // for Put and Delete: stream, table, window, query or view
	Name  string             // likewise
	Text  []byte             // for Put, the entry of a rule file as YAML or JSON; for Script, the statements
	Files *rulefile.Snapshot // for Reload
	Force bool               // whether it may rewrite views that then lose stored results
}

// A Verb says what an edit means by a name that is taken, and by one that it leaves out.
type Verb uint8

// The verbs.
const (
	Put      Verb = iota + 1 // creates one definition, or replaces it
	Delete                   // removes one
	Script                   // runs statements, which replace a definition only if they say so
	Reload                   // puts a rule file in the place of all that it defined before
	Restart                  // runs the ALTER VIEW statements that auto_restart calls for
	Truncate                 // drops the history of the stream with the name
)

// ReadReload returns the edit that reloads a rule file, with all the files that it names. The error is a [Problems].
func ReadReload(path string) (Edit, error) {
	files, rules, problems := rulefile.Capture(path, rulefile.DefaultLimits())
	if problems.HasErrors() {
		_, problems = FromRules(rules, problems) // to tell the errors in its SQL too
		return Edit{}, problems
	}
	return Edit{Verb: Reload, Files: files}, nil
}

// ReloadText returns the edit that reloads a rule file in memory, which can name no other file.
func ReloadText(name, text string) Edit {
	return Edit{Verb: Reload, Files: &Snapshot{Path: name, Texts: map[string][]byte{name: []byte(text)}}}
}

// read returns the rules that an edit states, which are nil if they are of no further use.
func (c *Catalog) read(e Edit) (*rulefile.Rules, Problems) {
	switch e.Verb {
	case Put:
		if def := c.names[fold(e.Name)]; def != (definition{}) {
			e.Name = def.name() // names ignore case, so another spelling is no change
		}
		return rulefile.ParseEntry(e.Kind, e.Name, e.Text, c.Limits)
	case Delete:
		return &rulefile.Rules{Limits: c.Limits, Drops: []rulefile.Drop{{Kind: e.Kind, Name: rulefile.Text{Value: e.Name}}}}, nil
	case Truncate:
		return &rulefile.Rules{Limits: c.Limits, Truncates: []rulefile.Text{{Value: e.Name}}}, nil
	case Script, Restart:
		return rulefile.ParseStatements(e.Text, c.Limits)
	case Reload:
		// The file is checked alone first, so that a service that takes it could also start from it.
		rules, problems := e.Files.Load(rulefile.DefaultLimits())
		if _, problems = FromRules(rules, problems); problems.HasErrors() {
			return nil, problems
		}
		return rules, problems
	}
	return nil, Problems{{File: rulefile.Body, Message: fmt.Sprintf("unknown verb %d", e.Verb)}}
}

// position returns the place of a name in an edit, which has none if it came with no text.
func position(name rulefile.Text) Position {
	if name.Place == (rulefile.Place{}) {
		return Position{}
	}
	return name.Position()
}
