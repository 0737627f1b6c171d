package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// checkUnfed reports an output stream that no SELECT goes into.
func (d *draft) checkUnfed(output *rulefile.Output) Problems {
	name := output.Name
	if other := d.lookup(name.Value); other != (definition{}) {
		return Problems{duplicate(name, other, oneNamespace)}
	}
	if d.rules.Incomplete {
		return nil
	}
	return Problems{name.Warning("nothing is selected into the output stream "+rulefile.Quote(name.Value),
		"end a SELECT with INTO "+cql.Excerpt(cql.Quote(name.Value))+", or remove it")}
}

// checkOutput compares each of a query's SELECTs with the columns that its output stream declares.
func (s *scope) checkOutput(def *rulefile.Query, q *Query) (problems Problems) {
	if def.Output == nil || def.Output.Columns == nil {
		return nil
	}
	for _, sql := range def.Texts() {
		alone := q.prepared
		if len(def.More) > 0 { // merging hides each one's own names and types
			if alone, _ = queries.Prepare(q.Name, sql.Value, s, s.limits()); alone == nil {
				continue // a parameter takes its type from another SELECT
			}
		}
		if message, hint := mismatch(alone.Plan(nil).Columns, def.Output); message != "" {
			problems = append(problems, sql.Problem(message, hint))
		}
	}
	if problems != nil {
		q.prepared = nil // its readers were written for the declared columns
	}
	return problems
}

// mismatch describes the first way in which the columns of a SELECT differ from those declared, if they do.
func mismatch(got []column.Field, output *rulefile.Output) (message, hint string) {
	want, stream := output.Columns, rulefile.Quote(output.Name.Value)
	declared := make([]string, len(want))
	for i, c := range want {
		declared[i] = c.Name.Value + " " + c.Type.String()
	}
	declaration := fmt.Sprintf("it is declared at %s as (%s)", output.Name.Position(), strings.Join(declared, ", "))
	if len(got) != len(want) {
		return fmt.Sprintf("the output stream %s has %s, and this SELECT gives %d", stream, columnCount(len(want)), len(got)), declaration
	}
	for i, c := range want {
		isIt := func(f column.Field) bool { return strings.EqualFold(f.Name, c.Name.Value) }
		name, as := rulefile.Quote(c.Name.Value), cql.Excerpt(cql.Quote(c.Name.Value))
		switch {
		case !isIt(got[i]):
			if hint = "add AS " + as + " to it"; slices.ContainsFunc(got, isIt) {
				hint = "select the columns in their order: " + declaration
			}
			return fmt.Sprintf("column %d of the output stream %s is %s, and this SELECT gives %s", i+1, stream, name, rulefile.Quote(got[i].Name)), hint
		case got[i].Type != c.Type:
			return fmt.Sprintf("the column %s of the output stream %s is of type %s, and this SELECT gives %s", name, stream, c.Type, got[i].Type),
				fmt.Sprintf("write CAST(… AS %s) AS %s, or change the type at %s", c.Type, as, c.Name.Position())
		}
	}
	return "", ""
}

func columnCount(n int) string {
	if n == 1 {
		return "1 column"
	}
	return fmt.Sprintf("%d columns", n)
}
