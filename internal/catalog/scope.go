package catalog

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
)

// A scope shows a draft to the checker of one query at a time, and notes what that query named.
type scope struct {
	*draft
	reader  *Query
	worst   doubt
	waits   bool // it named a query that is not among its Reads yet
	windows []*Window
	named   []string
}

// viewSuffix is how TimeBase names the stream of a view's results.
const viewSuffix = "#view#"

func cutViewSuffix(name string) (bare string, found bool) {
	return strings.CutSuffix(fold(name), viewSuffix)
}

// resolve returns what a name in a FROM stands for.
func (d *draft) resolve(name string) definition {
	if IsViewTable(name) {
		return definition{source: ViewSource}
	}
	def := d.lookup(name)
	if def == (definition{}) {
		if bare, ok := cutViewSuffix(name); ok {
			if q := d.lookup(bare).query; q != nil && q.View != nil {
				def.query = q
			}
		}
	}
	return def
}

// find resolves a name, but gives nothing for what cannot be checked against.
func (s *scope) find(name string) definition {
	def := s.resolve(name)
	doubt := s.doubt[def]
	if def == (definition{}) && s.rules.Incomplete {
		doubt = broken
	}
	if s.worst = max(s.worst, doubt); doubt == broken {
		return definition{}
	}
	if def != (definition{}) {
		s.named = union(s.named, def.name())
	}
	return def
}

// Lookup implements [queries.Scope].
func (s *scope) Lookup(name string) plan.Source {
	if source := s.find(name).source; source != nil {
		return source.Plan()
	}
	return nil
}

// Window implements [queries.Scope].
func (s *scope) Window(name string) *plan.Materialized {
	w := s.find(name).window
	if w == nil {
		return nil
	}
	s.windows = union(s.windows, w)
	return w.Plan
}

// Query implements [queries.Scope].
func (s *scope) Query(name string) *queries.Prepared {
	switch q := s.find(name).query; {
	case q == nil:
	case !slices.Contains(s.reader.Reads, q):
		s.waits = true
	case q.Outcome != nil:
		return q.Outcome.read
	case q.prepared == nil:
		s.worst = broken
	default:
		return q.prepared
	}
	return nil
}

// mostSuggested bounds the queries whose names are offered for a misspelling, which each of them may have.
const mostSuggested = 1000

// Names implements [queries.Scope].
func (s *scope) Names() (names []string) {
	if s.waits || s.worst == broken {
		return nil // the problems will be dropped
	}
	for _, source := range slices.Concat(s.base.Sources, s.added.Sources) {
		names = append(names, source.Name)
	}
	for _, w := range slices.Concat(s.base.Windows, s.added.Windows) {
		names = append(names, w.Name)
	}
	if len(s.base.Queries)+len(s.added.Queries) <= mostSuggested {
		for _, q := range slices.Concat(s.base.Queries, s.added.Queries) {
			if q.Name != "" && q != s.reader && !q.HasParams {
				names = append(names, q.Name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return s.lookup(name) == definition{} })
	slices.Sort(names)
	return slices.Compact(names)
}

// union appends those of more that a short list lacks.
func union[T comparable](list []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
