package eddyq_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq"
)

const numbers = `streams: {s: {columns: {n: int, text: string}}}`

func TestRegisterKeepsTextAsItIs(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	for _, text := range []string{"a: b # c", `"\n`, "x\r\ny\u2028\u0085\t", "\nstreams: {t: {}}", "😀\x01\x7f\ufeff"} {
		ok(t, r.Register(eddyq.Query{Name: "null", SQL: "SELECT n -- a comment\nFROM s WHERE text = '" + text + "'"}))
		must(r.Push("s", eddyq.Row{"n": 1, "text": text}, eddyq.Row{"n": 2, "text": text + " "}))
		r.expect("null + 1")
		ok(t, r.Unregister("NULL"))
	}
	if r.log.Len() > 0 {
		t.Error(r.log.String())
	}
}

func TestSourcesAndSinksHaveNoEffect(t *testing.T) {
	dir := t.TempDir()
	in, out := filepath.Join(dir, "in.csv"), filepath.Join(dir, "out.ndjson")
	ok(t, os.WriteFile(in, []byte("n\n7\n"), 0o600))
	r := newRig(t, eddyq.Options{}, "streams: {s: {columns: {n: int}, source: {file: {path: '"+in+"'}}}}\n"+
		"sinks: {out: {file: {path: '"+out+"'}, queue_size: 1, when_full: block}}")
	ok(t, r.Define("queries: [{name: q, sql: SELECT n FROM s, to: out}]"))
	for range 2 {
		must(r.Push("s", eddyq.Row{"n": 1}))
		r.expect("q + 1")
	}
	if _, err := os.Stat(out); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the sink's file gave %v", err)
	}
}

func TestRegisterErrors(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	for _, c := range []struct{ name, sql, want string }{
		{"q", "SELECT '日本\"\\',\tm FROM s", "q:1:16: unknown column \"m\"\n  SELECT '日本\"\\', m FROM s\n                   ^"},
		{"q", "SELECT n\r\n  FROM t", "q:2:8: "},
		{"q", "SELECT n FROM s WHERE", "q:1:17: "},
		{"q", " ", "q: the query has no SQL"},
		{"q", "SELECT '\xff'", "not valid UTF-8"},
		{"", "SELECT n FROM s", "it has no Name"},
		{"S", "SELECT n FROM s", `S: duplicate name "S"`},
	} {
		err := r.Register(eddyq.Query{Name: c.name, SQL: c.sql})
		if fails(t, err, c.want); !errors.As(err, new(*eddyq.RuleError)) {
			t.Errorf("%v is not a RuleError", err)
		}
	}
}

func TestDefineAddsAllOrNothing(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	err := r.Define("queries:\n- {name: good, sql: SELECT n FROM s}\n- {name: bad, sql: SELECT m FROM s}")
	if bad, _ := errors.AsType[*eddyq.RuleError](err); bad == nil || bad.File != "rules" || bad.Line != 3 || bad.Column != 27 {
		t.Errorf("got %#v", bad)
	}
	must(r.Push("s", eddyq.Row{"n": 1}))
	r.expect()
}

func TestWarningsAreLogged(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers)
	ok(t, r.Register(eddyq.Query{Name: "q", SQL: "SELECT n\nFROM s [RANGE 3]"}))
	if log := r.log.String(); !strings.Contains(log, "level=WARN") || !strings.Contains(log, "at=q:2:") {
		t.Errorf("logged %q", log)
	}
}

