package gateway_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/cluster/gateway"
	"github.com/eddyq/eddyq/internal/server"
)

// A route that the gateway forgets would be answered from the front's empty machine, and look right.
func TestEveryRouteIsTheClustersOrTheNodes(t *testing.T) {
	notTheGateways := []string{
		"GET /", "GET /console/{file...}", "GET /v1", "GET /v1/openapi.yaml", "GET /v1/demo", "POST /v1/demo",
		"GET /metrics", "GET /-/healthy", "GET /-/ready", "POST /-/reload",
		"POST /v1/sql", // the front tells a SELECT from a script, and the gateway has a method for each
	}
	g, routes := gateway.New(gateway.Options{}), server.New(server.Options{}).Routes()
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		if handled := g.Handler(method, path) != nil; handled == slices.Contains(notTheGateways, route) {
			t.Errorf("%s must be either the gateway's or the node's, but that the gateway handles it is %v", route, handled)
		}
	}
	for _, route := range notTheGateways {
		if !slices.Contains(routes, route) {
			t.Errorf("%s is no route", route)
		}
	}
}
