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

// A testScope holds streams, tables, materialized windows and prepared queries.
type testScope map[string]any

func (s testScope) Lookup(name string) plan.Source {
	source, _ := s[strings.ToLower(name)].(plan.Source)
	return source
}

func (s testScope) Window(name string) *plan.Materialized {
	w, _ := s[strings.ToLower(name)].(*plan.Materialized)
	return w
}

func (s testScope) Query(name string) *Prepared {
	p, _ := s[strings.ToLower(name)].(*Prepared)
	return p
}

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
var world = withQueries(testScope{
	"s": &plan.Stream{Name: "s", Columns: columnsOf(
		"ts timestamp, n int, f double, w string, ok bool, wait interval, doc json, tags string[], nums int[]")},
	"trades": &plan.Stream{Name: "trades", Columns: columnsOf("ts timestamp, sym string, price double, size int")},
	"quotes": &plan.Stream{Name: "Quotes", Columns: columnsOf("ts timestamp, Sym string, bid double")},
	"clicks": &plan.Stream{Name: "clicks", Time: plan.NoTime, Columns: columnsOf(
		"user string, venue.country string, venue.city string, Page Title string, value int, end int, from string")},
	"firms":  &plan.Table{Name: "firms", Time: plan.NoTime, Columns: columnsOf("sym string, sector string")},
	"caps":   &plan.Table{Name: "caps", Columns: columnsOf("ts timestamp, sym string, cap int")},
	"banned": &plan.Table{Name: "banned", Time: plan.NoTime, Key: []int{0}, Columns: columnsOf("sym string, why string")},
})

func withQueries(scope testScope) testScope {
	trades, _ := scope["trades"].(*plan.Stream)
	scope["recent"], _ = PrepareWindow("Recent", "SIZE 2 TUPLES PARTITION BY sym", trades, Limits{})
	for name, sql := range map[string]string{
		"big":    "SELECT sym, size FROM trades WHERE size > 100",
		"totals": "SELECT sym, sum(size) AS total FROM trades GROUP BY sym",
		"bars":   "SELECT RSTREAM(sym, sum(size) AS volume) FROM trades [RANGE 1m SLIDE 1m] GROUP BY sym",
		"above":  "SELECT sym FROM trades WHERE price > :level",
	} {
		scope[name], _ = Prepare(name, sql, scope, Limits{})
	}
	return scope
}

// A step of a script is some comment lines, a query on lines that start with "> ", and what must come of it.
// A blank line ends it. See ruleOf for how to give options and further texts.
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

// ruleOf reads the query of a step. A line "AND INTO" begins a further text, and options come last,
// each on a line such as "SET alert by=a,b period=5m" or "SET once".
func ruleOf(text string) (sqls []string, options Options) {
	lines := strings.Split(text, "\nSET ")
	for _, line := range lines[1:] {
		h := &Hold{}
		for word := range strings.FieldsSeq(line) {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "alert":
				options.Alert = h
			case "throttle":
				options.Throttle = h
			case "once":
				options.Once = true
			case "by":
				h.By, h.HasBy = strings.FieldsFunc(value, func(r rune) bool { return r == ',' }), true
			case "period":
				h.Period = value
			}
		}
	}
	return strings.Split(lines[0], "\nAND INTO\n"), options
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
		sqls, _ := ruleOf(sql)
		text += printProblem(sqls, p)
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
