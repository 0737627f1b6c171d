// Package gateway answers the HTTP API for a whole cluster, from the answers of its partitions.
//
// Each partition has an ordinary server. A read goes to all of them, and their answers are merged. A write goes to any
// one, whose server passes it on to those that it concerns.
package gateway

import (
	"log/slog"
	"maps"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/server"
)

// Options configure a Gateway.
type Options struct {
	Peers  cluster.Peers
	Status func() cluster.Status
	Log    *slog.Logger
	// Local returns a server of one of this node's partitions, or nil if it has none. It takes writes with no copy made.
	Local func() (partition server.Handler)
}

// A Gateway implements [server.Gateway].
type Gateway struct {
	Options
	routes routes
}

// routes hold handlers by "METHOD PATH".
type routes = map[string]server.Handler

// New returns a gateway.
func New(o Options) *Gateway {
	g := &Gateway{Options: o, routes: routes{}}
	for _, some := range []routes{
		g.statusRoutes(),
		g.writeRoutes(),
		g.resultRoutes(),
		g.definitionRoutes(), g.instanceRoutes(), g.alertRoutes(), g.recordRoutes(), g.connectorRoutes(), g.eddyRoutes(), g.backupRoutes(),
	} {
		maps.Copy(g.routes, some)
	}
	return g
}

// Handler implements [server.Gateway].
func (g *Gateway) Handler(method, path string) server.Handler { return g.routes[method+" "+path] }
