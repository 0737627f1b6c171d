// Package feed reads a source into a machine: it decodes the messages, merges their partitions by time,
// and logs each partition's mark with its rows.
package feed

import (
	"context"
	"errors"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/connectors"
)

// Options configure a Feed.
type Options struct {
	Machine  *machine.Machine
	Name     string // of the stream or table, whose declaration may change while the feed runs
	Settings *connectors.Source
	Source   connect.Source
	Monitor  *connect.Monitor
}

// A Feed reads one source.
type Feed struct{ options Options }

// Stats describe a feed. The counts are since it started.
type Stats struct {
	Messages, Gaps uint64
	Lag            int64 // what has not been logged yet: messages, or a file's bytes
	Partitions     int
}

// New returns a feed that has not connected.
func New(o Options) *Feed { return &Feed{o} }

// Run reads until ctx ends, and connects again after each failure.
func (f *Feed) Run(context.Context) {
	f.options.Monitor.Fail(connect.Stopped, errors.New("sources are not supported yet"))
}

// Stats may be called on any goroutine.
func (f *Feed) Stats() Stats { return Stats{} }
