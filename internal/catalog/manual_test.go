package catalog_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
)

func TestTheManualsExamplesLoad(t *testing.T) {
	page, err := os.ReadFile("../../docs/rule-files.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write(t, dir, "streams.yaml", nil)
	examples := regexp.MustCompile("(?s)```yaml(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		if c, problems := catalog.Parse("example", example[1], dir); c == nil {
			t.Error(problems)
		}
	}

	_, problems := catalog.Parse("rules.yaml", []byte(`streams: {trades: {columns: {price: double}}}
queries:
  - name: q
    sql: SELECT prise FROM trades`), dir)
	if len(problems) != 1 || !strings.Contains(strings.ReplaceAll(string(page), "\r", ""), problems.String()) {
		t.Errorf("the page does not show\n%v", problems)
	}
}