func TestDefineFileLoadsTables(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) string {
		ok(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	write("t.csv", "n,name\n1,one\ntwo,2\n")
	rules := func(name, onError string) string {
		return write("rules.yaml", "tables: {"+name+": {columns: {n: int, name: string}, file: t.csv, on_error: "+onError+"}}\n"+
			"queries: [{name: q, sql: SELECT name FROM s JOIN "+name+" USING (n)}]")
	}
	for _, recorded := range []bool{false, true} {
		r := newRig(t, eddyq.Options{Recorded: recorded}, numbers)
		err := r.DefineFile(rules("strict", "fail"))
		if bad, _ := errors.AsType[*eddyq.RowError](err); bad == nil || bad.Line != 3 || bad.Column != "n" {
			t.Errorf("got %v", err)
		}
		ok(t, r.DefineFile(rules("lax", "skip")))
		must(r.Push("s", eddyq.Row{"n": 1}))
		if r.expect("q + one"); !strings.Contains(r.log.String(), "skipped 1 bad rows") {
			t.Errorf("logged %q", r.log.String())
		}
	}
}

func TestUnknownNames(t *testing.T) {
	r := newRig(t, eddyq.Options{}, trades)
	for want, err := range map[string]error{
		`stream or table "trade" not found (did you mean "trades"?)`: errorOf(r.Push("trade")),
		`stream or table "dear" not found: that is a query`:          errorOf(r.NewBatch("dear")),
		`stream or table "x" not found`:                              errorOf(r.Load("x", strings.NewReader(""))),
		`query "trades" not found: that is a stream`:                 r.Unregister("trades"),
		`query "" not found`:                                         errorOf(r.Subscribe("", func(eddyq.Result) {})),
		`query "y" not found`:                                        r.AddInstances("y"),
		`query "z" not found`:                                        errorOf(r.RemoveInstances("z", "a")),
	} {
		if fails(t, err, want); !errors.Is(err, eddyq.ErrNotFound) {
			t.Errorf("%v is not ErrNotFound", err)
		}
	}
	fails(t, r.AddInstances("dear"), "not a template")
}

func TestInstances(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers+`
queries: [{name: q, sql: "SELECT :id AS id, n FROM s WHERE n >= :least AND text = :text"}]`)
	instance := func(id string, least, text any) eddyq.Instance {
		return eddyq.Instance{ID: id, Params: eddyq.Row{"LEAST": least, "text": text}}
	}
	tagged := instance("half", 2.5, "NULL")
	tagged.Tags = map[string]string{"desk": "", "team": "ops"}
	ok(t, r.AddInstances("Q", instance("exact", int64(1<<53+1), "007"), tagged, instance("never", nil, nil)))
	must(r.Push("s", eddyq.Row{"n": 1 << 53, "text": "007"}, eddyq.Row{"n": 1<<53 + 1, "text": "007"}, eddyq.Row{"n": 2, "text": "NULL"}))
	r.expect("exact + exact 9007199254740993")

	must(r.Push("s", eddyq.Row{"n": 3, "text": "NULL"}))
	kept := r.results[0]
	r.expect("half + half 3")
	ok(t, r.AddInstances("q", instance("half", 4, "NULL")))
	if removed := must(r.RemoveInstances("q", "exact", "unknown")); removed != 1 {
		t.Errorf("removed %d", removed)
	}
	must(r.Push("s", eddyq.Row{"n": 3, "text": "NULL"}, eddyq.Row{"n": 1 << 60, "text": "007"}, eddyq.Row{"n": 4, "text": "NULL"}))
	r.expect("half + half 4")
	const want = `{"query":"q","id":"half","tags":{"desk":"","team":"ops"},"ts":"2026-03-04T12:00:00.000000008Z","op":"+","row":{"id":"half","n":3}}`
	if kept.String() != want {
		t.Errorf("a result that was kept is now %s", kept)
	}

	for want, bad := range map[string]eddyq.Instance{
		"q: row 2: column least: expected double, got Go type string": instance("b", "1", "x"),
		"q: row 2: column text: expected string, got Go type int":     instance("b", 1, 7),
		"q: row 2: column text: the instance has no value":            {ID: "b", Params: eddyq.Row{"least": 1}},
		`column lest: no such parameter (did you mean "least"?)`:      {ID: "b", Params: eddyq.Row{"lest": 1}},
		"q: row 2: the instance has no ID":                            instance("", 1, "x"),
		`q: row 2: duplicate id "a"`:                                  instance("a", 1, "x"),
	} {
		fails(t, r.AddInstances("q", instance("a", 0, "x"), bad), want)
	}
	must(r.Push("s", eddyq.Row{"n": 1, "text": "x"}))
	r.expect()
}

func TestParametersOfTime(t *testing.T) {
	r := newRig(t, eddyq.Options{}, numbers+`
queries: [{name: q, sql: "SELECT n FROM s [RANGE :span]"}]`)
	fails(t, r.AddInstances("q", eddyq.Instance{ID: "a", Params: eddyq.Row{"span": -time.Second}}), "row 1")
	ok(t, r.AddInstances("q", eddyq.Instance{ID: "a", Params: eddyq.Row{"span": 1500 * time.Millisecond}}))
	must(r.Push("s", eddyq.Row{"n": 1}))
	r.now = second(1)
	ok(t, r.Tick())
	r.expect("a + 1")
	r.now = second(2)
	ok(t, r.Tick())
	r.expect("a - 1")
}
