package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

const sourcesOfEachKind = `
streams:
  trades: {columns: {ts: timestamp, sym: string, size: int}, time: ts, on_error: skip}
tables:
  listings: {columns: {sym: string, shares: int, note: string, extra: json}, key: sym, on_error: skip}
windows:
  recent: {stream: trades, window: PARTITION BY sym ROWS 1}
`

// expectNoMarkup fails the test if the text of [markup] has become elements.
func (r *rig) expectNoMarkup() {
	r.t.Helper()
	if n := r.Run(`return document.querySelectorAll("main img, main b, dialog img, dialog b").length`); n != "0" {
		r.t.Errorf("a user's text has made %s elements", n)
	}
}

// expectToFitAPhone fails the test if the page itself scrolls sideways in a narrow window.
func (r *rig) expectToFitAPhone() {
	r.t.Helper()
	r.Resize(360, 740)
	r.Until(`document.documentElement.scrollWidth <= 360`)
	r.Resize(1280, 800)
}

func TestAStreamShowsItsCountsAndWhyRowsWereRejected(t *testing.T) {
	r := newRig(t, sourcesOfEachKind)
	r.Open("#/streams")
	r.Click("td a", "trades")
	r.See(".empty", "No rows yet…"+r.service.URL()+"/v1/streams/trades")

	r.call("POST /v1/streams/trades", "ts,sym,size\n2020-03-04T09:00:10Z,A,1\n2020-03-04T09:00:11Z,B,"+markup)
	r.call("POST /v1/streams/trades", "ts,sym,size\n2020-03-04T09:00:01Z,"+markup+",9223372036854775807")
	r.See(".stats", "Accepted 2…Late 1…Rejected 1…Watermark…2020-03-04 09:00:10.000Z")
	r.See("tbody", "late older than the watermark…"+markup+"…9223372036854775807…rejected Line 3: …size…B,"+markup)
	r.expectNoMarkup()
	r.expectToFitAPhone()

	r.Run(`document.querySelector("select").focus()`)
	r.Press(kb.ArrowDown)
	r.Gone("td", "older than the watermark")
	r.See("td", "Line 3")

	r.Click("a", "All streams")
	r.See("tr", "trades…2 1 1…2020-03-04 09:00:10.000Z")
	r.expectToFitAPhone()
}

func TestRatesAreOfEachStreamAlone(t *testing.T) {
	r := newRig(t, sourcesOfEachKind)
	r.Open("#/streams")
	got := r.Run(`
		const { Flow } = await import("./console/pages/streams-flow.js");
		const flow = new Flow(new AbortController().signal);
		const stream = (name, accepted) => ({ name, status: { accepted, late: 0, rejected: 0 } });
		performance.now = () => 1000;
		flow.read([stream("a", 100), stream("b", 5)]);
		performance.now = () => 3000;
		flow.read([stream("a", 700), stream("b", 45), stream("new", 1e9)]);
		await new Promise(requestAnimationFrame);
		return [flow.rate("a"), flow.rate("b"), flow.rate("new"), flow.element.querySelectorAll(".u-value")[1].textContent]`)
	if got != "300,20,,320" {
		t.Errorf("the rates of a, b, a new stream and all are %s", got)
	}
}

func TestTablesAndWindowsShowTheirRowsExactly(t *testing.T) {
	r := newRig(t, sourcesOfEachKind)
	r.call("POST /v1/tables/listings", `{"sym":"`+markup+`","shares":-9223372036854775808,"note":"","extra":{"n":9007199254740993}}
		{"sym":"B","shares":"many"}`)
	r.Open("#/streams")
	r.Click("td a", "listings")
	r.See("tr", markup+` -9223372036854775808 empty {"n":9007199254740993}`)
	r.See("tr", "rejected Line 2: …shares…many")
	r.expectNoMarkup()

	var more strings.Builder
	for i := range 150 {
		fmt.Fprintf(&more, `{"sym":"S%d"}`+"\n", i)
	}
	r.call("POST /v1/tables/listings", more.String())
	r.Click("button", "Read again")
	r.See("[role=status]", "100 of 151 rows")
	r.See("tr", "S1 NULL NULL NULL")

	r.call("POST /v1/streams/trades", "ts,sym,size\n2020-03-04T09:00:10Z,A,9007199254740993")
	r.call("POST /v1/streams/trades/advance", `{"to": "2020-03-04T09:01:00Z"}`)
	r.Go("#/streams")
	r.Fill("[name=name]", "REC")
	r.Gone("td", "listings")
	r.Click("td a", "recent")
	r.See("tr", "2020-03-04T09:00:10Z A 9007199254740993")

	r.Run(`history.back()`)
	r.Until(`document.querySelector("[name=name]")?.value === "REC"`)
	r.Fill("[name=name]", `[*\`)
	r.See(".empty", "Nothing matches")
}
