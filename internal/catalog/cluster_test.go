package catalog_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/partition"
)

// TestWhatAClusterTakes reads a script whose first file declares the sources. Each other file has cases: a line of SQL
// or of a rule file, and indented under it which partitions answer it, or else why it is refused.
func TestWhatAClusterTakes(t *testing.T) {
	const path = "testdata/cluster.script"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range archive.Files[1:] {
		var got strings.Builder
		for line := range strings.Lines(string(file.Data)) {
			if strings.HasPrefix(line, " ") {
				continue
			}
			if got.WriteString(line); line == "\n" || line[0] == '#' {
				continue
			}
			got.WriteString(verdict(t, archive.Files[0].Data, line, 4))
			if alone := verdict(t, archive.Files[0].Data, line, 1); strings.Contains(alone, "^") && file.Name != "files" {
				t.Errorf("a cluster of one partition refuses %s%s", line, alone)
			}
		}
		if !*update && got.String() != string(file.Data) {
			t.Errorf("got:\n%s\nwant:\n%s", &got, file.Data)
		}
		archive.Files[i+1].Data = []byte(got.String())
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func verdict(t *testing.T, sources []byte, line string, partitions int) (text string) {
	c := catalog.NewStored()
	if err := c.Enter(partition.Share{Count: partitions}); err != nil {
		t.Fatal(err)
	}
	if added, problems := c.Add("sources.yaml", sources, ""); added == nil {
		t.Fatal(problems)
	}
	name := "case.yaml"
	if first, _, _ := strings.Cut(line, " "); !strings.HasSuffix(first, ":") {
		name, line = "case.sql", strings.TrimSpace(line)+" INTO q"
	}
	added, problems := c.Add(name, []byte(line), "")
	if added != nil {
		isHome := len(added.Queries) > 0 && added.Queries[len(added.Queries)-1].Home || len(added.Queries) == 0 && added.Windows[0].Home
		return map[bool]string{true: "  home\n", false: "  all\n"}[isHome]
	}
	for _, p := range problems {
		if !p.Warning {
			text += fmt.Sprintf("%*s\n  %s\n  %s\n", max(p.Column, 2), "^", p.Message, p.Hint)
		}
	}
	return text
}

func TestRulesAreCheckedForAClusterBeforeItIsJoined(t *testing.T) {
	const streams = "streams: {s: {columns: {k: int}, partition_by: k}}\n"
	total := catalog.ReloadText("rules.yaml", streams+`queries: [{name: q, sql: "SELECT count(*) FROM s [RANGE 1m]"}]`)
	problems, _ := errors.AsType[catalog.Problems](catalog.CheckForCluster(total, 2))
	if len(problems) != 1 || !strings.HasPrefix(problems.Error(), "rules.yaml:2:48: in a cluster, s is split by k") {
		t.Errorf("for two partitions: %v", problems)
	}
	if err := errors.Join(catalog.CheckForCluster(total, 1), catalog.CheckForCluster(catalog.ReloadText("rules.yaml", streams), 2)); err != nil {
		t.Error(err)
	}
}
