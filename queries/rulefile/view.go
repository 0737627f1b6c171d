package rulefile

import (
	"fmt"
	"strings"

	"github.com/eddyq/eddyq/queries/cql"
)

// An Alter pauses, resumes or rebuilds a view.
type Alter struct {
	Action cql.Action
	Name   Text
	Force  bool // for a rebuild: even if it loses stored results
}

var viewSection = section[Query]{name: "a view", keys: []key[Query]{
	{name: "name", required: true, read: (*decoder).queryName},
	{name: "sql", required: true, read: (*decoder).sql},
	{name: "live", read: func(d *decoder, q *Query, e entry) { q.View.Live = d.flag(e) }},
	{name: "auto_restart", read: func(d *decoder, q *Query, e entry) { q.View.AutoRestart = d.flag(e) }},
	{name: "output", read: func(d *decoder, q *Query, e entry) { q.View.Topic = d.choice(e, "stream", "topic") == "topic" }},
	{name: "retain", read: (*decoder).retain},
	{name: "to", read: (*decoder).to},
	{name: "labels", read: (*decoder).labels},
	{name: "description", read: (*decoder).description},
}}

func (d *decoder) retain(q *Query, e entry) {
	if text, ok := d.text(e); ok {
		d.setRetain(q, e.key, text)
	}
}

func (d *decoder) setRetain(q *Query, key, text Text) {
	var ok bool
	switch q.View.Retain, ok = d.duration("retain", text); {
	case !ok:
	case q.View.Topic:
		d.fail(key.Place, `"retain" needs output: stream`, "a topic only publishes its results, and stores none")
	case q.View.Retain == 0:
		d.fail(text.Place, "retain cannot be "+Quote(text.Value), "leave it out to keep results for ever, or write output: topic to keep none")
	}
}

func (r *scriptReader) view(s *cql.Statement, name Text) {
	q := &Query{Name: name, SQL: r.sql(s), View: &View{Live: true, OrReplace: s.OrReplace, IfNotExists: s.IfNotExists}}
	r.rules.Queries = append(r.rules.Queries, q)
	if !s.Whole {
		return
	}
	options := []string{"LIVE", "AUTO_RESTART", "OUTPUT_TYPE", "RETAIN"}
	seen := map[string]Place{}
	for _, option := range s.Options {
		key, value := r.name(option.Name), r.name(option.Value)
		word := strings.ToUpper(key.Value)
		if first, repeated := seen[word]; repeated {
			r.fail(key.Place, fmt.Sprintf("duplicate option %s, first at %s", Quote(key.Value), first.Position()), "")
			continue
		}
		switch seen[word] = key.Place; word {
		case "LIVE":
			q.View.Live = r.truth(word, value)
		case "AUTO_RESTART":
			q.View.AutoRestart = r.truth(word, value)
		case "OUTPUT_TYPE":
			q.View.Topic = r.among(word, value, "STREAM", "TOPIC") == "TOPIC"
		case "RETAIN":
			defer r.setRetain(q, key, value) // once the output is known
		default:
			r.fail(key.Place, "unknown option "+Quote(key.Value), Suggest(key.Value, options))
		}
	}
}
