package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/connectors"
	"github.com/eddyq/eddyq/queries/rulefile"
)

func newLabels(defs []rulefile.Label) map[string]connectors.Pattern {
	if len(defs) == 0 {
		return nil
	}
	labels := make(map[string]connectors.Pattern, len(defs))
	for _, def := range defs {
		labels[def.Name.Value] = connectors.Pattern(def.Value.Value)
	}
	return labels
}

func restateLabels(labels map[string]connectors.Pattern, text func(string) rulefile.Text) (defs []rulefile.Label) {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		defs = append(defs, rulefile.Label{Name: text(name), Value: text(string(labels[name]))})
	}
	return defs
}

// keepDelivery changes the sinks and the labels of a query that stays.
func (p *planner) keepDelivery(q *Query, def *rulefile.Query) Problems {
	to, labels := values(def.To), newLabels(def.Labels)
	if !slices.Equal(q.To, to) || !maps.Equal(q.Labels, labels) {
		p.NoteUpdate(q.Name)
		p.touches = append(p.touches, func() { q.To, q.Labels = to, labels })
	} else if !slices.ContainsFunc(to, p.sinkChanges) {
		return nil
	}
	return p.checkDelivery(def, q)
}

// checkBystanders holds the queries that a reload does not mention against the sinks that it changes.
func (p *planner) checkBystanders() (problems Problems) {
	if p.verb != Reload {
		return nil
	}
	for _, q := range p.base.Queries {
		if !q.FromFile && slices.ContainsFunc(q.To, p.sinkChanges) && !p.hidden[fold(q.Name)] {
			problems = append(problems, p.checkDelivery(&rulefile.Query{To: texts(q.To, p.texts(definition{query: q}))}, q)...)
		}
	}
	return problems
}

// checkDelivery holds the sinks and the labels of def against the results of q, as far as its SQL has passed.
func (d *draft) checkDelivery(def *rulefile.Query, q *Query) (problems Problems) {
	if len(def.To)+len(def.Labels) == 0 {
		return nil
	}
	columns := d.columnNames(q)
	if def.Flawed {
		columns = nil // the error may hide an alert
	}
	for _, name := range def.To {
		sink := findSink(d.sinks, name.Value)
		switch declared := d.declaration(sink); {
		case sink == nil && !d.rules.Incomplete:
			problems = append(problems, name.Problem("there is no sink named "+rulefile.Quote(name.Value), d.sinkHint(name.Value)))
		case sink != nil && columns != nil && (declared == nil || !declared.Flawed):
			problems = append(problems, checkSink(name, sink, q, columns)...)
		}
	}
	for _, label := range def.Labels {
		if cause, hint := unknownName(connectors.Pattern(label.Value.Value), q, columns); cause != "" && columns != nil {
			problems = append(problems, label.Value.Problem(fmt.Sprintf("the label %s %s", rulefile.Quote(label.Name.Value), cause), hint))
		}
	}
	return problems
}

// columnNames returns those of a query's results, or nil if its SQL has an error.
func (d *draft) columnNames(q *Query) (names []string) {
	prepared := q.prepared
	if prepared == nil && d.base.Query(q.Name) == q {
		prepared = d.base.prepareAgain(q)
	}
	if prepared == nil {
		return nil
	}
	for _, c := range prepared.Plan(nil).Columns {
		names = append(names, c.Name)
	}
	return names
}

func (d *draft) sinkHint(name string) string {
	if len(d.sinks) == 0 {
		return "declare it under sinks, in the rule file"
	}
	names := make([]string, len(d.sinks))
	for i, s := range d.sinks {
		names[i] = s.Name
	}
	return rulefile.Suggest(name, names)
}

func checkSink(at rulefile.Text, sink *connectors.Sink, q *Query, columns []string) (problems Problems) {
	name, query := rulefile.Quote(sink.Name), rulefile.Quote(q.Name)
	switch {
	case sink.Alertmanager != nil && q.Options.Alert == nil:
		hint := "add alert: {by: [COLUMN]} to the query, or send it to another kind of sink"
		if q.View != nil {
			hint = "a view cannot have one: add a query with alert that reads it"
		}
		return Problems{at.Problem(fmt.Sprintf(`the sink %s is an Alertmanager, and %s has no "alert"`, name, query), hint)}
	case sink.Prometheus != nil && q.IsStream:
		return Problems{at.Problem(fmt.Sprintf("the sink %s shows relations as gauges, and %s is a stream", name, query),
			"aggregate over a window, such as [RANGE 1m], or keep the latest rows with [PARTITION BY COLUMN ROWS 1]")}
	}
	for what, pattern := range sink.Patterns() {
		if cause, hint := unknownName(pattern, q, columns); cause != "" {
			problems = append(problems, at.Problem(fmt.Sprintf("the %s of the sink %s %s", what, name, cause), hint))
		}
	}
	return problems
}

// unknownName describes the first name in a pattern for which a query's results have no value, if there is one.
func unknownName(pattern connectors.Pattern, q *Query, columns []string) (cause, hint string) {
	pieces, _ := pattern.Pieces()
	for _, piece := range pieces {
		name := fold(piece.Text)
		tag, isTag := strings.CutPrefix(name, "tags.")
		switch isParam := func(p queries.Param) bool { return fold(p.Name) == tag }; {
		case !piece.IsName, name == "query", slices.ContainsFunc(columns, func(c string) bool { return fold(c) == name }):
		case name != "id" && (!isTag || tag == ""):
			return fmt.Sprintf("has {%s}, and %s has no such column", piece.Text, rulefile.Quote(q.Name)), rulefile.Suggest(piece.Text, columns)
		case !q.IsTemplate():
			return fmt.Sprintf("has {%s}, and %s is not a template", piece.Text, rulefile.Quote(q.Name)),
				"only a template's instances have an id and tags; name a column, or {query}"
		case isTag && slices.ContainsFunc(q.Params(), isParam):
			return fmt.Sprintf("has {%s}, and :%s is a parameter of %s, not a tag", piece.Text, tag, rulefile.Quote(q.Name)),
				"select it as a column, and name that"
		}
	}
	return "", ""
}
