//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/cluster/nodetest"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

// These reads take more than asking each partition for the same route, so they depend on how a real node passes requests on.
func TestEitherNodeAnswersWhatTheConsoleAsks(t *testing.T) {
	rules := connecttest.WriteFile(t, t.TempDir(), "rules.yaml", `
streams: {trades: {columns: {sym: string, size: int}, partition_by: [sym]}}
tables: {names: {columns: {sym: string}, key: [sym]}}
queries: [{name: above, sql: 'SELECT sym FROM trades WHERE size > :level', params: [{id: u1, level: 10}]}]`)
	c := nodetest.New(t, []*natstest.Server{natstest.Start(t)}, rules, "--cluster.partitions=2", "--cluster.lease=2s")
	a, b := c.Add(), c.Add()
	c.AwaitSpread(a, b)
	a.Post("/v1/tables/names", `{"sym":"A"}`)
	expect := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
	for _, n := range []*nodetest.Node{a, b} {
		expect(n.Get("/v1/queries/above/params"), `"id":"u1"`)
		expect(n.Get("/v1/tables/names/rows"), `{"rows":[{"sym":"A"}]}`)
		expect(n.Get("/metrics"), `eddyq_cluster_owned_partitions{state="serving"} 1`)
		var accounts string
		for _, sym := range []string{"A", "B", "C", "D"} {
			accounts += n.Post("/v1/queries/above/why?id=u1", `{"sym":"`+sym+`","size":50}`)
		}
		expect(accounts, `{"partition":0,`)
		expect(accounts, `{"partition":1,`)
	}
}
