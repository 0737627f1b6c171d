package oracle

import (
	"fmt"
	"strings"
	"time"
)

// A file is a rule file. Its name tells YAML from statements.
type file struct{ name, text string }

func yamlFile(text string) file { return file{"rules.yaml", text} }
func sqlFile(text string) file  { return file{"rules.sql", text} }

// The statements that define a query, as formats of its name and its text.
const (
	selectInto = "%[2]v INTO %[1]s;"
	createView = "CREATE VIEW %s AS %v;"
)

func (q *query) file() file {
	if q.statement != "" {
		return sqlFile(fmt.Sprintf(q.statement, q.name, q))
	}
	return yamlFile("queries: [" + q.rule() + "]")
}

// A stored window is a materialized one.
type stored struct {
	name        string
	source      *source
	window      *window
	indexes     []index
	isStatement bool
	onDisk      bool
}

type index struct{ kind, columns string }

func (i index) String() string { return fmt.Sprintf("{using: %s, columns: [%s]}", i.kind, i.columns) }

func (s *stored) file() file {
	if !s.isStatement {
		return yamlFile(fmt.Sprintf("windows: {%s: {stream: %s, window: %q%s, indexes: [%s]}}",
			s.name, s.source.name, s.window.words(), clause(s.onDisk, ", storage: disk"), commas(s.indexes)))
	}
	text := fmt.Sprintf("CREATE %sMATERIALIZED WINDOW %s AS %s [%s];", clause(s.onDisk, "DISK "), s.name, s.source.name, s.window.size())
	for n, i := range s.indexes {
		text += fmt.Sprintf(" CREATE INDEX %[1]s_%[2]d ON %[1]s USING %[3]s (%[4]s);", s.name, n, i.kind, i.columns)
	}
	return sqlFile(text)
}

// size returns StreamSQL's words for a materialized window, if it has any.
func (w *window) size() string {
	partition := clause(len(w.partition) > 0, " PARTITION BY %s", commas(columnNames(w.partition)))
	switch {
	case w.reach != nil && w.on != colTS:
		return fmt.Sprintf("SIZE %v ON %s", w.reach, columns[w.on].name) + partition
	case w.rows != nil && w.span == nil:
		return fmt.Sprintf("SIZE %v TUPLES", w.rows) + partition
	case w.span != nil && w.rows == nil && w.slide == nil:
		return fmt.Sprintf("SIZE %d TIME", w.span.eval(nil, nil).(time.Duration)/time.Second)
	}
	return w.words()
}

// lookup returns the join of a selection that only looks its driving rows up in a materialized window, or nil.
func (s *selection) lookup() *join {
	if j, isJoin := s.from.(*join); isJoin && s.driver != nil && j.left == s.driver {
		if w := j.right.(*scan).window; w != nil && w.isStored {
			return j
		}
	}
	return nil
}

// inStreamSQL rewrites the text of a lookup that has no subquery with OUTER JOIN, input. and current.
func (s *selection) inStreamSQL(text string) string {
	j := s.lookup()
	if j.kind == leftJoin && s.where == nil {
		text = strings.Replace(text, j.String(), fmt.Sprintf("%v OUTER JOIN %v WHERE %v", j.left, j.right, j.on), 1)
	}
	return strings.NewReplacer(s.driver.alias+".", "input.", j.right.(*scan).alias+".", "current.").Replace(text)
}
