package rulefile

import (
	"fmt"
	"strings"

	"github.com/eddyq/eddyq/queries/cql"
)

// selectInto defines a query, or adds a SELECT to the one that has its name. With no name it is still checked.
func (r *scriptReader) selectInto(s *cql.Statement, name Text) {
	sql := r.sql(s)
	if s.Whole && !s.Into.Written() {
		r.fail(r.start.place, "this SELECT has no INTO, so its results have no name",
			"end it with INTO and a name, as in SELECT … INTO big_trades; or start it with CREATE VIEW name AS")
	}
	folded := strings.ToLower(name.Value)
	if q := r.into[folded]; q != nil {
		q.More = append(q.More, sql)
		return
	}
	q := &Query{Name: name, SQL: sql}
	if r.rules.Queries = append(r.rules.Queries, q); folded != "" {
		r.into[folded] = q
	}
}

func (r *scriptReader) output(s *cql.Statement, name Text) {
	o := &Output{Name: name}
	if declared := r.source(s, name); !declared.Broken {
		o.Columns = declared.Columns
	}
	r.outputs = append(r.outputs, o)
}

// attachOutputs gives each output stream to the query that is selected into it, once all the files are read.
func (l *loader) attachOutputs() {
	seen := make(map[string]Place, len(l.outputs))
	for _, o := range l.outputs {
		folded := strings.ToLower(o.Name.Value)
		if first, repeated := seen[folded]; repeated {
			l.fail(o.Name.Place, fmt.Sprintf("duplicate output stream %s, first at %s", Quote(o.Name.Value), first.Position()),
				"declare it once; any number of SELECTs may go into it")
			continue
		}
		seen[folded] = o.Name.Place
		if q := l.into[folded]; q != nil {
			q.Name, q.Output = o.Name, o
		} else {
			l.rules.Unfed = append(l.rules.Unfed, o)
		}
	}
}
