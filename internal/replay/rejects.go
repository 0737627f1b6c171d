package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
)

// A rejectedRow is one line of the list of bad rows.
type rejectedRow struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Source string `json:"source,omitempty"`
	Column string `json:"column,omitempty"`
	Reason string `json:"reason"`
	Row    string `json:"row"`
}

// ListRejects makes Run write each bad row to w, as a line of JSON. A failed write ends the replay.
func (r *Replay) ListRejects(w io.Writer) { r.rejects = w }

// Reads reports whether a path is one of the regular files to be played.
func (r *Replay) Reads(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(r.files, func(f *file) bool {
		opened, ok := f.input.(*os.File)
		if !ok || f.live {
			return false
		}
		other, err := opened.Stat()
		return err == nil && os.SameFile(info, other)
	})
}

// reject counts and lists the bad rows of a block: those that were skipped, and the one that ends its file.
func (r *Replay) reject(f *file, b *block) error {
	var lines []rejectedRow
	list := func(bad *codec.Error) {
		if r.rejects == nil {
			return
		}
		row := rejectedRow{File: bad.File, Line: bad.Line, Column: bad.Column, Reason: bad.Message(), Row: bad.Record}
		if source := f.sourceOf(bad); source != nil {
			row.Source = source.Name
		}
		lines = append(lines, row)
	}
	for _, bad := range b.rows.Bad {
		r.machine.Reject(f.sourceOf(bad), 1)
		if list(bad); r.firstReject == nil {
			r.firstReject = bad
		}
	}
	if bad, ok := errors.AsType[*codec.Error](b.err); ok && bad.Record != "" {
		list(bad)
	}
	if len(lines) == 0 {
		return nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		_ = encoder.Encode(line) // strings and numbers always encode
	}
	if _, err := text.WriteTo(r.rejects); err != nil {
		return fmt.Errorf("cannot list the rejected rows: %w", err)
	}
	return nil
}

// sourceOf returns the stream or table of a bad row, or nil if that is not known.
func (f *file) sourceOf(bad *codec.Error) *catalog.Source {
	if bad.Schema < 0 {
		return nil
	}
	return f.lanes[bad.Schema].source.Source
}
