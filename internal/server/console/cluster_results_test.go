package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/eddyq/eddyq/internal/cluster"
)

func TestTheResultsOfAClusterAreShownInOrderOfTime(t *testing.T) {
	const rules = timedTrades + "views: [{name: sizes, sql: SELECT sym FROM trades}]\nqueries: [{name: all_trades, sql: SELECT sym FROM trades}]"
	r := newFrontRig(t, func() cluster.Status { return cluster.Status{} }, rules, rules)
	// Every fourth trade is of partition 1, so S200 is 1:50 and S199 is 0:150.
	trade := func(first, last int) {
		var rows [2]strings.Builder
		for i := first; i <= last; i++ {
			fmt.Fprintf(&rows[1-min(i%4, 1)], `{"ts":%d,"sym":"S%[1]d"}`+"\n", i)
		}
		for p, own := range r.partitions {
			own.call("POST /v1/streams/trades", rows[p].String())
		}
	}
	trade(1, 400)
	r.Open("#/queries/all_trades")
	r.See("tbody tr:first-child", "1:100…S400")
	r.See("tbody tr:last-child", "S351")
	trade(401, 404)
	r.See("tbody tr:first-child", "1:101…S404")
	r.See("tbody tr:last-child", "S355")

	r.Go("#/views/sizes")
	page := func(first, last int) {
		t.Helper()
		r.See("[aria-label=Results] tbody tr:last-child", fmt.Sprint("S", first))
		r.See("[aria-label=Results] tbody tr:first-child", fmt.Sprint("S", last))
	}
	page(355, 404)
	for _, step := range []struct {
		button string
		first  int
	}{{"Older", 305}, {"Older", 255}, {"Newer", 305}, {"Oldest", 1}, {"Newer", 51}, {"Older", 1}, {"Latest", 355}} {
		r.Click("button", step.button)
		page(step.first, step.first+49)
	}
	r.Fill("[name=from]", "1970-01-01 00:02:00Z")
	r.Press(kb.Enter)
	page(120, 169)
	r.Click("button", "Newer")
	page(170, 219)
}
