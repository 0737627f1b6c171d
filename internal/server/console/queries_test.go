package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const twoClocks = `
streams:
  trades: {columns: {ts: timestamp, sym: string, size: int}, time: ts}
  quotes: {columns: {ts: timestamp, sym: string}, time: ts, lateness: 2s}
queries:
  - {name: above, sql: "SELECT sym, size FROM trades WHERE sym = :sym AND size > :level"}
  - {name: quoted, sql: "SELECT t.sym FROM trades t JOIN quotes [RANGE 1m] q ON t.sym = q.sym"}
`

// expectText fails the test unless the visible elements that match a selector have just this text.
func (r *rig) expectText(selector, want string) {
	r.t.Helper()
	if got := r.Text(selector); got != want {
		r.t.Errorf("%s has %q, not %q", selector, got, want)
	}
}

func TestAQueryIsWrittenMendedAndWatchedByKeyboard(t *testing.T) {
	r := newRig(t, timedTrades)
	r.ExpectStatus(400)
	r.Open("#/queries")
	r.See("h3", "No queries yet")
	r.Press(kb.Tab + kb.Enter) // skips to the page
	r.Press(kb.Tab + kb.Enter)
	r.See(".sources", "trades stream…size int")
	r.Press("big" + kb.Tab + kb.Tab)
	r.Fill("#sql", "SELECT sym, size\nFROM trades WHERE sym <> '🙂' AND sise > 10")
	r.Press(kb.Enter, chromedp.ModifierCtrl)
	r.See("[role=alert]", `Line 2, column 34: …"sise"…size`)
	r.expectText("mark", "sise")
	r.Press(kb.Delete + kb.Delete + kb.Delete + "siz") // the caret is at the fault
	r.Press(kb.Enter, chromedp.ModifierCtrl)
	r.See("h3", "No results yet")

	r.call("POST /v1/streams/trades", `{"ts":1,"sym":"small","size":1}
		{"ts":2,"sym":"`+markup+`","size":9223372036854775807}`)
	r.See("tr", markup+" 9223372036854775807")
	r.Gone("tr", "small")
	r.expectNoMarkup()
	r.expectToFitAPhone()

	r.Press(strings.Repeat(kb.Tab, 4) + kb.Enter) // past Edit, Delete and Results
	r.See(".plan", "from trades…size >= 11")
	r.expectText(":focus", "Plan")
	r.Run("history.back()")
	r.See("h2", "Live results")
}

func TestResultsKeepToTheLatestAndCanBePaused(t *testing.T) {
	r := newRig(t, timedTrades+"queries: [{name: all_trades, sql: SELECT sym FROM trades}]")
	r.tradeEachSecond(1, 500)
	r.Open("#/queries/all_trades")
	r.See("tbody tr:first-child", "S500")
	r.See("tbody tr:last-child", "S451")
	r.Click("button", "Pause")
	r.tradeEachSecond(501, 502)
	r.See(".stat", "Results 502")
	r.Gone("td", "S501")
	r.Click("button", "Resume")
	r.See("tbody", "S502…S501…S500")
	r.See("tbody tr:last-child", "S453")
}

func TestAnEditChangesOnlyWhatWasEdited(t *testing.T) {
	r := newRig(t, timedTrades)
	r.ExpectStatus(400)
	r.call("PUT /v1/queries/hot", `{"sql": "SELECT sym\n  FROM trades WHERE size > :n\n", "description": "Two\nlines",
		"throttle": {"by": ["sym"], "every": "1m"}, "params": [{"id": "a", "n": 9007199254740993}]}`)
	before := r.call("GET /v1/queries/hot", "")
	r.Open("#/queries/hot")
	r.Click("a", "Edit")
	r.Click("button", "Save")
	r.See("h2", "Live results")
	if after := r.call("GET /v1/queries/hot", ""); after != before {
		t.Errorf("saving turned\n%s into\n%s", before, after)
	}

	r.Click("a", "Edit")
	r.Fill("#settings", "once: true\nthrotle: {every: 1m}")
	r.Click("button", "Save")
	r.See("details [role=alert]", "Line 2, column 1: …throttle")
	r.expectText("details mark", "throtle")

	r.Go("#/queries?new")
	r.Fill("[name=name]", "HOT")
	r.Fill("#sql", "SELECT size FROM trades")
	r.Click("button", "Create")
	r.See("[role=alert]", "already a query named “hot”")
	if after := r.call("GET /v1/queries/hot", ""); after != before {
		t.Errorf("a refused change left %s", after)
	}
}

