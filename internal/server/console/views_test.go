package console_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const timedTrades = `
streams:
  trades: {columns: {ts: timestamp, sym: string, size: int}, time: ts}
`

// tradeEachSecond posts the trades with the sizes from first to last, each that many seconds after 1970 began.
func (r *rig) tradeEachSecond(first, last int) {
	r.t.Helper()
	var rows strings.Builder
	for i := first; i <= last; i++ {
		fmt.Fprintf(&rows, `{"ts":%d,"sym":"S%[1]d","size":%[1]d}`+"\n", i)
	}
	r.call("POST /v1/streams/trades", rows.String())
}

func TestAViewIsCreatedByKeyboard(t *testing.T) {
	r := newRig(t, timedTrades)
	r.ExpectStatus(400)
	r.call("POST /v1/streams/trades", "ts,sym,size\n2020-03-04T09:00:00Z,"+markup+",9223372036854775807")
	r.Open("#/views")
	r.Click(".empty a", "Create one")
	r.See("h1", "New view")
	r.expectToFitAPhone()
	const name = markup + " 100% a/b?"
	r.Press(name + kb.Tab + "For: all" + kb.Tab)
	r.Fill(":focus", "SELECT sym, -- a: comment\n  sise FROM trades")
	r.Press(kb.Enter, chromedp.ModifierCtrl)
	r.See("[role=alert]", `Line 2, column 3: unknown column "sise"…did you mean "size"?`)
	r.See("mark", "sise")

	r.Fill(":focus", "SELECT sym, size FROM trades")
	r.Press(strings.Repeat(kb.Tab, 4) + "30d" + kb.Enter)
	r.See("h1", name)
	r.See("[aria-label=Results] tr", "1 2020-03-04 09:00:00.000Z "+markup+" 9223372036854775807")
	r.See("main", "For: all…IDLE…Stored for 30d…History…IDLE…CREATED")
	r.expectNoMarkup()
	r.expectToFitAPhone()

	r.Go("#/views?new")
	r.Fill("[name=name]", strings.ToUpper(name))
	r.Fill("#sql", "SELECT size FROM trades")
	r.Click("button", "Create the view")
	r.See("[role=alert]", "There is already a view")
	if got := r.call("GET /v1/views/"+url.PathEscape(name), ""); !strings.Contains(got, "SELECT sym, size") {
		t.Errorf("the view is now %s", got)
	}
}

func TestAViewIsPausedResumedRebuiltAndDropped(t *testing.T) {
	r := newRig(t, timedTrades)
	r.ExpectStatus(404)
	r.call("PUT /v1/views/all_trades", "sql: SELECT sym FROM trades")
	r.tradeEachSecond(1, 2)
	r.Open("#/views")
	r.See("tr", "all_trades IDLE 2")
	r.Click("td a", "all_trades")
	r.Click("button", "Pause")
	r.See(".stats", "PAUSED")
	r.tradeEachSecond(3, 5)
	r.See(".stats", "Results 2…Withheld 3")
	r.Gone("td", "S3")
	r.Press(kb.Enter) // the focus has stayed on the button, which is now Resume
	r.See("[aria-label=Results]", "S5…S4…S3…S2…S1")

	r.Click("button", "Rebuild")
	r.Click("dialog button", "Rebuild")
	r.See("[aria-label=History]", "IDLE…RESTARTED…PAUSED…CREATED")
	r.See(".card", "6 to 10…S5…S1")

	r.Click("button", "Drop")
	r.See("dialog", "Drop all_trades?")
	r.Press(kb.Enter) // on Cancel
	r.Gone("dialog", "")
	r.call("GET /v1/views/all_trades", "")
	r.Click("button", "Drop")
	r.Click("dialog button", "Drop")
	r.See(".empty", "No views yet")
	r.Go("#/views/all_trades")
	r.See("main", "This view was dropped…REMOVED")
}

func TestARebuildThatLosesResultsIsAskedTwice(t *testing.T) {
	r := newRig(t, "streams: {trades: {columns: {ts: timestamp, sym: string, size: int}, time: ts, retain: 0s}}")
	r.ExpectStatus(409)
	r.call("PUT /v1/views/kept", "sql: SELECT sym FROM trades")
	r.tradeEachSecond(1, 2)
	r.Open("#/views/kept")
	for _, answer := range []string{"Cancel", "Rebuild anyway"} {
		r.See("td", "S2")
		r.Click("button", "Rebuild")
		r.Click("dialog button", "Rebuild")
		r.See("dialog", `Lose stored results?…"trades" no longer retains`)
		r.Click("dialog button", answer)
		r.Gone("dialog", "")
	}
	r.See(".empty", "No results")
}

