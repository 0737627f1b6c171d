package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

const patience = 30 * time.Second

// Do runs actions of chromedp's, and ends the test if one fails.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, chromedp.Steps(actions...))
}

func run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, 2*patience)
	defer cancel()
	got, err := chromedp.Run(ctx, action)
	p.check(err)
	return got
}

func (p *Page) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Open loads the console afresh, at an address such as "#/queries".
func (p *Page) Open(address string) {
	p.t.Helper()
	p.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(p.base+address))
}

// Reloading runs a step that makes the page load again, and waits for that.
func (p *Page) Reloading(step func()) {
	p.t.Helper()
	_, err := chromedp.RunResponse(p.ctx, chromedp.Func(func(context.Context, *chromedp.Target) error {
		step()
		return nil
	}))
	p.check(err)
}

// Go moves to an address within the console, as a link does.
func (p *Page) Go(address string) {
	p.t.Helper()
	p.Run(`await new Promise((resolve) => { addEventListener("hashchange", resolve); location.hash = ` + quote(address) + ` })`)
}

// Run runs the body of an async function in the page, and returns what that returns, as text.
func (p *Page) Run(body string) string {
	p.t.Helper()
	return run(p, chromedp.Evaluate[string]("(async () => {"+body+"})().then(String)", chromedp.EvalAwaitPromise))
}

// Until waits for a JavaScript expression to be true.
func (p *Page) Until(expression string) {
	p.t.Helper()
	if p.Run(fmt.Sprintf(`
		for (const end = Date.now() + %d; Date.now() < end; await new Promise((resolve) => setTimeout(resolve, 20))) {
			if (%s) return true;
		}`, patience.Milliseconds(), expression)) != "true" {
		p.t.Fatalf("never true: %s\nthe page has: %.3000s", expression, p.Text("body"))
	}
}

// shown is an expression for the visible elements that match a selector.
func shown(selector string) string {
	return `[...document.querySelectorAll(` + quote(selector) + `)].filter((e) => e.checkVisibility())`
}

const words = `(e.innerText ?? e.textContent).replace(/\s+/g, " ").trim()`

// Text returns the text of the visible elements that match a selector, one to a line, with single spaces.
func (p *Page) Text(selector string) string {
	p.t.Helper()
	return p.Run(`return ` + shown(selector) + `.map((e) => ` + words + `).join("\n")`)
}

// holding is an expression for the first visible element that matches a selector and holds a text, in which … is any text.
func holding(selector, text string) string {
	return fmt.Sprintf(`%s.find((e) => { const text = %s; let at = 0;
		return %s.every((part) => (at = text.indexOf(part, at)) >= 0 && (at += part.length) >= 0) })`,
		shown(selector), words, quote(strings.Split(text, "…")))
}

// See waits for a visible element that matches a selector and holds a text, in which … stands for any text.
func (p *Page) See(selector, text string) {
	p.t.Helper()
	p.Until(holding(selector, text))
}

// Gone waits until [Page.See] would find nothing.
func (p *Page) Gone(selector, text string) {
	p.t.Helper()
	p.Until("!" + holding(selector, text))
}

// Click waits as [Page.See] does, and clicks the middle of the element with the mouse.
func (p *Page) Click(selector, text string) {
	p.t.Helper()
	p.See(selector, text)
	var x, y float64
	_, err := fmt.Sscan(p.Run(`const e = `+holding(selector, text)+`; e.scrollIntoView({block: "center", inline: "center"});
		const box = e.getBoundingClientRect(); return (box.x + box.width / 2) + " " + (box.y + box.height / 2)`), &x, &y)
	p.check(err)
	p.Do(chromedp.MouseClickXY(x, y))
}

// Fill replaces the text of a field, as pasting does, and leaves the focus there.
func (p *Page) Fill(selector, text string) {
	p.t.Helper()
	p.See(selector, "")
	p.Run(`const e = ` + holding(selector, "") + `; e.focus(); e.select()`)
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	p.check(err)
}

// Press sends keys, such as "abc" or kb.Enter, to whatever has the focus.
func (p *Page) Press(keys string, modifiers ...chromedp.Modifier) {
	p.t.Helper()
	p.Do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// Resize sets the size of the window.
func (p *Page) Resize(width, height int64) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
}

// Prefer sets the system's theme: "light" or "dark".
func (p *Page) Prefer(theme string) {
	p.t.Helper()
	p.emulate(theme, "no-preference")
}

// HoldStill is [Page.Prefer] that also asks for reduced motion, which spares a browser with no GPU most of its work.
func (p *Page) HoldStill(theme string) {
	p.t.Helper()
	p.emulate(theme, "reduce")
}

func (p *Page) emulate(theme, motion string) {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}, {Name: "prefers-reduced-motion", Value: motion}}
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	p.check(err)
}

// Screenshot writes a PNG file of the whole page.
func (p *Page) Screenshot(path string) {
	p.t.Helper()
	p.check(os.WriteFile(path, run(p, chromedp.FullScreenshot(100)), 0o644))
}

func quote[T string | []string](value T) string {
	text, _ := json.Marshal(value) // strings never fail
	return string(text)
}
