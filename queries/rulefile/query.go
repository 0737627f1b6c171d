package rulefile

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

var querySection = section[Query]{name: "a query", keys: []key[Query]{
	{name: "name", required: true, read: (*decoder).queryName},
	{name: "sql", required: true, read: (*decoder).sql},
	{name: "params", read: (*decoder).params},
	{name: "alert", read: func(d *decoder, q *Query, e entry) { q.Alert = d.hold(q, e, &alertSection) }},
	{name: "throttle", read: func(d *decoder, q *Query, e entry) { q.Throttle = d.hold(q, e, &throttleSection) }},
	{name: "once", read: func(d *decoder, q *Query, e entry) { q.Once = d.flag(e) }},
	{name: "from", read: (*decoder).queryFrom},
	{name: "to", read: (*decoder).to},
	{name: "labels", read: (*decoder).labels},
	{name: "description", read: (*decoder).description},
}}

const queryHint = "write - {name: NAME, sql: \"SELECT …\"} for each"

// queries reads the list under queries or views.
func (d *decoder) queries(e entry, kind *section[Query]) {
	if isNull(e.value) {
		return
	}
	if !d.is(e.value, yaml.SequenceNode, e.key.Value, queryHint) {
		d.rules.Incomplete = true
		return
	}
	d.rules.Queries = slices.Grow(d.rules.Queries, len(e.value.Content))
	for item := range d.items(e.value) {
		d.declareQuery(item, kind)
	}
}

func (d *decoder) declareQuery(item *yaml.Node, kind *section[Query]) {
	n := target(item)
	entries, ok := d.mapping(n, kind.name, queryHint)
	if !ok && len(entries) == 0 {
		d.rules.Incomplete = true
		return
	}
	q := new(Query)
	if kind == &viewSection {
		q.View = &View{Live: true}
	}
	entries, whole := d.dropSevered(n, entries, "sql", "SQL", kind.has)
	if refused := kind.read(d, entries, q, d.place(item)); len(refused) > 0 {
		q.Flawed = true
	}
	if !whole {
		q.SQL = Text{}
	}
	d.rules.Queries = append(d.rules.Queries, q)
}

// dropSevered catches {sql: SELECT a, b FROM s}, which is valid YAML: the comma ends the SQL, and
// "b FROM s" is a key with no value. It reports that once, and takes such keys away.
func (d *decoder) dropSevered(n *yaml.Node, entries []entry, key, what string, isKey func(string) bool) (rest []entry, whole bool) {
	from := 1 + slices.IndexFunc(entries, func(e entry) bool { return e.key.Value == key })
	if n.Style&yaml.FlowStyle == 0 || from == 0 {
		return entries, true
	}
	to, sql := from, entries[from-1].value
	for to < len(entries) && isAbsent(entries[to].value) && !isKey(entries[to].key.Value) {
		to++
	}
	if to == from || sql.Kind != yaml.ScalarNode || sql.Style != 0 {
		return entries, true
	}
	d.fail(Text{sql.Value, d.place(sql)}.At(len(sql.Value)),
		"this comma ends the "+what+", and makes a key of "+Quote(entries[from].key.Value),
		`inside {…}, put SQL that has commas in "double quotes"`)
	return slices.Delete(entries, from, to), false
}

func (d *decoder) queryName(q *Query, e entry) {
	if name, ok := d.text(e); ok && d.validName(name) {
		q.Name = name
	}
}

func (d *decoder) description(q *Query, e entry) {
	if d.is(e.value, yaml.ScalarNode, "description", "") {
		q.Description = strings.TrimSpace(e.value.Value)
	}
}

func (d *decoder) sql(q *Query, e entry) {
	q.SQL, _ = d.text(e)
	if e.value.Style&yaml.LiteralStyle == 0 && strings.Contains(q.SQL.Value, "--") {
		d.checkFoldedComments(q.SQL)
	}
}

// checkFoldedComments warns of a -- comment that takes in the lines below it, because YAML joined them.
// The query would often still be valid, and silently lack its WHERE.
func (d *decoder) checkFoldedComments(sql Text) {
	text, budget := sql.Value, 100 // placing a comment takes a pass over the text
	for at := 0; at < len(text) && budget > 0; {
		end := func(opener int, closer string) int {
			if i := strings.Index(text[at+opener:], closer); i >= 0 {
				return at + opener + i + len(closer)
			}
			return len(text)
		}
		switch rest := text[at:]; {
		case rest[0] == '\'', rest[0] == '"':
			at = end(1, rest[:1])
		case strings.HasPrefix(rest, "/*"):
			at = end(2, "*/")
		case strings.HasPrefix(rest, "--"):
			budget--
			start := sql.At(at)
			if at = end(2, "\n"); sql.At(len(strings.TrimRightFunc(text[:at], isSpace))).line > start.line {
				d.problems = append(d.problems, start.Warning(`this "--" comment takes in the next line, since YAML joins the lines`,
					"write the SQL after |, which keeps them apart, or use /* … */"))
				return
			}
		default:
			at++
		}
	}
}
