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

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/metrics"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	grace         = 20 * time.Second // for requests in flight at a stop; Kubernetes kills after 30
)

// A door is how the world reaches a service or a node: its listener, its tokens and its rule file.
type door struct {
	log      *slog.Logger
	access   Access
	listener net.Listener
	api      *server.Server

	rulesPath   string // empty if there is no rule file
	edit        func(catalog.Edit) (catalog.Summary, error)
	reloading   sync.Mutex
	rulesStale  atomic.Bool // whether the last reload failed
	tokensStale atomic.Bool // likewise
}

func newDoor(c *Config) *door { return &door{log: c.Log, access: c.Access, rulesPath: c.RulesPath} }

// listen takes the address. Connections then wait until [door.run].
func (d *door) listen(at Address) (err error) {
	if d.listener, err = at.listen(); err == nil {
		d.access.describe(d.log, at)
	}
	return err
}

// guard makes the door's server, with the checks that the configuration asks for.
func (d *door) guard(c *Config, o server.Options) {
	o.Host, o.AnyHost, o.Tokens, o.Reload = c.Address.host, c.Address.anywhere, c.Access.tokens, d.Reload
	d.api = server.New(o)
}

func (d *door) reloads() metrics.Reloads {
	return metrics.Reloads{RulesFailed: d.rulesStale.Load(), TokensFailed: d.tokensStale.Load()}
}

// run serves until ctx ends or the listener fails. It then calls stopping, finishes the requests in flight,
// and ends the followers.
func (d *door) run(ctx context.Context, stopping func()) (err error) {
	web := &http.Server{
		Handler: d.api, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ReadTimeout: headerTimeout, // for the bodies that the toolkit refuses; the API sets its own deadlines
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var serving sync.WaitGroup
	serving.Go(func() {
		err = d.serve(web)
		cancel()
	})
	<-ctx.Done()
	d.log.Info("Stopping")
	serving.Go(stopping)
	serving.Go(d.api.Drain)
	graceful, end := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer end()
	if web.Shutdown(graceful) != nil {
		d.log.Warn("Closing the connections whose requests have not finished", "waited", grace)
		_ = web.Close() // it reports only on the listener, which is closed already
	}
	if serving.Wait(); errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
