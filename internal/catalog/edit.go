package catalog

import "github.com/eddyq/eddyq/queries/rulefile"

// An Edit is a wish to change a catalog. It has been read, but not yet held against any catalog.
// It serves for one call of [Catalog.Plan].
type Edit struct {
	rules    *rulefile.Rules
	problems Problems
	form     form
}

// A form says what an edit means by a name that is taken, and by one that it leaves out.
type form uint8

const (
	entryForm  form = iota // it replaces the definition
	scriptForm             // it is refused, unless the statement says otherwise
	fileForm               // it replaces the rule file's, and those of the file that it leaves out go
)

// Put returns the edit that creates or replaces one stream, table, window, query or view (the kind).
// The text is its entry in a rule file, as YAML or JSON.
func Put(kind, name string, text []byte, limits Limits) *Edit {
	rules, problems := rulefile.ParseEntry(kind, name, text, limits)
	return &Edit{rules, problems, entryForm}
}

// Delete returns the edit that removes one definition.
func Delete(kind, name string) *Edit {
	return &Edit{rules: &rulefile.Rules{Drops: []rulefile.Drop{{Kind: kind, Name: rulefile.Text{Value: name}}}}}
}

// Statements returns the edit that a script of SQL makes.
func Statements(text []byte, limits Limits) *Edit {
	rules, problems := rulefile.ParseStatements(text, limits)
	return &Edit{rules, problems, scriptForm}
}

// Reload returns the edit that puts a rule file in the place of what it defined before.
// The file is first checked alone, so that a service that takes it could also start from it.
func Reload(path string) *Edit {
	rules, problems := rulefile.Load(path, rulefile.DefaultLimits())
	_, problems = fromFile(rules, problems)
	return &Edit{rules, problems, fileForm}
}

// position returns the place of a name in an edit, which has none if it came with no text.
func position(name rulefile.Text) Position {
	if name.Place == (rulefile.Place{}) {
		return Position{}
	}
	return name.Position()
}
