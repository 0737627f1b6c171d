// Package explain tells people what queries have been compiled into: the modules that their rows pass, with whom those
// are shared, and the state that is kept.
//
// It never looks at SQL. Conditions are read back from the predicate index, keys from the probes and windows from the
// SteMs' readers, so an explanation shows what runs, and changes when an anchor moves.
package explain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Plan is the explanation of one query, or of all.
type Plan struct {
	Query     string   `json:"query,omitempty"`
	ID        string   `json:"id,omitempty"` // the instance that is shown
	Unindexed bool     `json:"unindexed"`
	Outline   []*Entry `json:"outline"`
}

// An Entry is one line of an outline. Label and Detail say all of it, and the other fields repeat some for programs.
type Entry struct {
	Kind     string   `json:"kind"`
	Label    string   `json:"label"`
	Detail   string   `json:"detail"`
	Shared   *Sharing `json:"shared_with,omitempty"`
	Held     *int     `json:"held,omitempty"` // rows or keys
	Children []*Entry `json:"children"`
}

// Sharing counts some queries, and names the first few. A template counts as one.
type Sharing struct {
	Queries int      `json:"queries"`
	Names   []string `json:"names"`
}

// longest bounds a label or a detail, in characters: a condition may be a megabyte long.
const longest = 240

func newEntry(kind, label string, details ...string) *Entry {
	e := &Entry{Kind: kind, Label: clip(label, longest), Children: []*Entry{}}
	for _, detail := range details {
		e.note(detail)
	}
	return e
}

func (e *Entry) add(kind, label string, details ...string) *Entry {
	child := newEntry(kind, label, details...)
	e.Children = append(e.Children, child)
	return child
}

// note adds to the detail.
func (e *Entry) note(detail string) {
	if e.Detail != "" && detail != "" {
		e.Detail += "; "
	}
	e.Detail += clip(detail, longest)
}

// clip shortens a text, and keeps it on one line.
func clip(text string, most int) string {
	if utf8.RuneCountInString(text) > most {
		text = string([]rune(text)[:most-1]) + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// widestLabel is the widest that has its detail beside it, and not below.
const widestLabel = 52

// String draws the outline in two columns.
func (p *Plan) String() string {
	var labels, details []string
	width := 0
	var walk func(entries []*Entry, indent string)
	walk = func(entries []*Entry, indent string) {
		for _, e := range entries {
			labels, details = append(labels, indent+e.Label), append(details, e.Detail)
			if n := utf8.RuneCountInString(indent + e.Label); n <= widestLabel && e.Detail != "" {
				width = max(width, n)
			}
			walk(e.Children, indent+"  ")
		}
	}
	walk(p.Outline, "")
	var text strings.Builder
	for i, label := range labels {
		if details[i] == "" || utf8.RuneCountInString(label) > width {
			text.WriteString(label + "\n")
			label = ""
		}
		if details[i] != "" {
			fmt.Fprintf(&text, "%-*s  %s\n", width, label, details[i])
		}
	}
	return text.String()
}

// counted writes a number of things: 1 query, 4,700 queries.
func counted(n int, thing string) string {
	if n != 1 {
		if thing += "s"; strings.HasSuffix(thing, "querys") {
			thing = strings.TrimSuffix(thing, "ys") + "ies"
		}
	}
	return number(n) + " " + thing
}

func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}
