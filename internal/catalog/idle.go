package catalog

import (
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// IdleWarnings warns once of each event-time stream that some query waits for, and that has no idle.
// It matters only to a service, since the end of a file ends the wait.
func (c *Catalog) IdleWarnings() Problems { return idleWarnings(c.Queries, c.Source) }

func idleWarnings(among []*Query, find func(name string) *Source) (warnings Problems) {
	var warned []*plan.Stream
	for _, q := range among {
		if q.View != nil && !q.View.Live { // it waits for nothing
			continue
		}
		for _, source := range q.Sources {
			s, ok := source.(*plan.Stream)
			if !ok || q.Plain || s.Time == plan.NoTime || s.Idle > 0 || s.Finite || slices.Contains(warned, s) {
				continue
			}
			at := find(s.Name).Defined
			warned, warnings = append(warned, s), append(warnings, Problem{
				File: at.File, Line: at.Line, Column: at.Column, Warning: true,
				Message: fmt.Sprintf("the stream %q has no idle, so while it is silent a service holds back the latest results of %q", s.Name, q.Name),
				Hint:    "add idle: 10s to let its time follow the wall clock after a silence",
			})
		}
	}
	return warnings.Sorted()
}
