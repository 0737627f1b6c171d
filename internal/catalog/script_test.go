package catalog_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/plan"
)

var update = flag.Bool("update", false, "rewrite the .want files of the scripts")

// TestScripts unpacks each archive. For each NAME.want in it, loading NAME.sql (or else NAME.yaml) must give
// that text: the problems, and the queries with their instances if none is an error.
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		if err := txtar.Write(archive, dir); err != nil {
			t.Fatal(err)
		}
		for i, file := range archive.Files {
			name, ok := strings.CutSuffix(file.Name, ".want")
			if !ok {
				continue
			}
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				t.Chdir(dir)
				rules := name + ".sql"
				if _, err := os.Stat(rules); err != nil {
					rules = name + ".yaml"
				}
				got := describe(catalog.Load(rules))
				if !*update && got+"\n" != string(file.Data) {
					t.Errorf("got:\n%s\nwant:\n%s", got, file.Data)
				}
				archive.Files[i].Data = []byte(got + "\n")
			})
		}
		if *update {
			if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func describe(c *catalog.Catalog, problems catalog.Problems) string {
	var out strings.Builder
	for _, p := range problems {
		fmt.Fprintln(&out, p)
	}
	if c == nil {
		return out.String()
	}
	for _, w := range c.Windows {
		var indexes []string
		for _, i := range w.Indexes {
			indexes = append(indexes, fmt.Sprintf("{%s %t %v}", i.Name, i.Hash, i.Columns))
		}
		fmt.Fprintf(&out, "%s: window over %s, indexes %v on %v\n", w.Name, w.Plan.Stream.Name, indexes, w.Plan.Indexes)
	}
	for _, q := range c.Queries {
		taken, instances := q.TakePlan()
		kind := map[bool]string{true: "stream", false: "relation"}[q.IsStream]
		fmt.Fprintf(&out, "%s: %s of %v\n%s", q.Name, kind, taken.Columns, describeInstances(instances))
		if q.View != nil {
			fmt.Fprintf(&out, "  a view of %s\n", q.SQL)
		}
		for _, input := range q.Reads {
			fmt.Fprintf(&out, "  reads %s\n", input.Name)
		}
		for _, w := range q.Windows {
			fmt.Fprintf(&out, "  needs the window %s\n", w.Name)
		}
		for _, w := range q.ArrivalWindows {
			fmt.Fprintf(&out, "if %s is a file: %s\n", w.Stream.Name, w.Warning)
		}
	}
	return out.String()
}

func describeInstances(groups []*plan.Instances) string {
	var out []byte
	for _, g := range groups {
		out = fmt.Appendf(out, "  %v\n", g.Plan.Params)
		for row := range g.Params.Len {
			out = fmt.Appendf(out, "    %s:", g.IDs.Text(row))
			for i := range g.Params.Columns {
				if v := &g.Params.Columns[i]; v.Type == g.Plan.Params[i].Type {
					out = literal.AppendJSON(append(out, ' '), v, row)
				}
			}
			if g.Expires != nil {
				out = literal.AppendJSON(append(out, " until "...), g.Expires, row)
			}
			for i, name := range g.TagNames {
				out = literal.AppendJSON(fmt.Appendf(out, " %s=", name), &g.Tags.Columns[i], row)
			}
			out = append(out, '\n')
		}
	}
	return string(out)
}

func textRows(rows ...[]string) *column.Batch {
	b := &column.Batch{}
	for range rows[0] {
		b.Columns = append(b.Columns, column.Vector{Type: column.String})
	}
	for _, row := range rows {
		values := make([]column.Value, len(row))
		for i, cell := range row {
			values[i] = column.Value{Type: column.String, Text: cell, Null: cell == "<null>"}
		}
		b.AppendValues(values...)
	}
	return b
}
