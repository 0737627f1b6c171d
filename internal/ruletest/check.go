package ruletest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// arrivalGrain hides the nanoseconds by which the stamps of rows that arrive together differ.
const arrivalGrain = int64(time.Millisecond)

// A checker turns tests as written into tests that can run. After an error, what it gives does not matter.
type checker struct {
	rules    *catalog.Catalog // nil if they have errors, and then only times are checked
	problems catalog.Problems
}

func (c *checker) fail(at rulefile.Place, hint, format string, args ...any) {
	c.problems = append(c.problems, at.Problem(fmt.Sprintf(format, args...), hint))
}

func (c *checker) test(file *rulefile.TestFile, written *rulefile.Test) *Test {
	t := &Test{Name: written.Name.Value, file: file, start: c.start(file, written)}
	if t.Name != "" {
		t.Defined = written.Name.Position()
	}
	before := len(c.problems)
	c.timeline(t, written)
	if c.rules == nil {
		return t
	}
	endIsKnown := len(c.problems) == before
	for _, named := range written.Params {
		c.instances(t, named)
	}
	for _, named := range written.Expect {
		c.expectation(t, named, endIsKnown)
	}
	if written.Silent {
		if len(c.rules.Queries) == 0 && t.Name != "" {
			c.fail(written.Name.Place, "", "the rules have no query, so the test could not fail")
		}
		for _, q := range c.rules.InOrder() {
			t.expected = append(t.expected, expectationOf(q))
		}
	}
	return t
}

// timeline reads the rows of a test, and when it ends.
func (c *checker) timeline(t *Test, written *rulefile.Test) {
	now := t.start
	moveTo := func(key string, text rulefile.Text) {
		if text.Value == "" {
			return
		}
		if at, ok := c.time(key, text, t.start); ok && at < now {
			c.fail(text.Place, "times count from the start; a row that comes out of order has a later at, and its own time in its time column",
				"%s: the clock cannot go back from %s to %s", key, formatTime(now, t.start), formatTime(at, t.start))
		} else if ok {
			now = at
		}
	}
	for _, step := range written.Steps {
		moveTo("at", step.At)
		for _, named := range step.Rows {
			if source := c.source(named.Name); source != nil {
				for _, row := range named.Rows {
					t.arrivals = append(t.arrivals, c.arrival(source, row, now, t.start))
				}
			}
		}
	}
	moveTo("until", written.Until)
	t.until = now
}

func (c *checker) source(name rulefile.Text) *catalog.Source {
	if c.rules == nil {
		return nil
	}
	source := c.rules.Source(name.Value)
	if source == nil {
		c.unknown(name, "stream or table", namesOf(c.rules.Sources, func(s *catalog.Source) string { return s.Name }))
	}
	return source
}

func (c *checker) query(name rulefile.Text) *catalog.Query {
	q := c.rules.Query(name.Value)
	if q == nil {
		c.unknown(name, "query", namesOf(c.rules.Queries, func(q *catalog.Query) string { return q.Name }))
	}
	return q
}

func (c *checker) unknown(name rulefile.Text, wanted string, known []string) {
	hint := "the rules have none"
	if len(known) > 0 {
		hint = rulefile.Suggest(name.Value, known)
	}
	if kind := c.rules.Kind(name.Value); kind != "" {
		c.fail(name.Place, hint, "%s is a %s, not a %s", rulefile.Quote(name.Value), kind, wanted)
	} else {
		c.fail(name.Place, hint, "unknown %s %s", wanted, rulefile.Quote(name.Value))
	}
}

func namesOf[T any](things []T, name func(T) string) []string {
	names := make([]string, len(things))
	for i, thing := range things {
		names[i] = name(thing)
	}
	return names
}

func (c *checker) instances(t *Test, named rulefile.NamedRows) {
	q := c.query(named.Name)
	if q == nil {
		return
	} else if !q.IsTemplate() {
		c.fail(named.Name.Place, "", "%q is not a template: it has no :parameters", q.Name)
		return
	}
	for _, row := range named.Rows {
		if slices.ContainsFunc(row.Cells, func(cell rulefile.Cell) bool { return cell.Broken }) {
			continue
		}
		in := instance{template: q.Name, row: column.NewBatch(slices.Repeat([]column.Type{column.String}, len(row.Cells))...)}
		values := make([]column.Value, len(row.Cells))
		for i, cell := range row.Cells {
			in.names, values[i] = append(in.names, cell.Name.Value), column.StringValue(cell.Value.Value)
			if cell.Null {
				values[i] = column.Null(column.String)
			} else if at, err := parseTime(cell.Value.Value, t.start); err == nil && strings.EqualFold(cell.Name.Value, rulefile.Expires) {
				values[i] = column.StringValue(time.Unix(0, at).UTC().Format(time.RFC3339Nano))
			}
		}
		in.row.AppendValues(values...)
		if _, err := q.Bind(in.names, in.row); err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				c.fail(row.Place, "", "%s", strings.Replace(line, ": row 1: ", ": ", 1))
			}
		}
		t.instances = append(t.instances, in)
	}
}

func expectationOf(q *catalog.Query) expectation {
	e := expectation{query: q.Name, columns: q.Columns(), grain: 1}
	var timed, untimed bool
	for _, source := range q.Sources {
		if s, ok := source.(*plan.Stream); ok {
			timed, untimed = timed || s.Time != plan.NoTime, untimed || s.Time == plan.NoTime
		}
	}
	if untimed || !timed {
		e.grain = arrivalGrain
	}
	return e
}

func (c *checker) expectation(t *Test, named rulefile.NamedRows, endIsKnown bool) {
	q := c.query(named.Name)
	if q == nil {
		return
	}
	if slices.ContainsFunc(t.expected, func(e expectation) bool { return e.query == q.Name }) {
		c.fail(named.Name.Place, "names ignore case", "the results of %q are listed twice", q.Name)
	}
	if q.IsTemplate() && q.Instances == 0 && !slices.ContainsFunc(t.instances, func(in instance) bool { return in.template == q.Name }) {
		c.fail(named.Name.Place, fmt.Sprintf("give the test some, as in params: {%s: [{id: a, …}]}", q.Name),
			"the template %q has no instances, so it can give no result", q.Name)
	}
	e := expectationOf(q)
	for _, row := range named.Rows {
		p := c.pattern(q, row, t.start)
		// A plain filter's result has its row's own time, which may be ahead of the clock.
		if p.timed && p.instant > t.until && endIsKnown && !q.Plain {
			c.fail(row.Place, "let its clock run on, with until: "+formatTime(p.instant, t.start),
				"this result is expected at %s, but the test ends at %s", formatTime(p.instant, t.start), formatTime(t.until, t.start))
		}
		p.instant = roundDown(p.instant, e.grain)
		e.results = append(e.results, p)
	}
	t.expected = append(t.expected, e)
}

func roundDown(at, grain int64) int64 { return at - (at%grain+grain)%grain }
