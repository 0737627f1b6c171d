package console_test

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/service"
)

// newDemoRig starts a service whose market is trading, and drifts only when told to.
func newDemoRig(t *testing.T, change ...func(*service.Config)) *rig {
	r := newRig(t, "", change...)
	market, err := demo.Open(r.service.Machine())
	if err == nil {
		err = market.Steer(demo.Order{Auto: new(false)})
	}
	if err != nil {
		t.Fatal(err)
	}
	r.service.Steer(market)
	var trading sync.WaitGroup
	trading.Go(func() { market.Run(t.Context(), slog.New(slog.DiscardHandler)) })
	t.Cleanup(trading.Wait)
	return r
}

func TestPressingDriftMovesTheAnchorThatIsShown(t *testing.T) {
	r := newDemoRig(t)
	r.Open("")
	r.See(".eddy-flow text", "/s")
	const moving = `document.getAnimations().some((a) => a.animationName === "eddy-flow" && a.playState === "running")`
	r.Until(moving)
	r.HoldStill("light")
	r.Until("!" + moving)
	r.See(".eddy-title", "breakout_screen…3,000 queries")
	r.See(".eddy-box.anchor", "momentum")
	r.See(".eddy-box.stem", "rows…quotes")

	r.Click("button", "Drift now")
	r.See("[aria-pressed=true]", "volatility")
	r.See(".eddy-box.anchor.changed", "volatility")
	r.Gone(".eddy-box.anchor .name", "momentum")
	r.See(".eddy-changes li", "The anchor of 3,000 queries moved from trades.momentum…to trades.volatility")
	r.See("tr", "breakout_screen 1 anchor trades.volatility")
	r.See(".eddy-charts .u-legend", "anchor…volatility")

	r.Run(`document.querySelector(".eddy-demo input").focus()`)
	r.Press(" ")
	r.See(".eddy-demo label", "Drift by itself in")
	if got := r.call("GET /v1/demo", ""); !strings.Contains(got, `"auto":true`) {
		t.Errorf("the market is %s", got)
	}

	r.Until(`document.querySelectorAll(".eddy-title").length === 4`)
	r.Click("button", "Show all")
	r.See(".eddy-title", "an operator's input")
	r.Resize(380, 800)
	r.See(".eddy-box.terminal", "Results…matches/s")
	r.Until(`document.documentElement.scrollWidth <= innerWidth`)
}

func TestTheEddyFromEmptyToBusy(t *testing.T) {
	r := newRig(t, fmt.Sprintf(`streams: {s: {columns: {%q: int}}}`, markup))
	r.HoldStill("light")
	r.Open("")
	r.See(".empty", "Nothing to route yet")
	r.Gone("button", "Drift now")

	r.call("PUT /v1/queries/odd", fmt.Sprintf(`{"sql": %q}`, `SELECT * FROM s WHERE "`+markup+`" <> 0`))
	r.See(".eddy-news", "No rows are arriving")
	r.See(".eddy-box.filter", markup+"…not yet used")
	r.call("POST /v1/streams/s", strings.ReplaceAll(`{"C": 0} {"C": 1} {"C": 2} {"C": 3}`, "C", markup))
	r.See("tr", "odd 2 filter s."+markup+"…75%")
	r.Until(`!document.querySelector("main img, main b")`)

	r.Run(`[...document.querySelectorAll("button")].find((b) => b.textContent === "Pause").focus()`)
	r.Press(kb.Enter)
	r.See(".eddy-picture.paused", "")
	r.call("DELETE /v1/queries/odd", "")
	r.Press(kb.Enter)
	r.See(".empty", "Nothing to route yet")
}

func TestATokenThatOnlyReadsWatchesButCannotSteer(t *testing.T) {
	r := newDemoRig(t, withTokens(t))
	r.ExpectStatus(401, 403)
	r.HoldStill("dark")
	r.Open("")
	r.Fill("#token", readToken)
	r.Press(kb.Enter)
	r.See(".eddy-box.anchor", "momentum")
	r.Click(".eddy-demo label", "")
	r.See(".eddy-demo [role=alert]", "write")
	r.Until(`!document.querySelector(".eddy-demo input").checked`)
}

// crowdedRules has 60 streams, each with a query of eight filters, and a query of 40 filters.
func crowdedRules() string {
	var streams, queries strings.Builder
	for i := range 61 {
		var columns, tests []string
		for c := range 8 + 32*(i/60) {
			columns, tests = append(columns, fmt.Sprintf("c%d: int", c)), append(tests, fmt.Sprintf("c%d <> 0", c))
		}
		fmt.Fprintf(&streams, "  s%d: {columns: {%s}}\n", i, strings.Join(columns, ", "))
		fmt.Fprintf(&queries, "  - {name: q%d, sql: SELECT * FROM s%[1]d WHERE %s}\n", i, strings.Join(tests, " AND "))
	}
	return "streams:\n" + streams.String() + "queries:\n" + queries.String()
}

func TestHundredsOfModulesAreCutToTheBusiest(t *testing.T) {
	r := newRig(t, crowdedRules())
	r.HoldStill("light")
	r.Open("")
	r.See(".heading", "quieter modules left out")
	r.call("POST /v1/streams/s60", `{"c0": 1}`)
	r.See(".eddy-title", "q60")
	r.See(".eddy-box.terminal", "more…not shown")
	r.Until(`document.querySelectorAll(".eddy-title").length === 4`)
	r.Click("button", "Show all")
	r.Until(`document.querySelectorAll(".eddy-box:not(.terminal)").length > 50`)
	r.Until(`[...document.querySelectorAll(".eddy-box .frame")].map((e) => e.getBoundingClientRect()).every((a, _, all) =>
		a.right <= innerWidth && all.every((b) => a === b || a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top))`)
}
