// Package nodetest runs the nodes of a cluster as real processes on loopback, for tests that kill, stop and freeze them.
// It needs eddyq on PATH, as the tests of cmd/eddyq have it.
//
//	c := nodetest.New(t, natstest.Cluster(t), "rules.yaml", "--cluster.partitions=6", "--cluster.lease=2s")
//	a, b := c.Add(), c.Add()
//	c.AwaitSpread(a, b)
//	a.Kill()
//	c.AwaitSpread(b)
//
// It is apart from clustertest because it imports the whole service, which the tests of a cluster's parts do without.
package nodetest

import (
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

// A Cluster starts nodes that have the same servers and arguments.
type Cluster struct {
	t    testing.TB
	args []string
}

// New returns a cluster with no nodes yet. The arguments are for eddyq serve.
func New(t testing.TB, servers []*natstest.Server, args ...string) *Cluster {
	urls := strings.Join(natstest.URLs(servers), ",")
	return &Cluster{t, append([]string{"serve", "--web.listen-address=127.0.0.1:0", "--cluster.nats-url=" + urls}, args...)}
}

// A Node is a process, which is killed when the test ends, and a client of it.
type Node struct {
	*connecttest.Process
	*connecttest.Client
	ID string
}

// Add starts a node with a scratch folder of its own and perhaps more arguments, and returns once it listens.
func (c *Cluster) Add(args ...string) *Node {
	c.t.Helper()
	command := exec.Command("eddyq", slices.Concat(c.args, args, []string{"--storage.path=" + c.t.TempDir()})...)
	command.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	n := &Node{Process: connecttest.LaunchCommand(c.t, command)}
	n.Client = connecttest.NewClient(c.t, "http://"+n.AwaitLog(`msg=Listening address=(\S+)\s`))
	n.ID = n.Status().Self
	return n
}

// A Status is a part of what GET /v1/cluster gives.
type Status struct {
	Self       string
	Connected  bool
	Partitions []struct {
		Owner, State string
		Epoch        uint64
	}
}

// Status returns the cluster as this node knows it.
func (n *Node) Status() (s Status) {
	n.GetJSON("/v1/cluster", &s)
	return s
}

// ServedBy returns the partitions that a node serves.
func (s Status) ServedBy(n *Node) (partitions []int) {
	for i, p := range s.Partitions {
		if p.Owner == n.ID && p.State == cluster.Serving {
			partitions = append(partitions, i)
		}
	}
	return partitions
}

// IsSpread reports whether these nodes serve all the partitions, as evenly as can be.
func (s Status) IsSpread(over ...*Node) bool {
	total, least := 0, len(s.Partitions)/len(over)
	for _, n := range over {
		has := len(s.ServedBy(n))
		if total += has; has < least || has > least+1 {
			return false
		}
	}
	return s.Connected && total == len(s.Partitions)
}

// IsReady reports whether the node would pass a load balancer's check.
func (n *Node) IsReady() bool {
	status, _, _ := n.Do(http.MethodGet, "/-/ready", "")
	return status == http.StatusOK
}

// AwaitSpread waits until each of some nodes is ready, and finds the partitions spread over just those.
func (c *Cluster) AwaitSpread(over ...*Node) {
	c.t.Helper()
	for _, n := range over {
		n.Await("an even spread", func() bool { return n.IsReady() && n.Status().IsSpread(over...) })
	}
}
