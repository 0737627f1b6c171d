// Package browser drives the console in Chromium, for tests and benchmarks. The product does not import it.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Starting Chromium, or even a tab, costs more than most tests do. So they share one tab, and must not run in parallel.
var (
	launch = sync.OnceValues(start)
	quit   = func() {}
)

var errNoChromium = errors.New("there is no chromium on PATH: install it, as with apt-get install chromium")

func start() (context.Context, error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
			chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
			chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("disable-quic", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
		allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
		tab, _ := chromedp.NewContext(allocator)
		quit = func() {
			_ = chromedp.Cancel(tab) // if it will not close, free kills it
			free()
		}
		return tab, chromedp.Do(tab)
	}
	return nil, errNoChromium
}

// Quit ends the browser, if one was started. Call it from TestMain.
func Quit() { quit() }

// A Page is the tab, for the length of one test. An error in its console, an exception or a violation of the content
// security policy fails the test.
type Page struct {
	t    testing.TB
	ctx  context.Context
	base string

	mu       sync.Mutex
	faults   []string
	expected []string
}

// New returns a blank page of 1280 by 800 in the light theme, for the console at a URL. Without Chromium it skips the test,
// or under CI=true fails it.
func New(t testing.TB, url string) *Page {
	t.Helper()
	tab, err := launch()
	if errors.Is(err, errNoChromium) && os.Getenv("CI") != "true" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(tab)
	p := &Page{t: t, ctx: ctx, base: url + "/"}
	t.Cleanup(func() {
		defer cancel()
		p.Run(`if (location.protocol === "http:") { localStorage.clear(); sessionStorage.clear(); }`) // a port may come again
		p.Do(chromedp.Navigate("about:blank"))
		p.reportFaults()
	})
	if err := chromedp.Listen(ctx, p.hear); err != nil {
		t.Fatal(err)
	}
	p.Resize(1280, 800)
	p.Prefer("light")
	return p
}

// ExpectStatus lets requests be refused with these statuses, which Chromium logs as errors.
func (p *Page) ExpectStatus(statuses ...int) {
	for _, status := range statuses {
		p.ExpectError(fmt.Sprintf("Failed to load resource: the server responded with a status of %d", status))
	}
}

// ExpectError lets the browser log errors that hold a text.
func (p *Page) ExpectError(text string) { p.expected = append(p.expected, text) }

func (p *Page) hear(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		p.faults = append(p.faults, (&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			words := []string{"console.error:"}
			for _, arg := range e.Args {
				words = append(words, arg.Description+string(arg.Value))
			}
			p.faults = append(p.faults, strings.Join(words, " "))
		}
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			p.faults = append(p.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

func (p *Page) reportFaults() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, fault := range p.faults {
		if !slices.ContainsFunc(p.expected, func(text string) bool { return strings.Contains(fault, text) }) {
			p.t.Errorf("the browser logged: %s", fault)
		}
	}
}
