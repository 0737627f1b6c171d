package oracle

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/eddy"
)

// Every source has these columns.
var columns = []struct{ name, kind string }{
	{"ts", "timestamp"}, {"k", "int"}, {"i", "int"}, {"d", "double"}, {"s", "string"}, {"f", "bool"},
}

const (
	colTS = iota
	colK
	colI
	colD
	colS
	colF
)

func columnNames(indexes []int) (names []string) {
	for _, c := range indexes {
		names = append(names, columns[c].name)
	}
	return names
}

// start is where the wall clock stands before the first step.
const start = 20_000 * 86_400 * second

// A source is a stream or a table.
type source struct {
	name     string
	isTable  bool
	isTimed  bool // by its column ts
	lateness instant
	key      []int
}

// String returns the source's rule file.
func (s *source) String() string {
	var declared []string
	for _, c := range columns {
		declared = append(declared, c.name+": "+c.kind)
	}
	settings := []string{"columns: {" + commas(declared) + "}"}
	if s.isTimed {
		settings = append(settings, "time: ts")
	}
	if s.lateness > 0 {
		settings = append(settings, fmt.Sprintf("lateness: %ds", s.lateness/second))
	}
	if len(s.key) > 0 {
		settings = append(settings, "key: ["+commas(columnNames(s.key))+"]")
	}
	return fmt.Sprintf("%s: {%s: {%s}}", []string{"streams", "tables"}[rank(s.isTable)], s.name, commas(settings))
}

// A scenario is all the input of one machine.
type scenario struct {
	settings
	sources  []*source
	stored   []*stored
	steps    []step
	isReplay bool
	until    instant // where a replay stops, or never
}

// settings must change no result.
type settings struct {
	policy eddy.Policy
	batch  int
	cut    int // the most rows in one push
	seed   uint64
}

// A step is one of the types below.
type step fmt.Stringer

type (
	push struct {
		source  *source
		row     row
		deletes bool
	}
	tick   instant // sets the wall clock
	define struct{ query *query }
	read   struct{ query *query } // asks for the contents of a relation
	drop   struct{ query *query }
	// advance closes the instants of a stream, up to and including one.
	advance struct {
		source *source
		to     instant
	}
	// put adds instances, or replaces those with the same ids.
	put struct {
		query     *query
		instances []instance
	}
	remove struct {
		query *query
		id    string
	}
)

type instance struct {
	id     string
	params map[param]value
}

func (s push) String() string {
	return fmt.Sprintf("%s %c%v", s.source.name, "+-"[rank(s.deletes)], s.row)
}
func (s tick) String() string    { return "tick " + instant(s).String() }
func (s define) String() string  { return "define " + s.query.file().text }
func (s read) String() string    { return "read " + s.query.name }
func (s advance) String() string { return fmt.Sprintf("advance %s to %v", s.source.name, s.to) }
func (s drop) String() string    { return "drop " + s.query.name }
func (s remove) String() string  { return "remove " + resultKey(s.query.name, s.id) }

func (s put) String() string {
	text := "put"
	for _, in := range s.instances {
		text += " " + resultKey(s.query.name, in.id)
		for _, p := range s.query.params {
			text += fmt.Sprintf(" %v=%s", p.name, show(in.params[p.name]))
		}
	}
	return text
}

// resultKey names a query, or an instance of one.
func resultKey(query, id string) string { return strings.TrimSuffix(query+"/"+id, "/") }

func queryOf(key string) string {
	name, _, _ := strings.Cut(key, "/")
	return name
}

// about returns the query that a step concerns, or nil.
func about(s step) *query {
	switch s := s.(type) {
	case define:
		return s.query
	case read:
		return s.query
	case drop:
		return s.query
	case put:
		return s.query
	case remove:
		return s.query
	}
	return nil
}

// with returns the scenario with other steps, less those that their absent neighbours leave without meaning.
func (sc *scenario) with(steps []step) *scenario {
	other, defined, hasRows := *sc, map[string]*query{}, map[*source]bool{}
	other.steps = slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		switch s := s.(type) {
		case push:
			hasRows[s.source] = true
		case advance:
			return !hasRows[s.source] // the language gives no first instant to a query whose clock starts with no row
		}
		q := about(s)
		if q == nil {
			return false
		}
		isMissing := func(s *scan) bool { return s.isNamed() && defined[s.name] != s.query }
		if _, defines := s.(define); defines && defined[q.name] == nil && !slices.ContainsFunc(q.scans, isMissing) {
			defined[q.name] = q
		}
		isLive := defined[q.name] == q
		if _, drops := s.(drop); drops && isLive {
			if isRead(q, slices.Collect(maps.Values(defined))) {
				return true
			}
			delete(defined, q.name)
		}
		return !isLive
	})
	return &other
}

func isRead(q *query, by []*query) bool {
	return slices.ContainsFunc(by, func(reader *query) bool { return reader.reads(q) })
}

// declarations returns the rule files of the sources and the materialized windows.
func (sc *scenario) declarations() (files []file) {
	for _, s := range sc.sources {
		files = append(files, yamlFile(s.String()))
	}
	for _, w := range sc.stored {
		files = append(files, w.file())
	}
	return files
}

func (sc *scenario) String() string {
	lines := []string{fmt.Sprintf("policy %v, batch %d, pushes of up to %d rows", sc.policy, sc.batch, sc.cut)}
	if sc.isReplay {
		lines[0] += ", replayed"
	}
	if sc.until != never {
		lines[0] += " until " + sc.until.String()
	}
	for _, f := range sc.declarations() {
		lines = append(lines, f.text)
	}
	for _, s := range sc.steps {
		lines = append(lines, s.String())
	}
	return strings.Join(lines, "\n")
}
