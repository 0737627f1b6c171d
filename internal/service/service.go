// Package service puts the parts of a running eddyq together: a machine, its storage, the timer that moves its clock,
// the latest results, its connectors, its metrics and its HTTP server. It also stops them in the order that loses nothing.
//
// A [Service] has one machine. A [Node] of a cluster has one for each partition that it holds.
package service

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/metrics"
)

// Config describes a service.
type Config struct {
	RulesPath string // the rule file, if there is one
	Rules     string // or else its text, which cannot be reloaded
	Storage   Storage
	Tuning    machine.Options // the service sets the functions, but keeps a Now that is given
	Workers   int             // the most requests that parse at once
	Address   Address
	Access    Access
	Limits    server.Limits
	Backoff   connect.Backoff // of the sources and sinks
	Log       *slog.Logger
	Version   string
}

// A Service is a machine behind an HTTP listener.
type Service struct {
	*door
	*core
	log     *slog.Logger
	storage Storage
	store   *store.Store
	space   *spill.Space // for DISK windows, if the store is in memory
}

// Open recovers what its storage holds, applies the rules as a reload, and listens. Connections wait until
// [Service.Run], which must be called.
func Open(c Config) (_ *Service, err error) {
	rules, err := c.readRules()
	if err != nil {
		return nil, err
	}
	core, options := newCore(c.Log, c.Tuning)
	s := &Service{door: newDoor(&c), core: core, log: c.Log, storage: c.Storage}
	if s.store, err = c.Storage.open(c.Log); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.closeStore() // the first error is the one to tell
		}
	}()
	if err = s.recover(options); err != nil {
		return nil, err
	}
	if err = s.startRules(rules); err != nil {
		return nil, err
	}
	s.restartViews()
	s.hub, s.edit = hub.New(hub.Options{Machine: s.machine, Log: c.Log, Backoff: c.Backoff}), s.editAndSync
	if err = s.listen(c.Address); err != nil {
		return nil, err
	}
	from, api := s.sources(), s.serverOptions(&c)
	from.Version, from.Reloads, from.Server = c.Version, s.reloads, func() server.Stats { return s.api.Stats() }
	api.Metrics, api.Backup = metrics.Handler(from, c.Log), s.backup()
	s.guard(&c, api)
	return s, nil
}

func (s *Service) editAndSync(e catalog.Edit) (catalog.Summary, error) {
	got, err := s.machine.Edit(e)
	if err == nil {
		s.hub.Sync()
	}
	return got, err
}

// Machine returns the machine that the service runs.
func (s *Service) Machine() *machine.Machine { return s.machine }

// Hub returns what runs the sources and sinks.
func (s *Service) Hub() *hub.Hub { return s.hub }

// Steer puts the demo's market under the control of the API. It must come before [Service.Run].
func (s *Service) Steer(market *demo.Market) { s.api.Steer(market) }

// Run serves until ctx ends. It then finishes the requests in flight, ends the followers, takes a checkpoint
// and closes the storage.
func (s *Service) Run(ctx context.Context) error {
	s.hub.Sync() // before the first request, which may ask for their status
	s.log.Info("Listening", "address", s.listener.Addr().String(), "queries", s.machine.Stats().Queries)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var running sync.WaitGroup
	running.Go(func() { s.core.run(ctx, s.api) })
	err := s.door.run(ctx, func() {
		cancel()
		s.hub.Close()
	})
	running.Wait()
	s.failures.flush(s.log)
	err = errors.Join(err, s.closeStorage())
	s.log.Info("Stopped")
	return err
}
