// Package labels names rows as Prometheus and Alertmanager do: by a set of labels.
package labels

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

// Valid returns a name that every version of Prometheus takes, for a label or a metric.
func Valid(name string) string {
	name = strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			return c
		}
		return '_'
	}, name)
	if name == "" || name[0] <= '9' || strings.HasPrefix(name, "__") { // two underscores mark Prometheus's own
		return "_" + strings.TrimLeft(name, "_")
	}
	return name
}

// Taken is the names that are in use.
type Taken map[string]bool

// Claim takes a valid name, or if that is in use the first of NAME_2, NAME_3 and so on that is not.
func (t Taken) Claim(name string) string {
	free := name
	for n := 2; t[free]; n++ {
		free = strings.TrimSuffix(name, "_") + "_" + strconv.Itoa(n)
	}
	t[free] = true
	return free
}

// A Scheme gives each of a query's rows its labels.
type Scheme struct {
	Names  []string
	values []func(*connect.Fields) string
	taken  Taken
	spell  func(string) string
	shown  map[string]bool // the folded patterns of the rule's labels
}

// NewScheme returns a scheme with a template's id and the rule's labels. Names go through spell, which makes them valid.
// No label gets one of the reserved names.
func NewScheme(r *machine.Rule, spell func(string) string, reserved ...string) *Scheme {
	s := &Scheme{taken: Taken{}, spell: spell, shown: map[string]bool{}}
	for _, name := range reserved {
		s.taken[name] = true
	}
	if r.IsTemplate {
		s.add("id", func(f *connect.Fields) string { return f.ID })
	}
	for _, name := range slices.Sorted(maps.Keys(r.Labels)) {
		s.add(name, connect.NewTemplate(r.Labels[name], nil).Fill)
		s.shown[strings.ToLower(name+"="+string(r.Labels[name]))] = true
	}
	return s
}

func (s *Scheme) add(name string, value func(*connect.Fields) string) {
	s.Names, s.values = append(s.Names, s.taken.Claim(s.spell(name))), append(s.values, value)
}

// Shows reports whether the rule has made a column a label under its own name, as in status: "{status}".
func (s *Scheme) Shows(column string) bool { return s.shown[strings.ToLower(column+"={"+column+"}")] }

// AddColumn makes a column a label, unless the rule has.
func (s *Scheme) AddColumn(name string) {
	if !s.Shows(name) {
		s.add(name, func(f *connect.Fields) string { return connect.Text(f.Row[name]) })
	}
}

// Values returns a row's value for each of the names, in valid UTF-8.
func (s *Scheme) Values(f *connect.Fields) []string {
	values := make([]string, len(s.values))
	for i, value := range s.values {
		values[i] = string([]rune(value(f))) // one U+FFFD for each bad byte, as for a result that has been through JSON
	}
	return values
}

// FieldsOf returns the fields that a row has as a result, but for its seq, time and op.
func FieldsOf(query string, columns []column.Field, row machine.Row) *connect.Fields {
	f := &connect.Fields{Query: query, Row: make(map[string]json.RawMessage, len(columns))}
	for i, c := range columns {
		f.Row[c.Name] = literal.AppendJSON(nil, &row.Batch.Columns[i], row.At)
	}
	if row.Instance != nil {
		f.ID, f.Tags = row.Instance.ID, map[string]string{}
		for _, tag := range row.Instance.Tags {
			f.Tags[tag.Name] = tag.Value
		}
	}
	return f
}
