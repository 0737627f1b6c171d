package connect

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/eddyq/eddyq/queries/connectors"
)

// A Result is one result on its way to a sink.
type Result struct {
	Line   []byte    // of JSON, with its newline
	At     time.Time // when it was given, by the wall clock
	Number uint64    // in its sink's queue
}

// ID is the same each time that a result is sent, by whichever node. It differs between results even where seq has
// begun again, and between partitions.
func (r *Result) ID(from Seat) string {
	return from.Own(strconv.FormatInt(r.At.UnixNano(), 36) + "-" + strconv.FormatUint(r.Number, 36))
}

// Fields are the parts of a result's line.
type Fields struct {
	Query string                     `json:"query"`
	ID    string                     `json:"id"`
	Tags  map[string]string          `json:"tags"`
	Seq   uint64                     `json:"seq"`
	Time  time.Time                  `json:"ts"`
	Op    string                     `json:"op"`
	Row   map[string]json.RawMessage `json:"row"`
}

// Fields parses the result. The error is a [*Refusal].
func (r *Result) Fields() (*Fields, error) {
	f := new(Fields)
	if err := json.Unmarshal(r.Line, f); err != nil {
		return nil, &Refusal{Err: err}
	}
	return f, nil
}

// Value returns what a name in a pattern stands for. A column comes before the instance's id or the query's name.
// It is empty for NULL, and for a tag that the instance lacks.
func (f *Fields) Value(name string) string {
	if raw, ok := lookup(f.Row, name); ok {
		return Text(raw)
	}
	switch prefix, tag, _ := strings.Cut(name, "."); strings.ToLower(prefix) {
	case "id":
		return f.ID
	case "query":
		return f.Query
	case "tags":
		value, _ := lookup(f.Tags, tag)
		return value
	}
	return ""
}

// lookup ignores case, as names do.
func lookup[V any](m map[string]V, name string) (value V, found bool) {
	if value, found = m[name]; found {
		return value, true
	}
	for key, v := range m {
		if strings.EqualFold(key, name) {
			return v, true
		}
	}
	return value, false
}

// Text returns a column's value as text: a string with no quotes, nothing for NULL, and anything else as its JSON.
func Text(raw json.RawMessage) (text string) {
	if bytes.HasPrefix(raw, []byte(`"`)) || string(raw) == "null" {
		_ = json.Unmarshal(raw, &text) // it has been parsed once
		return text
	}
	return string(raw)
}

// A Template fills a pattern in.
type Template struct {
	pieces []connectors.Piece
	escape func(string) string
}

// NewTemplate returns the template for a pattern that has been checked. Values go through escape, unless that is nil.
func NewTemplate(pattern connectors.Pattern, escape func(value string) string) Template {
	pieces, _ := pattern.Pieces()
	return Template{pieces, escape}
}

// IsFixed reports whether the template names no value, so that [Template.Fill] needs no fields.
func (t Template) IsFixed() bool {
	for _, p := range t.pieces {
		if p.IsName {
			return false
		}
	}
	return true
}

// Fill returns the text for a result.
func (t Template) Fill(f *Fields) string {
	var text strings.Builder
	for _, p := range t.pieces {
		switch {
		case !p.IsName:
			text.WriteString(p.Text)
		case t.escape == nil:
			text.WriteString(f.Value(p.Text))
		default:
			text.WriteString(t.escape(f.Value(p.Text)))
		}
	}
	return text.String()
}

// Percent returns an escape that writes as %XX the percent sign, and every byte that keep does not accept.
// So different values stay different.
func Percent(keep func(c byte) bool) func(string) string {
	const hex = "0123456789ABCDEF"
	return func(value string) string {
		text := make([]byte, 0, len(value))
		for _, c := range []byte(value) {
			if c != '%' && keep(c) {
				text = append(text, c)
			} else {
				text = append(text, '%', hex[c>>4], hex[c&15])
			}
		}
		return string(text)
	}
}
