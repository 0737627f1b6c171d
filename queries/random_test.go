package queries

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// grammar lists the ways to write each part of a query. The first two of each lead to an end soonest.
// Every item is called a or b, so a name may mean an item of its own query, one further out, or nothing.
var grammar = map[byte][]string{
	'T': {"%Q", "%Q", "ISTREAM(%Q)", "RSTREAM(%Q)", "WITH c AS (%Q) SELECT a.n FROM c a LEFT JOIN c [ROWS 2] b ON %P",
		"SELECT %V AS n FROM s a %J s %W b ON %P WHERE %P", "SELECT %G AS n FROM s a %J s %W b ON a.n = b.f AND %P",
		"SELECT %V AS n FROM s %D a WHERE %P AND %P", "SELECT %G AS n FROM s a TRIGGER OVER TIME(1m) WHERE %P",
		"SELECT %G AS n FROM s %W a GROUP BY %V\nSET alert by=n period=:wait"},
	'Q': {"%S", "%S", "%S", "%S", "%S", "(%S) UNION ALL (%S)", "(%S) EXCEPT (%S)", "%S ORDER BY 1 LIMIT :k", "(%S) UNION (%S) LIMIT 2"},
	'S': {"SELECT %V AS n FROM %F WHERE %P", "SELECT %G AS n FROM %F WHERE %P", "SELECT DISTINCT %V AS n FROM %F",
		"SELECT %G AS n FROM %F GROUP BY %V HAVING %G > (%Q)", "SELECT %G + %G AS n FROM %F WHERE %P AND %P HAVING %G > 1"},
	'F': {"%I a", "%I b", "%I a, %I b", "%I a %J %I b ON %P", "%I a %J %I b USING (n)", "%I a %J (%I b %J caps ON b.n = cap) ON %P"},
	'I': {"s %W", "s %W", "s %W", "s", "(%Q)", "(SELECT size AS n FROM big) %W"},
	'W': {"[ROWS 3]", "[RANGE 1m SLIDE 1s]", "[RANGE 1m PRECEDING]", "[PARTITION BY n RANGE 2 ON n]", "[NOW]"},
	'D': {"", "[DELAY 1s]"},
	'J': {"JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"},
	'P': {"%C = %C", "%C < %V", "%P OR %P", "%P AND %P", "EXISTS (%Q)", "NOT EXISTS (%Q)", "%V IN (%Q)", "%V NOT IN (%Q)", "%V <> ALL (%Q)", "%V > (%Q)"},
	'V': {"%C", "%C", "%C", "1", ":p", "%V + %V", "previous(%C)", "extract(hour FROM now())", "(%Q)"},
	'C': {"a.n", "n", "a.n", "b.n"},
	'G': {"count(*)", "max(%V)", "sum(DISTINCT %V)", "last(%V)", "percentile(%V, 0.5)", "count(*) FILTER (WHERE %P)"},
}

// Clauses that are planned well alone may still lose a column between them, so this test nests them at random.
func TestRandomClausesHaveSoundPlans(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var write func(text *strings.Builder, form string, depth int)
	write = func(text *strings.Builder, form string, depth int) {
		for {
			before, after, found := strings.Cut(form, "%")
			if text.WriteString(before); !found {
				return
			}
			forms := grammar[after[0]]
			if depth <= 0 {
				forms = forms[:2]
			}
			write(text, forms[r.IntN(len(forms))], depth-1)
			form = after[1:]
		}
	}
	const count = 12_000
	passed := 0
	for range count {
		var text strings.Builder
		write(&text, "%T", 3+r.IntN(5))
		if prepared, _ := prepareSoundly(t, text.String()); prepared != nil {
			passed++
		}
	}
	if passed < count/5 {
		t.Errorf("only %d of %d queries passed", passed, count)
	}
}
