package machine

import "github.com/eddyq/eddyq/internal/engine"

// A view always starts from the earliest history, when it is created and when it is replaced. With live: false it stops
// where the history then ends, and keeps its contents. Its results are delivered like any query's, and those that
// history caused are marked [engine.Results.Replayed].
//
// A rebuild is a second generation of the view, which runs beside the first until it has caught up, and then takes its place.

// A generationWatcher follows the views' generations. It is called while a command is applied.
type generationWatcher interface {
	// rebuilt takes the results of second generations, which are not delivered.
	rebuilt(*engine.Results)
	// caughtUp tells that a view that lagged has worked through its history, or has failed in it. If second is set, that
	// generation has just taken the place of the first, and its further results are delivered.
	caughtUp(q *Query, second bool)
}

// lags reports whether a query, or a second generation of it, is still working through history.
func (m *Machine) lags(q *Query) bool { return false }

// rerun starts a second generation of a view from the earliest history, in the place of any that is under way.
// It may have caught up before rerun returns.
func (m *Machine) rerun(q *Query) error { return nil }

// engineOf returns the engine that runs a query, by its exact name.
func (m *Machine) engineOf(query string) *engine.Engine { return m.engine }
