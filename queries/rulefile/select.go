package rulefile

import "github.com/eddyq/eddyq/queries/cql"

// ParseSelect reads a text that is one SELECT with no INTO, as the rules of a query with the given name.
// Problems call the text file.
func ParseSelect(file, name, sql string, limits Limits) (*Rules, Problems) {
	l := newLoader(limits)
	d := &decoder{loader: l, file: newFile(file, "", []byte(sql))}
	top := mark{place: Place{d.file, 1, 1}}
	r := &scriptReader{decoder: d, script: string(d.file.text), start: top, last: top}
	const oneSelect = "expected one SELECT with no INTO, and nothing else"
	for s := range cql.Statements(r.script) {
		switch r.start = (mark{s.Offset, r.at(s.Offset)}); {
		case s.Err != nil:
			r.fail(r.at(s.Err.Offset), s.Err.Message, s.Err.Hint)
		case s.Action != cql.SelectInto || s.Into.Written() || len(l.rules.Queries) > 0:
			r.fail(r.start.place, oneSelect, "send other statements apart")
		default:
			l.rules.Queries = append(l.rules.Queries, &Query{Name: Text{name, r.start.place}, SQL: r.sql(s)})
		}
	}
	if len(l.rules.Queries) == 0 && l.errors == 0 {
		r.fail(top.place, oneSelect, "")
	}
	return l.finish()
}

// IsSelect reports whether a text is one SELECT with no INTO, well written or not.
func IsSelect(text []byte) (is bool) {
	for s := range cql.Statements(string(newFile("", "", text).text)) {
		if is || s.Action != cql.SelectInto || s.Into.Written() {
			return false
		}
		is = true
	}
	return is
}
