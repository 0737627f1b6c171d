package cql

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the scripts under testdata with the present output")

// A step of a script is some comment lines, a query on a line that starts with "> ", and its tree or error.
// A blank line ends it.
type step struct{ head, text, want string }

func readScript(tb testing.TB, name string) (steps []step) {
	script, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(string(script), "\r", "")), "\n\n") {
		comments, rest, _ := strings.Cut("\n"+paragraph, "\n> ")
		text, want, _ := strings.Cut(rest, "\n")
		steps = append(steps, step{head: (comments + "\n> " + text + "\n")[1:], text: text, want: want})
	}
	return steps
}

var scripts = []string{"trees.txt", "errors.txt"}

func TestScripts(t *testing.T) {
	for _, name := range scripts {
		var paragraphs []string
		for _, s := range readScript(t, name) {
			got := outcome(t, s.text)
			if got != s.want && !*update {
				t.Errorf("%sgot:\n%s\nwant:\n%s", s.head, got, s.want)
			}
			paragraphs = append(paragraphs, s.head+got+"\n")
		}
		if *update {
			if err := os.WriteFile(filepath.Join("testdata", name), []byte(strings.Join(paragraphs, "\n")), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range scripts {
		for _, s := range readScript(f, name) {
			f.Add(s.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) { outcome(t, text) })
}

// outcome prints a query's tree or its error, and checks their spans on the way.
func outcome(t *testing.T, text string) string {
	tree, err := new(Parser).Parse(text, Limits{}, PipesJoin)
	if err == nil {
		return printer{t, text}.value(reflect.ValueOf(tree.Query), Span{0, len(text)})
	}
	if err.Hint == "" || strings.ContainsAny(err.Message, "\r\n") {
		t.Fatalf("%s\nhas the malformed error %+v", text, *err)
	}
	return fmt.Sprintf("error at %d «%s»: %s\n  %s", err.Offset, err.In(text), err.Message, err.Hint)
}

// A printer writes a node as Type{fields}, leaving out those that are zero. It writes a leaf as its text.
type printer struct {
	t    *testing.T
	text string
}

func (p printer) value(v reflect.Value, parent Span) string {
	if node, ok := reflect.TypeAssert[interface{ Place() Span }](v); ok {
		at := node.Place()
		if !at.Written() || at.Offset < parent.Offset || at.End > parent.End {
			p.t.Fatalf("%s\nhas a %T at %v, inside %v", p.text, node, at, parent)
		}
		switch node.(type) {
		case Span, Name, Type, *Literal, *Ref, *Param, *Star, *Unbounded:
			return at.In(p.text)
		}
		parent = at
	}
	var parts []string
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		return p.value(v.Elem(), parent)
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, p.value(v.Index(i), parent))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, x := range v.Fields() {
			switch {
			case x.IsZero(), field.Anonymous, field.Name == "Keyword" && p.value(x, parent) != "":
			case x.Kind() == reflect.Bool:
				parts = append(parts, field.Name)
			case strings.Contains(" X Expr Name Left Right Operator Terms Query Outputs List Arms Args Amount ", " "+field.Name+" "):
				parts = append(parts, p.value(x, parent))
			default:
				parts = append(parts, field.Name+":"+p.value(x, parent))
			}
		}
		if name := v.Type().Name(); len(parts) != 1 || name != "Output" && name != "Item" {
			return name + "{" + strings.Join(parts, " ") + "}"
		}
		return parts[0]
	default:
		return fmt.Sprint(v.Interface())
	}
}

func TestLimits(t *testing.T) {
	nest := func(open, inside, closing string) func(int) string {
		return func(n int) string { return strings.Repeat(open, n) + inside + strings.Repeat(closing, n) }
	}
	selecting := func(expr func(int) string) func(int) string { return func(n int) string { return "SELECT " + expr(n) } }
	for _, c := range []struct {
		query func(n int) string
		most  int
		limit string
	}{
		{nest("", "SELECT 1", " "), 1<<20 - len("SELECT 1"), "query_text"},
		{selecting(func(n int) string { return "x IN (1" + strings.Repeat(",1", n-1) + ")" }), 100_000, "in_list"},
		{selecting(nest("(", "x", ")")), 200, "query_depth"},
		{selecting(nest("(a OR b AND ", "x", ")")), 200, "query_depth"},
		{selecting(nest("NOT ", "x", "")), 200, "query_depth"},
		{selecting(nest("- ", "x", "")), 200, "query_depth"},
		{selecting(nest("", "x", " + 1")), 200, "query_depth"},
		{selecting(nest("(", "x", " + 1 + 1)")), 100, "query_depth"},
		{selecting(nest("f(", "x", ")")), 200, "query_depth"},
		{selecting(nest("a[", "x", "]")), 200, "query_depth"},
		{selecting(nest("ARRAY[", "x", "]")), 200, "query_depth"},
		{selecting(nest("a IN (", "x", ")")), 200, "query_depth"},
		{selecting(nest("CASE WHEN ", "x", " THEN 1 END")), 200, "query_depth"},
		{nest("SELECT * FROM (", "s", ")"), 200, "query_depth"},
		{nest("WITH a AS (", "SELECT 1", ") SELECT 1"), 200, "query_depth"},
		{nest("ISTREAM(", "SELECT 1", ")"), 200, "query_depth"},
		{nest("", "SELECT 1 FROM s", " CROSS JOIN s"), 200, "query_depth"},
		{nest("", "SELECT 1", " UNION SELECT 1 EXCEPT SELECT 1"), 100, "query_depth"},
	} {
		if _, err := new(Parser).Parse(c.query(c.most), Limits{}, PipesJoin); err != nil {
			t.Errorf("%s at %d: %v", c.query(2), c.most, err)
		}
		if _, err := new(Parser).Parse(c.query(c.most+1), Limits{}, PipesJoin); err == nil || !strings.Contains(err.Hint, c.limit) {
			t.Errorf("%s past %d: got %v, want to be told of %s", c.query(2), c.most, err, c.limit)
		}
		if _, err := new(Parser).Parse(c.query(c.most+1), Limits{Text: 2 << 20, Depth: 300, InList: 200_000}, PipesJoin); err != nil {
			t.Errorf("%s with higher limits: %v", c.query(2), err)
		}
	}
}

func TestChainsAreNotNesting(t *testing.T) {
	for _, link := range []string{" AND x = 1", " OR x = 1", " || x", " OR x AND y", " UNION ALL SELECT x"} {
		if _, err := new(Parser).Parse("SELECT x"+strings.Repeat(link, 10_000), Limits{Depth: 2}, PipesJoin); err != nil {
			t.Errorf("%s: %v", link, err)
		}
	}
}

func TestParamsAreNumberedByFirstUse(t *testing.T) {
	tree, err := new(Parser).Parse("SELECT :b, :A, :a, :B FROM s [ROWS :n]", Limits{}, PipesJoin)
	want := []Name{{Span: Span{7, 9}, Text: "b"}, {Span: Span{11, 13}, Text: "A"}, {Span: Span{35, 37}, Text: "n"}}
	if err != nil || !reflect.DeepEqual(tree.Params, want) {
		t.Errorf("got %v, %v; want %v", tree.Params, err, want)
	}
}

func TestOddText(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "expected SELECT, found the end of the query",
		"\ufeffSELECT\u00a0größe\r\n--\r": "Select{[größe]}",
		"SELECT 'caf\xe9'":                "the byte 0xe9 is not UTF-8",
		"SELECT \x1b[2J":                  `unexpected character '\x1b'`,
	} {
		if got := outcome(t, text); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestQuote(t *testing.T) {
	for name, want := range map[string]string{
		"price": "price", "venue.from": "venue.from", "end": "end",
		"from": `"from"`, "Trade Size": `"Trade Size"`, "7up": `"7up"`, `a"b`: `"a""b"`, "a.": `"a."`,
	} {
		if got := Quote(name); got != want {
			t.Errorf("Quote(%q) = %s, want %s", name, got, want)
		}
	}
}