func TestStoredResultsArePaged(t *testing.T) {
	r := newRig(t, timedTrades+"views: [{name: sizes, sql: SELECT size FROM trades}]")
	r.ExpectStatus(400)
	r.tradeEachSecond(1, 20_000)
	r.Open("#/views/sizes")
	r.See(".card", "19,951 to 20,000, as they come")
	for _, step := range [][2]string{{"Older", "19,901 to 19,950"}, {"Oldest", " 1 to 50 "}, {"Newer", " 51 to 100 "}} {
		r.Click("button", step[0])
		r.See(".card", step[1])
	}
	for _, step := range [][2]string{{"noon", `cannot be "noon"`}, {"1971-01-01", "No result is that late"}, {"1970-01-01 02:00:00+01:00", "3,600 to 3,649"}} {
		r.Fill("[name=from]", step[0])
		r.Press(kb.Enter)
		r.See(".card", step[1])
	}
	r.Click("button", "Latest")
	r.tradeEachSecond(20_001, 20_001)
	r.See(".card", "19,952 to 20,001, as they come")

	r.Click("button", "Drop")
	r.See(".notice", "The rule file defines it")
}

func TestAViewOfARelationShowsItsRowsAndWhyItFailed(t *testing.T) {
	r := newRig(t, timedTrades+`
limits: {instant_results: 3}
views: [{name: last, sql: "SELECT sym FROM trades [RANGE 1 SECOND]"}]`)
	r.ExpectStatus(409)
	r.tradeEachSecond(1, 4)
	r.Open("#/views/last")
	r.See("[aria-label=Results]", "leaves S1")
	r.See("[aria-label='Rows held']", "S3")

	r.call("POST /v1/streams/trades", "ts,sym,size\n9,A,1\n9,B,1\n9,C,1\n9,D,1\n10,E,1")
	r.See(".notice", "It failed: …instant_results")
	r.Gone("[aria-label='Rows held']", "")
	r.Click("button", "Pause")
	r.See(".notice", "nothing to pause")
}

func TestAReaderSeesViewsButNeedsAnotherTokenToChangeThem(t *testing.T) {
	r := newRig(t, timedTrades+"views: [{name: syms, sql: SELECT sym FROM trades}]", withTokens(t))
	r.ExpectStatus(401, 403)
	r.tradeEachSecond(1, 1)
	r.Open("#/views/syms")
	r.Fill("#token", readToken)
	r.Press(kb.Enter)
	r.See("td", "S1")
	r.Click("button", "Pause")
	r.See("[role=alert]", "Not allowed: …admin")
	r.See(".stats", "IDLE")

	r.Click("button", "Use another token")
	r.Fill("#token", adminToken)
	r.Press(kb.Enter)
	r.Gone("dialog", "")
	r.Click("button", "Pause")
	r.See(".stats", "PAUSED")
	r.Gone("[role=alert]", "")
}

func TestACompletedTopicAndAViewThatIsReadAreExplained(t *testing.T) {
	r := newRig(t, timedTrades)
	r.ExpectStatus(409)
	r.tradeEachSecond(1, 2)
	r.Open("#/views?new")
	r.Fill("[name=name]", "once")
	r.Fill("#sql", "SELECT sym FROM trades")
	r.Click("label", "Follow live rows")
	r.Click("label", "Store the results")
	r.Click("button", "Create the view")
	r.See("main", "COMPLETED…History only…Published as a topic…S2…S1")
	r.Gone("button", "Go to time")

	r.call("PUT /v1/views/base", "sql: SELECT sym FROM trades")
	r.call("PUT /v1/queries/reader", "sql: SELECT sym FROM base")
	r.Go("#/views/base")
	r.Click("button", "Drop")
	r.Click("dialog button", "Drop")
	r.See("[role=alert]", `"reader"`)
	r.See(".stats", "IDLE")
}

func TestResultsThatEndInAnErrorAreNotShownAsComplete(t *testing.T) {
	r := newRig(t, timedTrades+"views: [{name: syms, sql: SELECT sym FROM trades}]")
	r.Open("#/views")
	r.Run(`const real = fetch, failure = '{"error":"cannot read the stored results"}\n';
		globalThis.fetch = async (path, options) => path.includes("/results") ? new Response(failure) : real(path, options)`)
	r.Click("td a", "syms")
	r.See("[role=alert]", "cannot read the stored results")
	r.Gone(".empty", "No results")
}
