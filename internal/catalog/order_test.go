package catalog_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
)

func TestALaterQueryReadsAnEarlierOne(t *testing.T) {
	c := parse(t, base, "")
	c.Query("all").TakePlan()
	added, problems := c.Add("more.sql", []byte(`
		SELECT sym FROM dear INTO names;
		CREATE VIEW dear AS SELECT * FROM "all" WHERE price > 9;
		SELECT price FROM dear INTO prices;`), "")
	if added == nil {
		t.Fatal(problems)
	}
	var order []string
	for _, q := range added.InputsFirst() {
		order = append(order, q.Name)
	}
	if !slices.Equal(order, []string{"dear", "names", "prices"}) {
		t.Errorf("the order is %v", order)
	}
	if sources := c.Query("names").Sources; len(sources) != 1 || sources[0] != c.Source("trades").Plan() {
		t.Errorf("the last reader's sources are %v", sources)
	}

	for name, want := range map[string]string{
		"all":  `the query "all" is read by "dear": remove its readers first`,
		"dear": `the view "dear" is read by "names" and 1 more: remove its readers first`,
	} {
		if err := c.RemoveQuery(name); !errors.Is(err, catalog.ErrInUse) || err.Error() != want {
			t.Errorf("removing %s gave %v", name, err)
		}
	}
	if added, _ := c.Add("bad.sql", []byte("SELECT * FROM prices INTO fine; SELECT x FROM prices INTO wrong"), ""); added != nil {
		t.Fatal("a wrong query was added")
	}
	for _, name := range []string{"prices", "names", "dear", "all"} {
		if err := c.RemoveQuery(name); err != nil {
			t.Error(err)
		}
	}
}

func TestWhatIsInUseStaysAsItIs(t *testing.T) {
	c := parse(t, base+"views: [{name: v, sql: SELECT sym FROM trades}]\nwindows: {w: {stream: trades, window: ROWS 1}}", "")
	for text, want := range map[string]string{
		"CREATE VIEW IF NOT EXISTS v AS SELECT price FROM trades": "",
		"CREATE OR REPLACE VIEW v AS SELECT price FROM trades":    "there is a view of that name",
		"CREATE INDEX i ON w (sym)":                               `the window "w" is in use already`,
	} {
		_, problems := c.Add("more.sql", []byte(text), "")
		if problems.HasErrors() != (want != "") || !strings.Contains(problems.String(), want) {
			t.Errorf("%s gave %v", text, problems)
		}
		if len(c.Queries) != 3 || c.Query("v").SQL != "SELECT sym FROM trades" || c.Window("w").Indexes != nil {
			t.Errorf("%s changed the catalog", text)
		}
	}
}

func TestReadersFollowTheirInputsWhateverTheOrderWritten(t *testing.T) {
	const count = 300
	script := []byte("CREATE INPUT STREAM q0 (n int);")
	for i := range count {
		q := 1 + i*7%count
		script = fmt.Appendf(script, "SELECT n FROM q%d WHERE n > %d INTO q%[2]d;\n", q/2, q)
	}
	added, problems := catalog.New().Add("tree.sql", script, "")
	if added == nil {
		t.Fatal(problems)
	}
	ordered := added.InputsFirst()
	for i, q := range ordered {
		if q.Name != "q1" && (len(q.Reads) != 1 || !slices.Contains(ordered[:i], q.Reads[0])) {
			t.Fatalf("%s comes before what it reads", q.Name)
		}
	}
}
