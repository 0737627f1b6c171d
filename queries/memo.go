package queries

import "github.com/eddyq/eddyq/queries/plan"

// A memoScope asks a Scope about each name only once, so that all the walks of a template agree.
type memoScope struct {
	Scope   // nil once the template is prepared, so that its plans do not keep a whole catalog alive
	sources memo[plan.Source]
	windows memo[*plan.Materialized]
	queries memo[*Prepared]
}

func (s *memoScope) Lookup(name string) plan.Source {
	return s.sources.get(name, s.Scope, Scope.Lookup)
}

func (s *memoScope) Window(name string) *plan.Materialized {
	return s.windows.get(name, s.Scope, Scope.Window)
}

func (s *memoScope) Query(name string) *Prepared { return s.queries.get(name, s.Scope, Scope.Query) }

type memo[T any] map[string]T

func (m *memo[T]) get(name string, scope Scope, ask func(Scope, string) T) T {
	answer, asked := (*m)[name]
	if !asked {
		if *m == nil {
			*m = make(memo[T])
		}
		answer = ask(scope, name)
		(*m)[name] = answer
	}
	return answer
}
