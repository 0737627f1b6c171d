package rulefile

import (
	"regexp"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

var (
	statementStart  = regexp.MustCompile(`(?im)^\s*(CREATE|SELECT)\s`) // in a file that was taken for YAML
	laterDefinition = regexp.MustCompile(`(?i)\b(CREATE|INTO)\b`)
)

const statementsHint = "a file of statements needs a name that ends in .sql"

// A scriptReader turns the statements of one file into the definitions that YAML gives.
type scriptReader struct {
	*decoder
	script string

	// Places are counted on from the last one, or from the start of the statement, so the file needs no index.
	start, last mark
}

// A mark is a byte offset and its place.
type mark struct {
	offset int
	place  Place
}

func (d *decoder) statements() {
	top := mark{place: Place{d.file, 1, 1}}
	r := &scriptReader{decoder: d, script: string(d.file.text), start: top, last: top}
	for s := range cql.Statements(r.script) {
		r.start = mark{s.Offset, r.at(s.Offset)}
		if s.Err != nil {
			r.fail(r.at(s.Err.Offset), s.Err.Message, s.Err.Hint)
		}
		r.statement(s)
	}
}

func (r *scriptReader) statement(s *cql.Statement) {
	var name Text
	if s.Name.Written() {
		if name = r.name(s.Name); !r.validName(name) {
			name = Text{}
		}
	}
	// What an error made the parser pass over may have been a definition too.
	if !s.Whole && (name.Value == "" || laterDefinition.MatchString(r.script[min(s.Err.End, s.End):s.End])) {
		r.rules.Incomplete = true
	}

	switch {
	case s.Action == cql.SelectInto:
		r.selectInto(s, name)
	case s.Action == cql.Unknown, name.Value == "":
	case s.Action == cql.CreateInput, s.Action == cql.CreateTable:
		r.rules.Sources = append(r.rules.Sources, r.source(s, name))
	case s.Action == cql.CreateOutput:
		r.output(s, name)
	case s.Action == cql.CreateWindow:
		r.window(s, name)
	case s.Action == cql.CreateIndex:
		r.index(s, name)
	case s.Action == cql.CreateView:
		r.view(s, name)
	case s.Whole && r.live:
		r.act(s, name)
	case s.Whole:
		verb := strings.ToUpper(strings.Join(strings.Fields(s.Verb.In(r.script)), " "))
		r.fail(r.start.place, cql.Excerpt(verb)+" cannot stand in a rule file, which only defines things",
			"remove it: the rules are loaded afresh, so there is nothing yet for it to act on")
	}
}

// source reads a stream or a table. It also serves for the columns of an output stream.
func (r *scriptReader) source(s *cql.Statement, name Text) *Source {
	source := &Source{Name: name, Table: s.Action == cql.CreateTable, Time: plan.NoTime, Broken: !s.Whole, Flawed: !s.Whole}
	if !s.Whole {
		return source
	}
	before, seen := r.errors, make(map[string]Place, len(s.Columns))
	for _, definition := range s.Columns {
		c := Column{Name: r.name(definition.Name)}
		if r.validName(c.Name) && r.newColumn(seen, c.Name, "names ignore case") {
			r.setType(&c, r.span(definition.Type))
			source.Columns = append(source.Columns, c)
		}
		source.Broken = source.Broken || c.Type == column.Unknown
	}
	r.setKey(source, r.names(s.Key))
	if s.Time.Written() {
		r.setTime(source, r.name(s.Time))
	}
	if s.Lateness.Written() {
		source.Lateness, _ = r.duration("LATENESS", r.span(s.Lateness))
	}
	source.Flawed = r.errors > before
	return source
}

// sql returns a statement's query, which is empty after an error.
func (r *scriptReader) sql(s *cql.Statement) Text {
	if !s.Whole {
		return Text{}
	}
	return Text{s.SQL(r.script), r.at(s.Query.Offset)}
}

func (r *scriptReader) span(s cql.Span) Text { return Text{s.In(r.script), r.at(s.Offset)} }

func (r *scriptReader) name(n cql.Name) Text { return Text{n.Text, r.at(n.Offset)} }

func (r *scriptReader) names(names []cql.Name) []Text {
	texts := make([]Text, len(names))
	for i, n := range names {
		texts[i] = r.name(n)
	}
	return texts
}

// at returns the place of an offset that is in the current statement, or after it.
func (r *scriptReader) at(offset int) Place {
	if offset < r.last.offset {
		r.last = r.start
	}
	place := r.last.place
	for _, c := range r.script[r.last.offset:offset] {
		if place.column++; isBreak(c) {
			place.line, place.column = place.line+1, 1
		}
	}
	r.last = mark{offset, place}
	return place
}
