package examples

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq"
)

const market = `
streams:
  trades: {columns: {ts: timestamp, sym: string, price: double, size: int}, time: ts}
  quotes: {columns: {ts: timestamp, sym: string, bid: double}, time: ts}
`

var (
	languagePages = []string{"language.md", "windows.md", "aggregates.md", "joins.md"}

	queryBlock = regexp.MustCompile("```(sql|yaml)\n([^`]*)```\n(?:\n```\n([^`]*)```)?")
	tradeRow   = regexp.MustCompile(`(?m)^\| (\d\d:\d\d) \| (\w+) \| (\d+) \|$`)
)

// Every query on these pages loads with no warning. One that is followed by results gives them, in that order.
func TestTheLanguagesQueries(t *testing.T) {
	trades := "ts,sym,price,size\n"
	for _, row := range tradeRow.FindAllStringSubmatch(readPage(t, "../docs/language.md"), -1) {
		trades += fmt.Sprintf("2026-03-04 %s,%s,%s,1\n", row[1], row[2], row[3])
	}
	for _, name := range languagePages {
		blocks := queryBlock.FindAllStringSubmatch(readPage(t, filepath.Join("..", "docs", name)), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no queries", name)
		}
		for _, block := range blocks {
			for query := range strings.SplitSeq(block[2], "\n\n") {
				if block[1] == "sql" {
					query = fmt.Sprintf("sql: %q", query)
				}
				if got, want := answer(t, query, trades), block[3]; want != "" && got != want {
					t.Errorf("%s: %s\ngave\n%sand not\n%s", name, query, got, want)
				}
			}
		}
	}
}

// answer runs an entry of a rule file's queries, and returns its results as the pages show them.
func answer(t *testing.T, query, trades string) string {
	var log, lines strings.Builder
	engine, err := eddyq.Open(eddyq.Options{Recorded: true, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	check(t, err)
	defer engine.Close()
	check(t, engine.Define(market+"queries:\n- name: q\n  "+strings.ReplaceAll(query, "\n", "\n  ")))
	// Only a relation can take an alert, and only a relation's results have signs.
	isRelation := engine.Register(eddyq.Query{Name: "probe", SQL: "SELECT * FROM q", Alert: &eddyq.Alert{By: []string{}}}) == nil
	_, err = engine.Subscribe("q", func(r eddyq.Result) {
		lines.WriteString(show(r.Time) + " ")
		if r.Removed {
			lines.WriteString(" -")
		} else if isRelation {
			lines.WriteString(" +")
		}
		for _, column := range r.Columns() {
			lines.WriteString(" " + show(r.Row()[column]))
		}
		lines.WriteString("\n")
	})
	check(t, err)
	_, err = engine.Load("trades", strings.NewReader(trades))
	check(t, errors.Join(err, engine.Finish()))
	if log.Len() > 0 {
		t.Errorf("%s: %s", query, log.String())
	}
	return lines.String()
}

func show(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case time.Time:
		return strings.TrimSuffix(value.Format(time.TimeOnly), ":00")
	}
	return fmt.Sprint(value)
}
