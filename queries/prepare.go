// Package queries turns the text of a query into a plan. It is not a supported API.
//
// Package cql parses the text. A checker then walks the tree once, resolving names, working out types and
// building a logical query as it goes, which package logical cuts into blocks. It reports every error that does not follow from another: a part that is
// wrong becomes invalid, and whatever is made from an invalid part says nothing more.
//
// A template is walked several times. The first walks only learn the types of its parameters; see infer.go.
package queries

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Scope holds the names that a FROM may use.
type Scope interface {
	// Lookup returns the *plan.Stream or *plan.Table with a name, ignoring case, or nil.
	Lookup(name string) plan.Source
	// Window returns the materialized window with a name, or nil.
	Window(name string) *plan.Materialized
	// Query returns the query, view or template with a name, or nil.
	Query(name string) *Prepared
	// Names lists every name. It is called only to suggest one for a misspelling.
	Names() []string
}

// Limits bound a query's text. A zero field takes its default.
type Limits struct {
	Text   int // bytes; 1 MiB
	Depth  int // levels of nesting; 200
	InList int // values in one IN list; 100,000
}

// A Problem is an error or a warning about a part of a query.
type Problem struct {
	Offset, End int    // bytes into the text
	Message     string // names the offending word
	Hint        string // a way out
	Warning     bool

	// Option is set if the problem lies in the [Options] rather than in a text. It is "alert", "alert.by",
	// "alert.for", "throttle", "throttle.by" or "throttle.every".
	Option string
	Text   int // which of several texts, or which entry of a Hold's By
}

// Prepare parses and checks a query. The problems are in the order of the text.
// The Prepared is nil if any of them is an error.
func Prepare(name, sql string, scope Scope, limits Limits) (*Prepared, []Problem) {
	return prepare(input{name: name, sql: sql, scope: scope, limits: cql.Limits(limits).OrDefaults()})
}

// PrepareWith is [Prepare] for a query with options. Several texts are the SELECTs INTO one name:
// they must all give streams, which are merged as by UNION ALL.
func PrepareWith(name string, sqls []string, options Options, scope Scope, limits Limits) (*Prepared, []Problem) {
	return PrepareNoted(name, sqls, options, scope, limits, nil)
}

// PrepareNoted is [PrepareWith] for a plan that is to be told in the words of its text. Unless notes is nil,
// its expressions and items get marks, which are added to those. It is otherwise the same plan.
func PrepareNoted(name string, sqls []string, options Options, scope Scope, limits Limits, notes *Notes) (*Prepared, []Problem) {
	in := input{name: name, options: options, scope: scope, limits: cql.Limits(limits).OrDefaults(), notes: notes}
	if len(sqls) == 1 {
		in.sql = sqls[0]
	} else {
		in.merge(sqls)
	}
	return prepare(in)
}

func prepare(in input) (*Prepared, []Problem) {
	best := bestReading(in)
	slices.SortStableFunc(best.problems, func(a, b Problem) int { return cmp.Compare(a.Offset, b.Offset) })
	for i := range best.problems {
		if p := &best.problems[i]; p.Option == "" {
			p.Text, p.Offset, p.End = in.locate(p.Offset, p.End)
		}
	}
	return best.prepared, slices.Compact(best.problems)
}

func bestReading(in input) reading {
	best := read(in)
	if best.prepared == nil && in.parts == nil && strings.Contains(in.sql, "||") {
		in.pipes = cql.PipesOr
		if other := read(in); other.isBetterThan(best) {
			best = other
		}
	}
	return best
}

// Suggest returns the candidate that word most likely misspells, ignoring case, or "" if none is close.
func Suggest(word string, candidates []string) string { return cql.Suggest(word, candidates) }

// A reading is what comes of a query under one meaning of ||.
type reading struct {
	prepared *Prepared
	problems []Problem
	parsed   bool
	errors   int
	pipes    cql.Pipes
}

func read(in input) reading {
	w := borrowWorkspace()
	defer w.release()
	if err := in.parse(&w.parser); err != nil {
		return reading{pipes: in.pipes, problems: []Problem{{Offset: err.Offset, End: err.End, Message: err.Message, Hint: err.Hint}}}
	}
	if len(in.tree.Params) > 0 {
		memo := &memoScope{Scope: in.scope}
		defer func() { memo.Scope = nil }()
		in.scope = memo
	}
	c := w.walk(in, checking, w.inferParams(in))
	query := c.check()
	r := reading{problems: c.problems, parsed: true, errors: c.errors, pipes: in.pipes}
	if query != nil {
		r.prepared = c.prepared(query)
	}
	return r
}

// isBetterThan reports whether r is nearer to making sense, and so likelier to be what was meant.
func (r reading) isBetterThan(other reading) bool {
	switch {
	case r.parsed != other.parsed:
		return r.parsed
	case r.parsed:
		return r.errors < other.errors
	}
	return r.problems[0].Offset > other.problems[0].Offset
}
