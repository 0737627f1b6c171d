// Package service puts the parts of a running eddyq together: a machine, its storage, the timer that moves its clock,
// the latest results, its connectors, its metrics and its HTTP server. It also stops them in the order that loses nothing.
package service

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/metrics"
)

const (
	tickEvery     = 20 * time.Millisecond // the most that a result is delayed if only time causes it
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	grace         = 20 * time.Second // for requests in flight at a stop; Kubernetes kills after 30
)

// Config describes a service.
type Config struct {
	RulesPath string // the rule file, if there is one
	Rules     string // or else its text, which cannot be reloaded
	Storage   Storage
	Tuning    machine.Options // the service sets the functions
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
	access      Access
	rulesPath   string // empty if there is no rule file
	reloading   sync.Mutex
	rulesStale  atomic.Bool // whether the last reload failed
	tokensStale atomic.Bool // likewise

	log      *slog.Logger
	storage  Storage
	store    *store.Store
	space    *spill.Space // for DISK windows, if the store is in memory
	machine  *machine.Machine
	hub      *hub.Hub
	api      *server.Server
	listener net.Listener
	failures *failureLog
}

// Open recovers what its storage holds, applies the rules as a reload, and listens. Connections wait until
// [Service.Run], which must be called.
func Open(c Config) (_ *Service, err error) {
	rules, err := c.readRules()
	if err != nil {
		return nil, err
	}
	s := &Service{log: c.Log, failures: new(failureLog), access: c.Access, rulesPath: c.RulesPath, storage: c.Storage}
	if s.store, err = c.Storage.open(c.Log); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.closeStore() // the first error is the one to tell
		}
	}()
	latest, latency := results.NewStore(results.Limits{}), new(metrics.Latency)
	options := c.Tuning
	options.Now, options.Deliver, options.Latency = time.Now, latest.Append, latency.Observe
	options.Retire, options.Removed, options.Results = s.failures.note, latest.Remove, latest.Transfer
	options.Release, options.Seq = latest.Release, latest.Seq
	if err = s.recover(options); err != nil {
		return nil, err
	}
	if err = s.startRules(rules); err != nil {
		return nil, err
	}
	s.restartViews()
	s.hub = hub.New(hub.Options{Machine: s.machine, Log: c.Log, Backoff: c.Backoff})
	if s.listener, err = c.Address.listen(); err != nil {
		return nil, err
	}
	c.Access.describe(c.Log, c.Address)
	s.api = server.New(server.Options{
		Machine: s.machine, Results: latest, Log: c.Log, Now: time.Now, Workers: c.Workers,
		Host: c.Address.host, AnyHost: c.Address.anywhere, Tokens: c.Access.tokens, Limits: c.Limits,
		Metrics: s.metrics(latency, c.Version), Reload: s.Reload, Backup: s.backup(), Connectors: s.hub,
	})
	return s, nil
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
	web := &http.Server{
		Handler: s.api, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ReadTimeout: headerTimeout, // for the bodies that the toolkit refuses; the API sets its own deadlines
	}
	s.hub.Sync() // before the first request, which may ask for their status
	s.log.Info("Listening", "address", s.listener.Addr().String(), "queries", s.machine.Stats().Queries)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var serving sync.WaitGroup
	var err error
	serving.Go(func() {
		err = s.serve(web)
		cancel()
	})
	serving.Go(func() { s.api.SweepUntil(ctx) })
	serving.Go(func() { s.api.Watcher().Run(ctx) })
	serving.Go(func() { s.catchUp(ctx) })
	serving.Go(func() { s.keepStorage(ctx) })
	serving.Go(func() { s.tendViews(ctx) })
	s.tick(ctx)
	serving.Go(s.hub.Close)
	s.stop(context.WithoutCancel(ctx), web)
	if serving.Wait(); errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	err = errors.Join(err, s.closeStorage())
	s.log.Info("Stopped")
	return err
}

// tick lets time pass for the machine, so that rows leave their windows with no arrival needed.
func (s *Service) tick(ctx context.Context) {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.machine.Tick()
			s.failures.flush(s.log)
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) stop(ctx context.Context, web *http.Server) {
	s.log.Info("Stopping")
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	var draining sync.WaitGroup
	draining.Go(s.api.Drain)
	if web.Shutdown(ctx) != nil {
		s.log.Warn("Closing the connections whose requests have not finished", "waited", grace)
		_ = web.Close() // it reports only on the listener, which is closed already
	}
	draining.Wait()
	s.failures.flush(s.log)
}
