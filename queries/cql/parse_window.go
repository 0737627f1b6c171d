package cql

import (
	"slices"
	"strings"
	"unicode"
)

// Units are the units of time, as messages offer them. Their singulars and short forms work too.
var Units = []string{"nanoseconds", "microseconds", "milliseconds", "seconds", "minutes", "hours", "days", "weeks"}

func isUnit(word string) bool {
	word = strings.ToLower(word)
	return slices.Contains(Units, word) || slices.Contains(Units, word+"s")
}

var windowWords = []string{"RANGE", "ROWS", "NOW", "PARTITION", "DELAY", "SLIDE", "PRECEDING", "UNBOUNDED"}

const moreWindow = "only a RANGE takes more, which is one of SLIDE, PRECEDING and ON"

// window reads a window in brackets, if there is one.
func (p *parser) window() *Window {
	if !p.at("[") {
		return nil
	}
	start := p.next().Offset
	w := p.windowBody()
	if !p.accept("]") {
		p.unexpectedWith(`"]"`, "close the window; "+moreWindow, windowWords)
	}
	w.Span = p.since(start)
	return w
}

func (p *parser) windowBody() *Window {
	w := &Window{}
	switch {
	case p.accept("NOW"):
		w.Now = true
	case p.accept("DELAY"):
		w.Delay = p.length()
	case p.at("UNBOUNDED"):
		w.Rows = p.extent()
	default:
		if p.partition(w); p.acceptWord("SIZE") {
			p.size(w)
			p.partition(w)
		} else {
			p.windowLimits(w)
		}
	}
	return w
}

func (p *parser) partition(w *Window) {
	if w.Partition == nil && p.accept("PARTITION") {
		p.expect("BY")
		for more := true; more; more = p.accept(",") {
			w.Partition = append(w.Partition, p.ref(p.name("a column")))
		}
	}
}

// acceptWord passes a word that is a keyword only here.
func (p *parser) acceptWord(word string) bool {
	if p.token.kind != wordToken || !strings.EqualFold(p.token.In(p.text), word) {
		return false
	}
	p.next()
	return true
}

// size reads what follows StreamSQL's SIZE, as the ROWS or RANGE that it means.
func (p *parser) size(w *Window) {
	start := p.token.Offset
	amount := p.amount()
	hasUnit := p.previous.kind == durationToken
	switch {
	case p.acceptWord("TUPLES"):
		w.Rows = amount
	case p.accept("TIME"):
		if w.Range = amount; !hasUnit {
			w.Range = &Interval{Span: p.since(start), Amount: amount, Unit: Name{Span: p.previous.Span, Text: "seconds"}}
		}
	case p.accept("ON"):
		w.Range, w.On = amount, p.ref(p.name("a column"))
	default:
		p.unexpectedWith("TUPLES, TIME or ON", "write SIZE 100 TUPLES, SIZE 60 TIME for seconds, or SIZE 5 ON value", []string{"TUPLES", "TIME"})
	}
}

// windowLimits reads ROWS, RANGE or both, in either order.
func (p *parser) windowLimits(w *Window) {
	if !p.at("ROWS") && !p.at("RANGE") {
		p.unexpectedWith("ROWS or RANGE", "windows look like [RANGE 5m], [ROWS 100], [NOW] and [PARTITION BY sym ROWS 1]", windowWords)
	}
	for {
		switch {
		case w.Rows == nil && p.accept("ROWS"):
			w.Rows = p.extent()
		case w.Range == nil && p.accept("RANGE"):
			w.Range = p.extent()
			switch {
			case p.accept("SLIDE"):
				w.Slide = p.length()
			case p.accept("ON"):
				w.On = p.ref(p.name("a column"))
			case p.at("PRECEDING"):
				w.Preceding = p.next().Span
			}
		default:
			return
		}
	}
}

func (p *parser) extent() Expr {
	if p.at("UNBOUNDED") {
		return &Unbounded{p.next().Span}
	}
	return p.length()
}

// length reads a number, a duration or a parameter. Here a unit needs no INTERVAL before it.
func (p *parser) length() Expr {
	if p.at("INTERVAL") {
		return p.interval()
	}
	start := p.token.Offset
	amount := p.amount()
	if p.token.kind != wordToken || p.token.key != "" || p.previous.kind == durationToken {
		return amount
	}
	if word := p.token.In(p.text); !isUnit(word) && Suggest(word, windowWords) != "" {
		return amount
	}
	unit := p.anyName("a unit")
	return &Interval{Span: p.since(start), Amount: amount, Unit: unit}
}

// interval reads INTERVAL, an amount and perhaps a unit.
func (p *parser) interval() Expr {
	start := p.next().Offset
	interval := &Interval{Amount: p.amount()}
	if p.token.kind == wordToken && p.token.key == "" {
		// After a bare number any word is meant as a unit. After '5 minutes' it is an alias.
		amount, isLiteral := interval.Amount.(*Literal)
		if isLiteral && !strings.ContainsFunc(amount.Text, unicode.IsLetter) || !isLiteral && isUnit(p.token.In(p.text)) {
			interval.Unit = p.anyName("a unit")
		}
	}
	interval.Span = p.since(start)
	return interval
}

func (p *parser) amount() Expr {
	switch {
	case p.token.kind == paramToken:
		return p.param()
	case p.token.kind == stringToken:
		return p.literal(String)
	case p.atNumber():
		return p.number()
	}
	p.unexpectedWith("a length", "write a number, a duration such as 5m, or a :parameter", []string{"UNBOUNDED"})
	return nil
}
