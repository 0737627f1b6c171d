package rulefile_test

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/eddyq/eddyq/queries/rulefile"
)

// FuzzParse checks that any text gives problems that are placed and bounded, and never a panic.
func FuzzParse(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			if ext := filepath.Ext(file.Name); ext == ".yaml" || ext == ".sql" {
				f.Add(string(file.Data), ext == ".sql")
			}
		}
	}
	dir, limits := f.TempDir(), rulefile.DefaultLimits()
	limits.RuleFileSize = 1 << 16
	f.Fuzz(func(t *testing.T, text string, isScript bool) {
		if strings.Contains(text, "include") && strings.Contains(text, "/") {
			t.Skip("it could name a file outside the test's folder")
		}
		name := "rules.yaml"
		if isScript {
			name = "rules.sql"
		}
		rules, problems := rulefile.Parse(name, []byte(text), dir, limits)
		for _, q := range rules.Queries {
			for offset := range q.SQL.Value[:min(len(q.SQL.Value), 50)] {
				problems = append(problems, q.SQL.At(offset).Problem("here", ""))
			}
		}
		for _, p := range problems {
			if p.Line < 1 || p.Column < 1 || p.Message == "" || utf8.RuneCountInString(p.Excerpt) > 200 || strings.Count(p.String(), "\n") > 3 {
				t.Fatalf("malformed problem: %#v", p)
			}
		}
	})
}