func TestAReaderTriesAQueryButNeedsAnotherTokenToKeepIt(t *testing.T) {
	r := newRig(t, timedTrades, withTokens(t))
	r.ExpectStatus(400, 401, 403)
	r.Open("#/queries?new")
	r.Fill("#token", readToken)
	r.Press(kb.Enter)
	r.See(".sources", "trades")
	r.Fill("[name=name]", "kept")
	r.Fill("#sql", "SELECT sim FROM trades")
	r.Click("button", "Try it")
	r.See("[role=alert]", "Line 1, column 8")
	r.Fill("#sql", "SELECT sym FROM trades")
	r.Click("button", "Try it")
	r.See("[role=status]", "The query is valid")
	r.tradeEachSecond(1, 70)
	r.See("[role=status]", "Stopped after 50 results")
	r.See("tbody tr:last-child", "S50")

	r.Click("button", "Create")
	r.See("[role=alert]", "Not allowed: this needs the role admin")
	r.Click("button", "Use another token")
	r.Fill("#token", adminToken)
	r.Press(kb.Enter)
	r.Gone("dialog", "")
	r.Click("button", "Create")
	r.See(".source", "SELECT sym FROM trades")

	r.Go("#/queries?new")
	r.Fill("#sql", "DROP QUERY kept")
	r.Click("button", "Try it")
	r.See("[role=alert]", "expected one SELECT")
	r.Go("#/queries/kept")
	r.Click("button", "Delete")
	r.Click("dialog button", "Delete")
	r.See("h3", "No queries yet")
}

func TestQueriesAndInstancesAreSearchedAndPaged(t *testing.T) {
	var rules, instances strings.Builder
	for i := range 60 {
		fmt.Fprintf(&rules, "  - {name: q%02d, sql: SELECT sym FROM trades WHERE size = %[1]d}\n", i)
	}
	for i := range 40_000 {
		fmt.Fprintf(&instances, "u%d,S%d,%[1]d,desk%[3]d\n", i, i%100, i%1000)
	}
	r := newRig(t, twoClocks+rules.String())
	r.call("POST /v1/queries/above/params", "id,sym,level,desk\n"+instances.String())
	r.Open("#/queries")
	r.See("tr", "above running a stream 40,000")
	r.Click("button", "Next")
	r.See("tbody", "q49…q59")
	r.Fill("[name=search]", "Q0")
	r.See("tbody tr:last-child", "q09")
	r.Fill("[name=search]", "[*")
	r.See("main", "No query has that…No instance has that")

	r.Fill("[name=search]", "desk999")
	r.See("tbody tr:first-child", "u999 above running sym S99 level 999 desk desk999")
	r.expectToFitAPhone()
	r.Click("button", "Next")
	r.Click("a", "u39999")
	r.See(".picked", "u39999 running sym S99 level 39999")
	r.Run("history.back()")
	r.See("tbody tr:first-child", "u999")
}

