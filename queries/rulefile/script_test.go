package rulefile_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/eddyq/eddyq/queries/rulefile"
)

var update = flag.Bool("update", false, "rewrite the .want files of the scripts")

// TestScripts unpacks each archive. For each NAME.want in it, loading NAME.sql (or else NAME.yaml) must give
// that text: the problems, and the definitions if none is an error.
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
				got := describe(rulefile.Load(rules, rulefile.DefaultLimits()))
				if !*update && slashed(got) != slashed(string(file.Data)) {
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

// slashed hides the way that Windows writes paths.
func slashed(text string) string {
	return strings.NewReplacer(`\\`, "/", `\`, "/").Replace(strings.TrimSpace(text))
}

func describe(rules *rulefile.Rules, problems rulefile.Problems) string {
	var out strings.Builder
	for _, p := range problems {
		fmt.Fprintln(&out, p)
	}
	if problems.HasErrors() {
		return out.String()
	}
	for _, s := range rules.Sources {
		fmt.Fprintf(&out, "%s%s\n", s.Name.Value, settings("table", s.Table, "time", s.Time+1, "lateness", s.Lateness,
			"key", s.Key, "file", s.File.Value, "nulls", s.Nulls, "skip", s.SkipBad, "decimal", strings.Trim(string(s.Decimal), "\x00")))
		for _, c := range s.Columns {
			fmt.Fprintf(&out, "  %s %s%s\n", c.Name.Value, c.Type,
				settings("length", c.MaxLength, "from", c.From, "format", c.Format, "zone", c.Zone))
		}
	}
	for _, w := range rules.Windows {
		fmt.Fprintf(&out, "%s: %s [%s]\n", w.Name.Value, w.Stream.Value, w.Window.Value)
	}
	for _, i := range rules.Indexes {
		fmt.Fprintf(&out, "index on %s %q%s\n", i.Window.Value, values(i.Columns), settings("name", i.Name.Value, "hash", i.Hash))
	}
	for _, q := range rules.Queries {
		fmt.Fprintf(&out, "%s: %q%s\n", q.Name.Value, q.SQL.Value, querySettings(q))
		for _, sql := range q.More {
			fmt.Fprintf(&out, "  and %q\n", sql.Value)
		}
		if q.Params == nil {
			continue
		}
		if q.Params.File.Value != "" {
			fmt.Fprintln(&out, " ", q.Params.File.Value)
		}
		for _, row := range q.Params.Rows {
			out.WriteString(" ")
			for _, cell := range row.Cells {
				fmt.Fprintf(&out, " %s=%s%s", cell.Name.Value, cell.Value.Value, settings("NULL", cell.Null))
			}
			out.WriteString("\n")
		}
	}
	if rules.Limits != rulefile.DefaultLimits() {
		fmt.Fprintf(&out, "%+v\n", rules.Limits)
	}
	return out.String()
}

func querySettings(q *rulefile.Query) string {
	text := settings("description", q.Description, "once", q.Once, "declared", q.Output != nil)
	for i, h := range []*rulefile.Hold{q.Alert, q.Throttle} {
		if h != nil {
			text += settings("alert", i == 0, "throttle", i == 1, "has by", h.ByKey.Value != "", "by", values(h.By), "period", h.Period.Value)
		}
	}
	if v := q.View; v != nil {
		text += settings("view", true, "live", v.Live, "restart", v.AutoRestart, "topic", v.Topic, "retain", v.Retain,
			"or replace", v.OrReplace, "if not exists", v.IfNotExists)
	}
	return text
}

func values(texts []rulefile.Text) (values []string) {
	for _, text := range texts {
		values = append(values, text.Value)
	}
	return values
}

// settings prints pairs of a name and a value, less those that are not set.
func settings(pairs ...any) (text string) {
	for i := 0; i < len(pairs); i += 2 {
		switch value := fmt.Sprint(pairs[i+1]); value {
		case "", "0", "false", "[]", "UTC":
		case "true":
			text += fmt.Sprintf(" (%s)", pairs[i])
		default:
			text += fmt.Sprintf(" (%s %s)", pairs[i], value)
		}
	}
	return text
}
