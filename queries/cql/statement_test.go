package cql_test

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/eddyq/eddyq/queries/cql"
)

func TestStatementsThatActOnDefinitions(t *testing.T) {
	type outcome struct {
		action          cql.Action
		verb, name      string
		ifExists, force bool
	}
	for text, want := range map[string]outcome{
		"ALTER VIEW v PAUSE":           {cql.PauseView, "ALTER VIEW", "v", false, false},
		"alter view v resume;":         {cql.ResumeView, "alter view", "v", false, false},
		"ALTER VIEW v REBUILD":         {cql.RebuildView, "ALTER VIEW", "v", false, false},
		"ALTER VIEW v REBUILD FORCE":   {cql.RebuildView, "ALTER VIEW", "v", false, true},
		`TRUNCATE "a ""b"""`:           {cql.Truncate, "TRUNCATE", `a "b"`, false, false},
		"DROP QUERY if":                {cql.DropQuery, "DROP QUERY", "if", false, false},
		"DROP VIEW IF EXISTS v":        {cql.DropView, "DROP VIEW", "v", true, false},
		"DROP WINDOW w":                {cql.DropWindow, "DROP WINDOW", "w", false, false},
		"DROP INDEX i":                 {cql.DropIndex, "DROP INDEX", "i", false, false},
		"DROP TABLE t":                 {cql.DropTable, "DROP TABLE", "t", false, false},
		"; DROP STREAM s; -- the last": {cql.DropStream, "DROP STREAM", "s", false, false},
	} {
		all := slices.Collect(cql.Statements(text))
		if len(all) != 1 || all[0].Err != nil {
			t.Fatalf("%s gave %+v", text, all)
		}
		s := all[0]
		if got := (outcome{s.Action, s.Verb.In(text), s.Name.Text, s.IfExists, s.Force}); got != want {
			t.Errorf("%s gave %+v", text, got)
		}
	}
}

func TestAStatementInAnotherEncodingSaysSo(t *testing.T) {
	all := slices.Collect(cql.Statements("CREATE TABLE caf\xe9 (n int); -- caf\xe9\nCREATE TABLE t (n int)"))
	if len(all) != 2 || all[0].Err == nil || all[0].Err.Message != "the byte 0xe9 is not UTF-8" || all[1].Err != nil {
		t.Errorf("got %+v", all)
	}
}

// FuzzStatements checks that any text is cut into statements that follow each other, and that a query keeps its places.
func FuzzStatements(f *testing.F) {
	f.Add("CREATE INPUT STREAM s (a.b string(4)[], ts timestamp) TIME ts LATENESS 2s; CREATE TABLE t (id int, PRIMARY KEY (id))")
	f.Add("CREATE DISK MATERIALIZED WINDOW w AS s [SIZE 5 TUPLES] CREATE INDEX i ON w USING HASH (a, b); DROP VIEW v")
	f.Add(`SELECT a INTO "é" FROM s; CREATE OR REPLACE VIEW v (SELECT ';') OPTIONS (LIVE = true; x = 'y'); /* '`)
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for s := range cql.Statements(text) {
			if s.Offset < end || !s.Written() || s.End > len(text) || !s.Whole && s.Err == nil {
				t.Fatalf("after %d came %+v", end, s)
			}
			if s.Err != nil && (s.Err.Offset < s.Offset || s.Err.End > len(text) || s.Err.Message == "") {
				t.Fatalf("the statement at %d has the error %#v", s.Offset, s.Err)
			}
			if s.Whole && utf8.RuneCountInString(s.SQL(text)) != utf8.RuneCountInString(s.Query.In(text)) {
				t.Fatalf("%q became %q", s.Query.In(text), s.SQL(text))
			}
			end = s.End
		}
	})
}
