package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/output"
	"github.com/eddyq/eddyq/internal/replay"
)

// A screen is where a run's results and its progress go, fitted to whichever of the two is a terminal.
type screen struct {
	stdout   io.Writer
	terminal bool        // whether stdout is one
	bar      *output.Bar // nil unless stderr is one
	start    time.Time
}

func newScreen(con *console) *screen {
	s := &screen{stdout: con.stdout, terminal: terminalWidth(con.stdout) > 0, start: time.Now()}
	if width := terminalWidth(con.stderr); width > 0 && os.Getenv("TERM") != "dumb" {
		s.bar = output.NewBar(con.stderr, width)
		if !isRegular(con.stdout) { // a pipe too may lead to the terminal
			s.stdout = s.bar.Above(con.stdout)
		}
	}
	return s
}

// terminalWidth returns 0 if w is not a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func isRegular(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// A format is the name of an output format, or empty for the one that suits standard output.
type format string

func (format) choices() []string { return []string{"json", "csv", "table", "count"} }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *format) UnmarshalText(text []byte) error {
	if *f = format(text); !slices.Contains(f.choices(), string(text)) {
		return fmt.Errorf("expected json, csv, table or count, but got %q", text)
	}
	return nil
}

func (s *screen) writer(format format, m *machine.Machine) output.Writer {
	switch {
	case format == "count":
		return output.NewCount(s.stdout, describeQueries(m))
	case format == "csv":
		return output.NewCSV(s.stdout, describeQueries(m))
	case format == "table" || format == "" && s.terminal:
		return output.NewTable(s.stdout, describeQueries(m))
	}
	return output.NewJSON(s.stdout)
}

func describeQueries(m *machine.Machine) []output.Query {
	running := m.Queries()
	described := make([]output.Query, len(running))
	for i, q := range running {
		described[i] = output.Query{Name: q.Name, Columns: q.Columns, Relation: !q.IsStream, Template: q.IsTemplate(), Tags: q.Tags}
	}
	return described
}

func (s *screen) progress(p replay.Progress) {
	if s.bar != nil && p.Rows > 0 { // until a row comes, someone may be typing it
		s.bar.Show(time.Since(s.start), p.Rows, p.Read, p.Size)
	}
}

func (s *screen) erase() {
	if s.bar != nil {
		s.bar.Erase()
	}
}

// isClosedPipe reports whether a write failed because its reader has gone, as head does when it has enough.
func isClosedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // what Windows gives
	return errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}
