package main

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
)

// A chart has its own background, as a page's theme need not be the system's. The lines' colours suit both.
const style = `<style>
text { font: 12px sans-serif; fill: #24292f }
.title { font-size: 14px; font-weight: bold }
.paper { fill: #fff }
.grid { stroke: #d8dee4 }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .paper { fill: #0d1117 } .grid { stroke: #30363d } }
</style>
`

// A pen tells lines apart by their dashes too, for those who cannot by colour.
type pen struct {
	colour, dashes string
	width          float64
}

var (
	bluePen   = pen{"#2f81f7", "none", 3}
	orangePen = pen{"#d9730d", "none", 1.5}
	pinkPen   = pen{"#d1569b", "2 3", 2}
	greenPen  = pen{"#1a9e77", "9 3 2 3", 2}
	greyPen   = pen{"#858d97", "6 4", 1.5}
)

type point struct{ x, y float64 }

type canvas struct{ strings.Builder }

func newCanvas(width, height float64, title string) *canvas {
	c := new(canvas)
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g" role="img">`+"\n", width, height)
	fmt.Fprintf(c, "<title>%s</title>\n%s"+`<rect class="paper" width="%g" height="%g" rx="6"/>`+"\n", html.EscapeString(title), style, width, height)
	c.title(point{16, 26}, title)
	return c
}

func (c *canvas) finish() string { return c.String() + "</svg>\n" }

func (c *canvas) title(at point, text string) {
	fmt.Fprintf(c, `<text class="title" x="%.1f" y="%.1f">%s</text>`+"\n", at.x, at.y, html.EscapeString(text))
}

// text puts the "start", "middle" or "end" of some text at a point.
func (c *canvas) text(at point, anchor, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`+"\n", at.x, at.y, anchor, html.EscapeString(text))
}

func (c *canvas) rule(from, to point) {
	fmt.Fprintf(c, `<path class="grid" d="M%.1f %.1fL%.1f %.1f"/>`+"\n", from.x, from.y, to.x, to.y)
}

func (c *canvas) line(p pen, points ...point) {
	fmt.Fprintf(c, `<polyline fill="none" stroke="%s" stroke-width="%g" stroke-dasharray="%s" stroke-linejoin="round" points="`, p.colour, p.width, p.dashes)
	for _, at := range points {
		fmt.Fprintf(c, "%.1f,%.1f ", at.x, at.y)
	}
	c.WriteString("\"/>\n")
}

func (c *canvas) legend(at point, pens []pen, names []string) {
	for i, name := range names {
		c.line(pens[i], point{at.x, at.y - 4}, point{at.x + 30, at.y - 4})
		c.text(point{at.x + 36, at.y}, "start", name)
		at.x += 64 + 7*float64(len(name))
	}
}

// A plot is an area whose x runs from 0 to 1, and whose y is logarithmic, from one power of ten to another.
type plot struct {
	*canvas
	left, top, width, height float64
	low, high                int
}

// place is relative to the plot's corner.
func (p plot) place(value point) point {
	return point{p.width * value.x, p.height * (float64(p.high) - math.Log10(value.y)) / float64(p.high-p.low)}
}

func (p plot) drawLevels() {
	for power := p.low; power <= p.high; power++ {
		y := p.top + p.place(point{0, math.Pow10(power)}).y
		p.rule(point{p.left, y}, point{p.left + p.width, y})
		p.text(point{p.left - 6, y + 4}, "end", short(math.Pow10(power)))
	}
}

func (p plot) drawTick(x float64, label string) {
	x = p.left + p.width*x
	p.rule(point{x, p.top}, point{x, p.top + p.height + 4})
	p.text(point{x, p.top + p.height + 17}, "middle", label)
}

// draw cuts off what lies outside the plot.
func (p plot) draw(with pen, values []point) {
	if len(values) == 0 {
		return
	}
	var points []point
	for _, value := range values {
		points = append(points, p.place(value))
	}
	fmt.Fprintf(p, `<svg x="%g" y="%g" width="%g" height="%g">`, p.left, p.top, p.width, p.height)
	p.line(with, points...)
	p.WriteString("</svg>\n")
}

// short writes 250000 as 250k.
func short(x float64) string {
	suffix := ""
	if x >= 1e6 {
		x, suffix = x/1e6, "M"
	} else if x >= 1e3 {
		x, suffix = x/1e3, "k"
	}
	return strconv.FormatFloat(x, 'f', -1, 64) + suffix
}
