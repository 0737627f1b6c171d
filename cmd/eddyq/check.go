package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/eddyq/eddyq/internal/machine"
)

type checkCommand struct {
	Rules string `arg:"" help:"The rule file."`
}

// Help implements [kong.HelpProvider].
func (*checkCommand) Help() string {
	return `It reads the rules, the files that they include and the templates' parameters, but no rows.

Example:

	eddyq check rules.yaml`
}

func (c *checkCommand) Run(con *console) error {
	rules, err := loadRules(con, c.Rules)
	if err != nil {
		return err
	}
	m, err := machine.New(rules, machine.Options{Replay: true}) // so that what passes here is sure to start
	if err != nil {
		return usageError{err}
	}
	w := &bytes.Buffer{} // cells between tabs
	queries, tables := m.Queries(), 0
	for _, q := range queries {
		fmt.Fprintf(w, "%s\t%s\t%s\n", q.Name, kindOf(q), columnsOf(q))
	}
	sources := m.Sources()
	for _, s := range sources {
		if s.Table != nil {
			tables++
		}
	}
	fmt.Fprintf(w, "%s is valid: %s, %s, %s\n", c.Rules,
		counted(len(sources)-tables, "stream", "streams"), counted(tables, "table", "tables"), counted(len(queries), "query", "queries"))
	buffered := bufio.NewWriter(con.stdout)
	aligned := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	_, err = w.WriteTo(aligned)
	return cmp.Or(err, aligned.Flush(), buffered.Flush())
}

func kindOf(q *machine.Query) string {
	kind := "relation"
	if q.IsStream {
		kind = "stream"
	}
	if q.Plain {
		kind += ", plain filter"
	}
	if q.IsTemplate() {
		kind += ", " + counted(q.Instances, "instance", "instances")
	}
	return kind
}

func columnsOf(q *machine.Query) string {
	columns := make([]string, len(q.Columns))
	for i, c := range q.Columns {
		// An unnamed column is called by its text, which may span lines.
		columns[i] = strings.Join(strings.Fields(c.Name), " ") + " " + c.Type.String()
	}
	return "(" + strings.Join(columns, ", ") + ")"
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
