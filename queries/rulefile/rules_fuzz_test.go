package rulefile_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/eddyq/eddyq/internal/catalog"
)

var (
	lineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	namesFile = regexp.MustCompile(`(?s)(include|params|file).*([/\\]|\.\.)`)
)

// FuzzRules loads a text as the commands do, SQL and parameters included. It must load or give a reason, and every
// problem must lie inside the text. The fuzzer itself reports a panic or a hang.
func FuzzRules(f *testing.F) {
	for _, pattern := range []string{"testdata/*.txtar", "../../internal/catalog/testdata/*.txtar", "../../cmd/eddyq/testdata/*.txtar"} {
		paths, _ := filepath.Glob(pattern)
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
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, isScript bool) {
		if namesFile.MatchString(text) {
			t.Skip("it could name a file outside the test's folder")
		}
		name := "rules.yaml"
		if isScript {
			name = "rules.sql"
		}
		rules, problems := catalog.Parse(name, []byte(text), dir)
		if (rules == nil) != problems.HasErrors() {
			t.Fatalf("got the catalog %v with the problems %v", rules, problems)
		}
		lines := lineBreak.Split(text, -1)
		// The lines of UTF-16 are not those of its bytes.
		measured := !strings.Contains(text, "\x00") && !strings.HasPrefix(text, "\xff\xfe") && !strings.HasPrefix(text, "\xfe\xff")
		if isScript { // where only YAML takes the rarer breaks for the ends of lines
			measured = measured && !strings.ContainsAny(text, "\u0085\u2028\u2029")
		}
		for _, p := range problems {
			if p.File != name || p.Line < 1 || p.Column < 1 || p.Message == "" ||
				measured && (p.Line > len(lines) || p.Column > utf8.RuneCountInString(lines[p.Line-1])+1) {
				t.Fatalf("%q has the misplaced problem %#v", text, p)
			}
		}
	})
}
