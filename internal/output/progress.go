package output

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	barDelay    = 300 * time.Millisecond // a run shorter than this shows no bar
	barInterval = 100 * time.Millisecond
	barCells    = 20
)

// A Bar shows a run's progress on one line of a terminal. It uses no escape codes, which not every console reads.
// A bar that cannot be drawn is no reason to stop a run, so it drops write errors.
type Bar struct {
	terminal io.Writer
	width    int
	next     time.Duration // when to draw again
	drawn    int           // the length of the line on the terminal
}

// NewBar returns a Bar for a terminal that is width columns wide.
func NewBar(terminal io.Writer, width int) *Bar {
	return &Bar{terminal: terminal, width: width, next: barDelay}
}

// Show redraws the bar if it is due. read and size are in bytes, and a size of 0 is unknown.
func (b *Bar) Show(elapsed time.Duration, rows uint64, read, size int64) {
	if elapsed < b.next {
		return
	}
	b.next = elapsed + barInterval
	line := fmt.Sprintf("%s rows  %s/s", grouped(rows), grouped(perSecond(rows, elapsed)))
	if size > 0 && read > 0 {
		done := min(1, float64(read)/float64(size))
		left := time.Duration(float64(elapsed) * (1 - done) / done).Round(time.Second)
		line = fmt.Sprintf("[%-*s] %3d%%  %s  %s left", barCells, strings.Repeat("=", int(done*barCells)), int(done*100), line, left)
	}
	line = line[:min(len(line), max(0, b.width-1))] // a line that wrapped could not be erased
	_, _ = fmt.Fprintf(b.terminal, "\r%-*s", b.drawn, line)
	b.drawn = len(line)
}

// Erase takes the bar off the terminal, until Show next draws it.
func (b *Bar) Erase() {
	if b.drawn > 0 {
		_, _ = fmt.Fprintf(b.terminal, "\r%*s\r", b.drawn, "")
		b.drawn = 0
	}
}

// Above returns a writer to w, which is the same terminal, whose lines do not run into the bar.
func (b *Bar) Above(w io.Writer) io.Writer { return aboveBar{b, w} }

type aboveBar struct {
	bar *Bar
	w   io.Writer
}

func (a aboveBar) Write(p []byte) (int, error) {
	a.bar.Erase()
	return a.w.Write(p)
}
