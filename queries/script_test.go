package queries

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

var update = flag.Bool("update", false, "rewrite the scripts under testdata with the present output")

type testScope map[string]plan.Source

func (s testScope) Lookup(name string) plan.Source { return s[strings.ToLower(name)] }

func (s testScope) Window(string) *plan.Materialized { return nil }

func (s testScope) Query(string) *Prepared { return nil }

func (s testScope) Names() []string { return slices.Collect(maps.Keys(s)) }

// columnsOf reads "name type, …".
func columnsOf(list string) []column.Field {
	var fields []column.Field
	for entry := range strings.SplitSeq(list, ", ") {
		cut := strings.LastIndexByte(entry, ' ')
		name, array := strings.CutSuffix(entry[cut+1:], "[]")
		t := typesByName[name]
		if array {
			t = column.ArrayOf(t)
		}
		fields = append(fields, column.Field{Name: entry[:cut], Type: t})
	}
	return fields
}

// world is what the scripts query.
var world = testScope{
	"s": &plan.Stream{Name: "s", Columns: columnsOf(
		"ts timestamp, n int, f double, w string, ok bool, wait interval, doc json, tags string[], nums int[]")},
	"trades": &plan.Stream{Name: "trades", Columns: columnsOf("ts timestamp, sym string, price double, size int")},
	"quotes": &plan.Stream{Name: "Quotes", Columns: columnsOf("ts timestamp, Sym string, bid double")},
	"clicks": &plan.Stream{Name: "clicks", Time: plan.NoTime, Columns: columnsOf(
		"user string, venue.country string, venue.city string, Page Title string, value int, end int, from string")},
	"firms":  &plan.Table{Name: "firms", Time: plan.NoTime, Columns: columnsOf("sym string, sector string")},
	"caps":   &plan.Table{Name: "caps", Columns: columnsOf("ts timestamp, sym string, cap int")},
	"recent": &plan.Node{Operator: plan.Changes},
}

// A step of a script is some comment lines, a query on lines that start with "> ", and what must come of it.
// A blank line ends it.
type step struct{ head, sql, want string }

func readScripts(tb testing.TB) map[string][]step {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		tb.Fatal("no scripts:", err)
	}
	scripts := make(map[string][]step)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		for paragraph := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n\n") {
			var s step
			for line := range strings.Lines(paragraph + "\n") {
				switch sql, isSQL := strings.CutPrefix(line, "> "); {
				case isSQL:
					s.head, s.sql = s.head+line, s.sql+sql
				case strings.HasPrefix(line, "#"):
					s.head += line
				default:
					s.want += line
				}
			}
			s.sql = strings.TrimSuffix(s.sql, "\n")
			scripts[path] = append(scripts[path], s)
		}
	}
	return scripts
}

func TestScripts(t *testing.T) {
	for path, steps := range readScripts(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var paragraphs []string
			for _, s := range steps {
				got := outcome(t, s.sql)
				if got != s.want && !*update {
					t.Errorf("%sgot:\n%swant:\n%s", s.head, got, s.want)
				}
				paragraphs = append(paragraphs, s.head+got)
			}
			if *update {
				if err := os.WriteFile(path, []byte(strings.Join(paragraphs, "\n")), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// outcome prints a query's problems and its plan. A template with Numbers also has its plan for Ints.
func outcome(t *testing.T, sql string) string {
	prepared, problems := prepareSoundly(t, sql)
	var text string
	for _, p := range problems {
		text += printProblem(sql, p)
	}
	if prepared == nil {
		return text
	}
	if len(prepared.Params) > 0 {
		text += "takes " + joinEach(prepared.Params, func(p Param) string {
			if p.Number {
				return p.Name + " number"
			}
			return p.Name + " " + p.Type.String()
		}) + "\n"
	}
	text += printPlan(prepared.Plan(nil))
	if ints := prepared.Plan(slices.Repeat([]column.Type{column.Int}, len(prepared.Params))); printPlan(ints) != printPlan(prepared.Plan(nil)) {
		text += "for ints it " + printPlan(ints)
	}
	return text
}
