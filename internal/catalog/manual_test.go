package catalog_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
)

func TestTheManualsExamplesLoad(t *testing.T) {
	for _, page := range []struct{ path, language, name, mistake string }{
		{"rule-files.md", "yaml", "rules.yaml", "streams: {trades: {columns: {price: double}}}\nqueries:\n  - name: q\n    sql: SELECT prise FROM trades"},
		{"statements.md", "sql", "app.sql", "CREATE INPUT STREAM s (n int);\nCREATE MATERIALISED WINDOW w AS s [ROWS 5];"},
	} {
		text, err := os.ReadFile("../../docs/" + page.path)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		write(t, dir, "streams.yaml", nil)
		examples := regexp.MustCompile("(?s)```"+page.language+"(.*?)```").FindAllSubmatch(text, -1)
		if len(examples) == 0 {
			t.Fatalf("%s has no examples", page.path)
		}
		for _, example := range examples {
			if c, problems := catalog.Parse(page.name, example[1], dir); c == nil {
				t.Error(problems)
			}
		}

		_, problems := catalog.Parse(page.name, []byte(page.mistake), dir)
		if len(problems) != 1 || !strings.Contains(strings.ReplaceAll(string(text), "\r", ""), problems.String()) {
			t.Errorf("%s does not show\n%v", page.path, problems)
		}
	}
}
