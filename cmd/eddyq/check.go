package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
)

type checkCommand struct {
	Rules   string `arg:"" help:"The rule file: YAML, or statements in a .sql file."`
	Cluster bool   `help:"Also refuse what a cluster cannot run."`
}

// Help implements [kong.HelpProvider].
func (*checkCommand) Help() string {
	return `It reads the rules, the files that they include and the templates' parameters, but no rows.

Examples:

	eddyq check rules.yaml
	eddyq check --cluster rules.yaml`
}

func (c *checkCommand) Run(con *console) error {
	rules, err := loadRules(con, c.Rules)
	if err != nil {
		return err
	}
	if c.Cluster {
		if err := checkForCluster(c.Rules); err != nil {
			return err
		}
	}
	warn(con, rules.IdleWarnings())
	m, err := machine.New(rules, machine.Options{Replay: true}) // so that what passes here is sure to start
	if err != nil {
		return usageError{err}
	}
	w := &bytes.Buffer{} // cells between tabs
	windows, queries, tables, views := m.Windows(), m.Queries(), 0, 0
	for _, window := range windows {
		fmt.Fprintf(w, "%s\t%s\t%s\n", window.Name, kindOfWindow(window), columnsOf(window.Plan.Stream.Columns))
	}
	for _, q := range queries {
		if q.View != nil {
			views++
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", q.Name, kindOf(q), columnsOf(q.Columns))
	}
	sources := m.Sources()
	for _, s := range sources {
		if s.Table != nil {
			tables++
		}
	}
	counts := []string{counted(len(sources)-tables, "stream", "streams"), counted(tables, "table", "tables")}
	if len(windows) > 0 {
		counts = append(counts, counted(len(windows), "window", "windows"))
	}
	if counts = append(counts, counted(len(queries)-views, "query", "queries")); views > 0 {
		counts = append(counts, counted(views, "view", "views"))
	}
	valid := "valid"
	if c.Cluster {
		valid = "valid for a cluster"
	}
	fmt.Fprintf(w, "%s is %s: %s\n", c.Rules, valid, strings.Join(counts, ", "))
	buffered := bufio.NewWriter(con.stdout)
	aligned := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	_, err = w.WriteTo(aligned)
	return cmp.Or(err, aligned.Flush(), buffered.Flush())
}

// checkForCluster returns the errors alone, as the warnings have been told.
func checkForCluster(path string) error {
	const partitions = 2 // any more refuse the same
	reload, err := catalog.ReadReload(path)
	if err == nil {
		err = catalog.CheckForCluster(reload, partitions)
	}
	if problems, ok := errors.AsType[catalog.Problems](err); ok {
		return slices.DeleteFunc(problems, func(p catalog.Problem) bool { return p.Warning })
	}
	return err
}

func kindOf(q *machine.Query) string {
	kind := "relation"
	if q.IsStream {
		kind = "stream"
	}
	for _, trait := range []struct {
		name string
		has  bool
	}{
		{"view", q.View != nil}, {"plain filter", q.Plain},
		{"alert", q.Options.Alert != nil}, {"throttled", q.Options.Throttle != nil}, {"once", q.Options.Once},
	} {
		if trait.has {
			kind += ", " + trait.name
		}
	}
	if q.IsTemplate() {
		kind += ", " + counted(q.Instances, "instance", "instances")
	}
	return kind
}

func kindOfWindow(w *catalog.Window) string {
	kind := "window over " + w.Plan.Stream.Name
	if w.Plan.OnDisk {
		kind += ", on disk"
	}
	if len(w.Indexes) > 0 {
		kind += ", " + counted(len(w.Indexes), "index", "indexes")
	}
	return kind
}

func columnsOf(fields []column.Field) string {
	columns := make([]string, len(fields))
	for i, c := range fields {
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
