package eddyq

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/eddyq/eddyq/internal/engine"
)

// A Handler takes results, each query's in order. None is ever dropped.
//
// One handler runs at a time, with the engine unlocked, on the goroutine of the call that caused the result (or on
// the engine's own, if the wall clock did). So a call returns once its results have been handled, and a slow handler
// slows the rows down. A panic in a handler goes to that caller, and the next call delivers the remaining results.
//
// A handler may call the engine. A call that is made while a handler is running, by it or by another goroutine,
// takes effect and returns at once, and its results join the backlog, to be handled in their turn. When the backlog
// is full, calls that bring rows wait for room. They give up with [ErrBacklog] if a handler stays on one result for
// a second, so a handler that waits for the caller cannot deadlock.
type Handler func(Result)

// A Subscription sends results to a [Handler].
type Subscription struct {
	engine    *Engine
	query     string // as declared; empty for all
	handler   Handler
	cancelled atomic.Bool
}

// Subscribe sends a query's results from now on to a handler. For a template, those are the results of all its instances.
func (e *Engine) Subscribe(query string, handler Handler) (*Subscription, error) {
	return e.subscribe(handler, func() (string, error) {
		q, err := e.query(query)
		if err != nil {
			return "", err
		}
		return q.Name, nil
	})
}

// SubscribeAll is [Engine.Subscribe] for every query, including those that are added later.
func (e *Engine) SubscribeAll(handler Handler) (*Subscription, error) {
	return e.subscribe(handler, func() (string, error) { return "", nil })
}

func (e *Engine) subscribe(handler Handler, query func() (string, error)) (s *Subscription, err error) {
	if handler == nil {
		return nil, errors.New("the handler is nil")
	}
	err = e.change(func() error {
		name, err := query()
		if err == nil {
			s = &Subscription{engine: e, query: name, handler: handler}
			e.routes.add(s)
		}
		return err
	})
	return s, err
}

// Cancel ends the subscription, and drops the results that it has not had yet. It does not wait for a call to the
// handler that is under way on another goroutine. Cancelling again does nothing.
func (s *Subscription) Cancel() {
	if s == nil || s.engine == nil || s.cancelled.Swap(true) {
		return
	}
	s.engine.mu.Lock()
	defer s.engine.mu.Unlock()
	s.engine.routes.remove(s)
}

// routes knows who takes each query's results.
type routes struct {
	subscriptions map[string][]*Subscription // by their query
	version       int                        // of subscriptions
	cache         []*route                   // by the query's ID
}

// A route is who took a query's results at one time. It never changes, so results can carry it out of the lock.
type route struct {
	name          string
	columns       []string
	subscriptions []*Subscription
	version       int
}

func (r *routes) add(s *Subscription) {
	if r.subscriptions == nil {
		r.subscriptions = map[string][]*Subscription{}
	}
	r.subscriptions[s.query] = append(r.subscriptions[s.query], s)
	r.version++
}

func (r *routes) remove(s *Subscription) {
	if left := slices.DeleteFunc(r.subscriptions[s.query], func(other *Subscription) bool { return other == s }); len(left) > 0 {
		r.subscriptions[s.query] = left
	} else {
		delete(r.subscriptions, s.query)
	}
	r.version++
}

// forget is for a query that is gone. Its ID will be used again.
func (r *routes) forget(query string) {
	delete(r.subscriptions, query)
	r.version++
}

func (r *routes) of(q *engine.Query) *route {
	if missing := int(q.ID) + 1 - len(r.cache); missing > 0 {
		r.cache = append(r.cache, make([]*route, missing)...)
	}
	if cached := r.cache[q.ID]; cached != nil && cached.version == r.version {
		return cached
	}
	made := &route{
		name: q.Name, version: r.version,
		subscriptions: slices.Concat(r.subscriptions[q.Name], r.subscriptions[""]),
	}
	for _, c := range q.Columns {
		made.columns = append(made.columns, c.Name)
	}
	r.cache[q.ID] = made
	return made
}
