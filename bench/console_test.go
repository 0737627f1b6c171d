package bench

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/server/console/browser"
)

func TestMain(m *testing.M) {
	natstest.Main()
	defer browser.Quit()
	m.Run()
}

const consoleInstances = 1_000_000

// A consolePage is open once an element that matches its selector holds its text, which only the service's answer can give.
type consolePage struct{ name, address, selector, text string }

var consolePages = []consolePage{
	{"eddy", "#/eddy", ".eddy-box", "sym"},
	{"queries", "#/queries", "td", "1,000,000"},
	{"search", "#/queries?search=u999999", "td", "u999999"}, // the last, so that it goes through them all
	{"results", "#/queries/q", "th", "Instance"},
	{"instance", "#/queries/q?id=u999999", ".card :is(table, .empty)", ""},
	{"instances", "#/queries/q/instances", "td", "level"},
	{"plan", "#/queries/q/plan", ".plan", "anchor"},
	{"clock", "#/queries/q/clock", "td", "trades"},
	{"why", "#/queries/q/why", "button", "Ask why"},
	{"new", "#/queries?new", ".sources", "trades"},
	{"views", "#/views", "h3", "No views"},
	{"streams", "#/streams", "td", "trades"},
	{"alerts", "#/alerts", ".stat", "Firing"},
}

func (c consolePage) open(p *browser.Page) {
	p.Open(c.address)
	p.See(c.selector, c.text)
}

// serveConsole starts a service with a million price alerts that has given some results. Its rows are stamped on arrival,
// so that the batches can be sent again and again.
func serveConsole(b *testing.B) (*served, [][]byte) {
	t := newAlerts(consoleInstances, 200*batchRows)
	t.Rules = strings.Replace(t.Rules, "time: ts, ", "", 1)
	s, batches := serve(b, t), batchesOf(t)
	b.Cleanup(s.stop)
	s.ingest(batches)
	return s, batches
}

// BenchmarkConsoleOpen times each page, from a blank tab until it shows what the service told it.
func BenchmarkConsoleOpen(b *testing.B) {
	s, _ := serveConsole(b)
	for _, c := range consolePages {
		b.Run(c.name, func(b *testing.B) {
			p := browser.New(b, s.URL())
			var slowest time.Duration
			for b.Loop() {
				start := time.Now()
				c.open(p)
				slowest = max(slowest, time.Since(start))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*b.Elapsed().Seconds()/float64(b.N), "ms")
			b.ReportMetric(1000*slowest.Seconds(), "slowest-ms")
		})
	}
}

// BenchmarkConsoleIngest compares the rate of rows while a page is open with that while the tab is blank. The browser
// shares the cores with the service, so the cost includes its drawing. The page "none" is blank too, and shows the noise.
// "eddy-still" asks for reduced motion, and so leaves out the animation, which a browser with no GPU draws on a core.
func BenchmarkConsoleIngest(b *testing.B) {
	const spell = 2 * time.Second // the longest pause between a page's requests
	s, batches := serveConsole(b)
	next := 0
	rate := func() float64 {
		runtime.GC()
		start, first := time.Now(), next
		for ; time.Since(start) < spell; next++ {
			s.push(batches[next%len(batches)])
		}
		return float64((next-first)*batchRows) / time.Since(start).Seconds()
	}
	still := consolePages[0]
	still.name = "eddy-still"
	for _, c := range append([]consolePage{{name: "none"}, still}, consolePages...) {
		b.Run(c.name, func(b *testing.B) {
			p := browser.New(b, s.URL())
			if c == still {
				p.HoldStill("light")
			}
			var without, with float64
			for b.Loop() {
				// In this order, a steady drift in the machine's speed weighs alike on both sides.
				without += rate()
				if c.address != "" {
					c.open(p)
				}
				with += rate() + rate()
				p.Do(chromedp.Navigate("about:blank"))
				without += rate()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(without/float64(2*b.N), "closed-rows/s")
			b.ReportMetric(with/without, "x-closed")
			b.ReportMetric(100*(1-with/without), "cost-%")
		})
	}
}
