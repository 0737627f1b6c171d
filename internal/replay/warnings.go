package replay

import (
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/queries/plan"
)

// Warnings returns what is likely a mistake in running the machine's queries over these files. It comes before Run.
func (r *Replay) Warnings() catalog.Problems {
	byPlan, read := map[plan.Source]*source{}, map[*source]bool{}
	for _, s := range r.sources {
		byPlan[s.Plan()] = s
	}
	var warnings catalog.Problems
	for _, q := range r.machine.Queries() {
		for _, s := range q.Sources {
			read[byPlan[s]] = true
		}
		for _, w := range q.ArrivalWindows {
			if slices.ContainsFunc(byPlan[w.Stream].lanes, func(l *lane) bool { return !l.file.live }) {
				warnings = append(warnings, w.Warning)
			}
		}
	}
	for _, s := range r.sources {
		if read[s] && len(s.lanes) == 0 {
			warnings = append(warnings, catalog.Problem{
				File: s.Defined.File, Line: s.Defined.Line, Column: s.Defined.Column, Warning: true,
				Message: fmt.Sprintf("the %s %q has no input, so it is empty", s.Kind(), s.Name),
				Hint:    fmt.Sprintf("give it %s=FILE, or %[1]s=- for standard input", s.Name),
			})
		}
	}
	return warnings.Sorted()
}

// Feeds reports whether some file is for a stream or table. It comes before Run.
func (r *Replay) Feeds(declared *catalog.Source) bool {
	return slices.ContainsFunc(r.sources, func(s *source) bool { return s.Source == declared && len(s.lanes) > 0 })
}
