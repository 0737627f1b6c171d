// Package server is the HTTP API of a machine: definitions and rows in, results out.
//
// Every request passes the guard, and then goes to one of the routes listed in this file. A handler returns its
// refusal as an error, and one place writes those as JSON.
package server

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"golang.org/x/time/rate"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server/access"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/watch"
)

// Options configure a Server. Those of the first group are needed.
type Options struct {
	Machine *machine.Machine
	Results *results.Store // where the machine delivers
	Metrics http.Handler
	Log     *slog.Logger
	Now     func() time.Time // the machine's wall clock
	Workers int              // the most requests that parse at once

	Connectors Connectors // nil if none are run

	Gateway Gateway      // nil unless the server is the front of a cluster's node
	Behind  bool         // whether it is a partition's, whose requests a front has already checked and timed
	Ready   func() error // unless nil, why such a node takes no rows
	Writer  Writer       // nil unless the machine is a partition, whose changes are for the whole cluster

	Reload func() (catalog.Summary, error) // for POST /-/reload
	Backup func(io.Writer) error           // for GET /v1/backup; nil if nothing is kept on disk

	Limits    Limits
	Tokens    *access.Tokens // nil lets every client do everything
	KeepAlive time.Duration  // between signs of life to a follower; 0 for 15 seconds
	Patience  time.Duration  // with a client that takes none of its results; 0 for 30 seconds, and longer than KeepAlive
	Flushes   int            // how often in a second all followers together may send; 0 for 10,000 for each core

	Host    string // a name that clients may call the server by, besides localhost and loopback addresses
	AnyHost bool   // whether they may call it anything
}

// A Server answers HTTP requests.
type Server struct {
	options Options
	changer changer
	routes  []route
	mux     *http.ServeMux
	traffic traffic
	flushes *rate.Limiter // shared by the followers
	watcher *watch.Watcher
	market  *demo.Market // nil outside the demo

	queue   queue
	inlets  sync.Map      // from a source's serial number to its *inlet
	workers chan struct{} // holds a token for each request that is parsing

	writes   sync.RWMutex // each request that may change the machine holds it for reading
	draining context.Context
	drained  context.Context
	stop     struct{ writes, followers context.CancelFunc }
}

type handler func(http.ResponseWriter, *http.Request) error

type route struct {
	method, path string
	role         role
	handle       handler
	summary      string
}

// New returns a server.
func New(o Options) *Server {
	o.Limits = o.Limits.orDefaults()
	if o.Connectors == nil {
		o.Connectors = new(hub.Hub)
	}
	s := &Server{options: o, mux: http.NewServeMux(), workers: make(chan struct{}, max(o.Workers, 1))}
	if s.changer = o.Writer; o.Writer == nil {
		s.changer = alone{o.Machine}
	}
	s.flushes, s.watcher = newFlushLimiter(o.Flushes), watch.New(o.Machine, o.Now)
	s.queue.limit, s.queue.capacity = o.Limits.QueueRequests, o.Limits.QueueBytes
	s.draining, s.stop.writes = context.WithCancel(context.Background())
	s.drained, s.stop.followers = context.WithCancel(context.Background())
	s.routes = slices.Concat(s.rowRoutes(), s.definitionRoutes(), s.paramRoutes(), s.readerRoutes(), s.viewRoutes(), s.eddyRoutes(), s.connectorRoutes(), []route{
		{http.MethodGet, "/v1/backup", roleAdmin, s.getBackup, "A consistent copy of the data folder, as a tar archive."},
		{http.MethodGet, "/v1/cluster", roleRead, getNoCluster, "In a cluster: its nodes, who owns each partition, and the latest hand-overs."},
		{http.MethodGet, "/metrics", roleRead, s.getMetrics, "Metrics, for Prometheus."},
		{http.MethodGet, "/-/healthy", roleAnyone, s.getHealthy, "200 while the process runs."},
		{http.MethodGet, "/-/ready", roleAnyone, s.getReady, "200 while it takes rows."},
		{http.MethodGet, "/v1", roleRead, s.getIndex, "This list."},
	}, s.consoleRoutes())
	byPath := map[string][]route{}
	for _, r := range s.routes {
		if o.Gateway != nil {
			r.handle = s.front(r)
		}
		r.handle = counted(r, s.protect(r.role, r.handle))
		byPath[r.path] = append(byPath[r.path], r)
	}
	for path, routes := range byPath {
		if path == "/" {
			path = "/{$}"
		}
		s.mux.Handle(path, s.answer(byMethod(routes)))
	}
	if o.Machine != nil && o.Machine.Share().InCluster() {
		s.servePeers()
	}
	s.mux.Handle("/", s.answer(s.noRoute))
	return s
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e := s.traffic.begin(w)
	defer e.end()
	if s.options.Behind {
		s.mux.ServeHTTP(e, r)
		return
	}
	w, r = e, s.timeBody(w, r)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := s.guard(r); err != nil {
		s.refuse(w, r, err)
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) answer(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			s.refuse(w, r, blameStall(r, err))
		}
	}
}

// byMethod picks among the routes of one path.
func byMethod(routes []route) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var allowed []string
		for _, route := range routes {
			if r.Method == route.method || r.Method == http.MethodHead && route.method == http.MethodGet {
				return route.handle(w, r)
			}
			if allowed = append(allowed, route.method); route.method == http.MethodGet {
				allowed = append(allowed, http.MethodHead)
			}
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return refusalf(http.StatusMethodNotAllowed, "%s takes %s, not %s", routes[0].path, strings.Join(allowed, " or "), r.Method)
	}
}

// noRoute suggests the route that is nearest to the path, with the request's own name in it.
func (s *Server) noRoute(_ http.ResponseWriter, r *http.Request) error {
	parts := strings.Split(r.URL.Path, "/")
	var paths []string
	for _, route := range s.routes {
		path := route.path
		if at := slices.Index(strings.Split(path, "/"), "{name}"); at >= 0 && at < len(parts) && parts[at] != "" {
			path = strings.Replace(path, "{name}", parts[at], 1)
		}
		paths = append(paths, path)
	}
	return refusalf(http.StatusNotFound, "there is nothing at %q: %s", r.URL.Path, suggest(r.URL.Path, paths, "GET /v1 lists the routes"))
}

func (s *Server) getIndex(w http.ResponseWriter, _ *http.Request) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, r := range s.routes {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", r.method, r.path, r.summary) // a Builder never fails
	}
	_ = table.Flush()
	return writeText(w, "eddyq\n\n"+text.String())
}

func (s *Server) getMetrics(w http.ResponseWriter, r *http.Request) error {
	s.options.Metrics.ServeHTTP(w, r)
	return nil
}

func writeText(w http.ResponseWriter, text string) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text) // it fails only if the client has left
	return nil
}