func TestAnInstanceIsAddedFollowedAndRemoved(t *testing.T) {
	r := newRig(t, twoClocks)
	r.ExpectStatus(400)
	r.Open("#/queries/above/instances")
	r.See("p", "There are none yet")
	r.Fill("#instances", "id,sym,level\nrare,RARE,many")
	r.Click("button", "Add")
	r.See("[role=alert]", "Line 2…many")
	r.Fill("#instances", "id,sym,level,note\n..,RARE,-9007199254740993,"+markup+"\nbusy,BUSY,0,")
	r.Click("button", "Add")
	r.See("tr", ".. running sym RARE level -9007199254740993 note "+markup)
	r.expectNoMarkup()

	r.call("POST /v1/streams/trades", "ts,sym,size\n1,RARE,7\n"+strings.Repeat("2,BUSY,1\n", 5000))
	r.Click("a", "..")
	r.See("tbody", "RARE 7")
	r.Gone("td", "BUSY")
	r.Click("a", "Plan")
	r.See(".plan", "sym = 'RARE'")

	r.Click("a", "Instances")
	r.Click(`[aria-label="Remove .."]`, "")
	r.Click("dialog button", "Remove")
	r.See(".picked", "no such instance")
	r.See(".stat", "Instances 1 ")
}

func TestARelationWithAnOddNameShowsItsRowsUntilItIsDeleted(t *testing.T) {
	const name, escaped = "<b>a?#%&", "%3Cb%3Ea%3F%23%25%26"
	r := newRig(t, timedTrades)
	r.ExpectStatus(404)
	r.call("PUT /v1/queries/"+escaped, `{"sql": "SELECT sym, size AS \"<b>\" FROM trades [ROWS 1]", "description": "`+markup+`"}`)
	r.tradeEachSecond(1, 3)
	r.Open("#/queries")
	r.See("tr", markup)
	r.expectNoMarkup()
	r.Click("a", name)
	r.See("tr", "leaves S1")
	r.Click("a", "Rows")
	r.See("table", "sym <b> S2 2")
	r.expectNoMarkup()

	r.call("DELETE /v1/queries/"+escaped, "")
	r.See("[role=alert]", "there is no query named")
	r.Gone("table", "")
}

func TestTheClockNamesTheStreamThatHoldsItBack(t *testing.T) {
	r := newRig(t, twoClocks)
	r.tradeEachSecond(1, 20)
	r.call("POST /v1/streams/quotes", `{"ts":10,"sym":"S1"}`)
	r.Open("#/queries/quoted/clock")
	r.See(".card", "It waits for quotes…stays 2s behind")
	r.See("tr", "quotes holds the clock…00:00:08")
	r.expectToFitAPhone()
	r.call("POST /v1/streams/quotes", `{"ts":60,"sym":"S1"}`)
	r.See("tr", "trades holds the clock")
	r.Go("#/queries/above/clock")
	r.See(".card", "has no clock")
}

func TestAPastedRowIsExplained(t *testing.T) {
	r := newRig(t, twoClocks)
	r.ExpectStatus(400)
	r.call("POST /v1/queries/above/params", "id,sym,level\nu1,"+markup+",9007199254740992")
	r.Open("#/queries/above/why?id=u1")
	r.Click("button", "Start from a blank row")
	r.Until(`document.querySelector("#row").value.endsWith('"sym": "", "size": 0}')`)
	ask := func(size string) {
		r.Fill("#row", `{"ts": 1, "sym": "`+markup+`", "size": `+size+`}`)
		r.Press(kb.Enter, chromedp.ModifierCtrl)
	}
	ask("9007199254740992")
	r.See(".verdict", "No result")
	r.See(".step", "fails…size >")
	ask("9007199254740993")
	r.See(".gives", markup+" size 9007199254740993")
	r.expectNoMarkup()
	r.expectToFitAPhone()
	ask("null")
	r.See(".step", "NULL…size >")
	ask(`"many"`)
	r.See("[role=alert]", "size…many")
	r.Gone(".verdict", "")

	r.Go("#/queries/quoted/why")
	r.Fill("#row", "ts,sym,size\n5,ACME,1")
	r.Run(`document.querySelector("[name=stream]").value = "trades"`)
	r.Click("button", "Ask why")
	r.See(".tree", "ACME")
}
