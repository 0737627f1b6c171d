package machine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/eddyq/eddyq/internal/outbox"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/connectors"
)

// ErrSinkFull is wrapped by the error for rows that are refused because of a sink with when_full: block.
var ErrSinkFull = errors.New("a sink's queue is full")

// A sinkSet is the queues of all of a machine's sinks.
type sinkSet struct {
	db       *pebble.DB               // nil if results are not queued
	byName   map[string]*outbox.Queue // by folded name
	made     uint64                   // the id of the latest queue
	blocking atomic.Pointer[string]   // the name of a sink that refuses ingestion, if there is one
	routes   routes
}

// A Sink is a sink's settings, and its queue.
type Sink struct {
	*connectors.Sink
	Queue *outbox.Queue // nil unless it is queued
}

// Sinks returns the sinks, in the order of their definition.
func (m *Machine) Sinks() (sinks []Sink) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.catalog.Sinks {
		sinks = append(sinks, Sink{s, m.sinks.byName[strings.ToLower(s.Name)]})
	}
	return sinks
}

// fitSinks gives each of the catalog's sinks a queue. One that keeps its name keeps its queue, whatever else changes.
func (m *Machine) fitSinks() {
	set := &m.sinks
	if set.routes.forget(); set.db == nil {
		return
	}
	gone := set.byName
	set.byName = make(map[string]*outbox.Queue, len(gone))
	for _, s := range m.catalog.Sinks {
		if !s.IsQueued() {
			continue
		}
		name := strings.ToLower(s.Name)
		q := gone[name]
		if delete(gone, name); q == nil {
			set.made++
			q = outbox.New(set.db, set.made)
		}
		q.Limit(cmp.Or(s.QueueSize, connectors.DefaultQueueSize), s.Block)
		set.byName[name] = q
	}
	for _, q := range gone {
		q.Erase()
	}
	m.noteBlocking()
}

func (m *Machine) noteBlocking() {
	for _, s := range m.catalog.Sinks {
		if !s.Block {
			continue
		}
		if q := m.sinks.byName[strings.ToLower(s.Name)]; q != nil && q.Stats().Blocks {
			m.sinks.blocking.Store(&s.Name)
			return
		}
	}
	m.sinks.blocking.Store(nil)
}

// Blocked returns an error that wraps [ErrSinkFull] while rows are refused for the sake of a sink.
func (m *Machine) Blocked() error {
	if name := m.sinks.blocking.Load(); name != nil {
		return fmt.Errorf("%w: %q has when_full: block, so no rows are taken until it has delivered some", ErrSinkFull, *name)
	}
	return nil
}

// Settle takes out of a queue the results before a place: those refused, and the rest as delivered.
// The error wraps [ErrNotLogged].
func (m *Machine) Settle(q *outbox.Queue, to outbox.Place, refused []outbox.Refusal) error {
	_, err := submit[done](m, settle{q.ID(), to, refused})
	return err
}

type settle struct {
	queue   uint64
	to      outbox.Place
	refused []outbox.Refusal
}

func (*settle) kind() kind { return kindSettle }

func (c *settle) transfer(s *snap.Coder) {
	snap.Int(s, &c.queue)
	c.to.Transfer(s)
	snap.List(s, &c.refused, func(r *outbox.Refusal) { r.Transfer(s) })
}

func (c settle) apply(m *Machine) done {
	for q := range maps.Values(m.sinks.byName) {
		if q.ID() == c.queue {
			q.Settle(c.to, c.refused)
		}
	}
	m.noteBlocking()
	return done{}
}

func (m *Machine) transferSinks(c *snap.Coder) {
	set := &m.sinks
	snap.Int(c, &set.made)
	names := slices.Sorted(maps.Keys(set.byName))
	snap.List(c, &names, func(name *string) {
		if c.String(name); c.Reading() {
			set.byName[*name] = outbox.New(set.db, 0)
		}
		set.byName[*name].Transfer(c)
	})
	m.noteBlocking()
}
