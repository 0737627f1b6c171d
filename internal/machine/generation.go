package machine

import "github.com/eddyq/eddyq/internal/engine"

// A view always starts from the earliest history, when it is created and when it is replaced. With live: false it stops
// where the history then ends, and keeps its contents. Its results are delivered like any query's, and those that
// history caused are marked [engine.Results.Replayed].
//
// A rebuild is a replacement too, so no view runs twice. The old query is neither retracted nor compared with the new:
// that publishes all its results, which go on a new tape. When a view stops lagging, [Machine.viewCaughtUp] is told.

// lags reports whether a query is still working through history.
func (m *Machine) lags(q *Query) bool { return false }

// engineOf returns the engine that runs a query, by its exact name.
func (m *Machine) engineOf(query string) *engine.Engine { return m.engine }
