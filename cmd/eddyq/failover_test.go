package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/nodetest"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

var (
	faultRounds = flag.Int("cluster.rounds", 1, "how often TestClusterOutlastsFaults goes through its faults")
	faultLease  = flag.Duration("cluster.lease", 2*time.Second, "its nodes' lease; 0 for their default")
)

const (
	trialPartitions = 6
	trialNodes      = 3
	followedView    = "bars"
)

// What testdata/failover.yaml defines. A query's results are stored nowhere but in its sink.
var (
	trialViews   = []string{"every", "bars", "totals", "tiered", "converted", "repeated"}
	trialQueries = []string{"above", "dear"}
)

// A trial is a cluster under load, and what it is compared with.
type trial struct {
	*nodetest.Cluster
	t       *testing.T
	began   time.Time
	servers []*natstest.Server
	clients *clients
	hook    *hook
	twins   *twins
	js      jetstream.JetStream
	logs    [trialPartitions]logCheck
}

// TestClusterOutlastsFaults wants, after each fault, the results of one unbroken machine for each partition.
// To see how long the faults take to mend with the default lease:
//
//	go test ./cmd/eddyq -run OutlastsFaults -v -cluster.lease 0 -cluster.rounds 5
func TestClusterOutlastsFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs six servers, and waits for leases and elections")
	}
	tr := newTrial(t)
	for round := range *faultRounds {
		for len(tr.clients.nodes()) < trialNodes {
			tr.clients.use(tr.Add())
		}
		tr.check("the start")
		tr.killNode(round)
		tr.check("a node was killed")
		tr.freezeNode(round)
		tr.check("a node woke")
		tr.hook.forbid(nil)
		leader := tr.killLeader(round)
		tr.check("JetStream's leader was killed")
		tr.clients.use(tr.Add())
		tr.check("a node was added")
		tr.stopNode()
		tr.check("a node was stopped")
		if round+1 < *faultRounds {
			leader.Restart()
			leader.AwaitHealthy()
		}
	}
}

func newTrial(t *testing.T) *trial {
	rules, err := os.ReadFile("testdata/failover.yaml")
	if err != nil {
		t.Fatal(err)
	}
	tr := &trial{t: t, began: time.Now(), servers: natstest.Cluster(t), hook: newHook(t), twins: newTwins(t, string(rules))}
	tr.js = tr.servers[0].JetStream() // it learns of the others
	args := []string{
		connecttest.WriteFile(t, t.TempDir(), "rules.yaml", fmt.Sprintf("%ssinks: {hook: {webhook: {url: %q, timeout: 1m}}}\n", rules, tr.hook.URL)),
		fmt.Sprint("--cluster.partitions=", trialPartitions), "--cluster.replicas=3",
	}
	if *faultLease != 0 {
		args = append(args, fmt.Sprint("--cluster.lease=", *faultLease))
	}
	tr.Cluster = nodetest.New(t, tr.servers, args...)
	var nodes []*nodetest.Node
	for range trialNodes {
		nodes = append(nodes, tr.Add())
	}
	tr.AwaitSpread(nodes...)
	tr.clients = startClients(t, nodes)
	return tr
}

// victim returns a node, the partitions that it serves, and the other nodes.
func (tr *trial) victim(round int) (n *nodetest.Node, partitions []int, others []*nodetest.Node) {
	nodes := tr.clients.nodes()
	tr.AwaitSpread(nodes...)
	i := round % len(nodes)
	n = nodes[i]
	return n, n.Status().ServedBy(n), slices.Delete(nodes, i, i+1)
}

// awaitHeirs waits until others serve all the partitions, and logs how long that took.
func (tr *trial) awaitHeirs(fate string, partitions []int, others []*nodetest.Node, since time.Time) {
	others[0].Await("new owners", func() bool {
		status, served := others[0].Status(), 0
		for _, n := range others {
			served += len(status.ServedBy(n))
		}
		return served == trialPartitions
	})
	tr.t.Logf("the partitions %v of a %s node were served again after %v", partitions, fate, time.Since(since).Round(10*time.Millisecond))
}

func (tr *trial) killNode(round int) {
	n, partitions, others := tr.victim(round)
	tr.clients.awaitSteps(stride)
	since := time.Now()
	n.Kill()
	tr.awaitHeirs("killed", partitions, others, since)
	tr.clients.shun(n)
}

func (tr *trial) stopNode() {
	n, partitions, others := tr.victim(0)
	tr.clients.awaitSteps(stride)
	since := time.Now()
	n.Stop()
	tr.awaitHeirs("stopped", partitions, others, since)
	tr.clients.shun(n)
}

// freezeNode leaves a node every reason to write when it wakes: results that wait for the sink, requests from other
// nodes, and one from a client. What it writes to a log shows in [trial.checkLogs].
func (tr *trial) freezeNode(round int) {
	n, partitions, others := tr.victim(round)
	tr.hook.hold(partitions)
	tr.clients.awaitSteps(stride)
	since := time.Now()
	n.Freeze()
	tr.hook.release()
	tr.clients.shun(n)
	tr.awaitHeirs("frozen", partitions, others, since)

	tr.check("a node's lease passed")
	settled := tr.hook.latest()
	tr.check("its heirs went on") // so they have logged those deliveries, and a later hand-over repeats none
	tr.hook.forbid(settled)
	tr.clients.use(n)
	tr.clients.awaitRequestTo(n)
	n.Wake()
}

// killLeader kills by turns the server that leads JetStream, and the one that leads the first partition's log.
func (tr *trial) killLeader(round int) *natstest.Server {
	leader := natstest.MetaLeader(tr.t, tr.servers)
	var logs []int
	for p := range trialPartitions {
		s := natstest.StreamLeader(tr.t, tr.servers, logStream(p))
		if p == 0 && round%2 == 1 {
			leader = s
		}
		if s == leader {
			logs = append(logs, p)
		}
	}
	tr.clients.awaitSteps(stride)
	since := time.Now()
	leader.Kill()
	tr.clients.awaitSteps(stride)
	tr.t.Logf("with the leader of the logs %v killed, the next %d requests took %v", logs, stride, time.Since(since).Round(10*time.Millisecond))
	return leader
}

func logStream(partition int) string { return fmt.Sprint(cluster.DefaultName, "_log_", partition) }

// check lets the load run on until the cluster has settled, and then holds it and compares all that has come of it.
func (tr *trial) check(after string) {
	nodes := tr.clients.nodes()
	tr.AwaitSpread(nodes...)
	tr.clients.awaitSteps(stride)
	steps, resume := tr.clients.pause()
	defer resume()
	tr.twins.catchUp(steps)
	for i, view := range trialViews {
		want := tr.twins.results("views", view)
		tr.compare(after, "the view "+view, storedResults(tr.t, nodes[i%len(nodes)], view), want)
		if view == followedView {
			tr.compare(after, "the follower", awaitResults(tr.clients.followed, want), want)
		}
	}
	for _, query := range trialQueries {
		want := tr.twins.results("queries", query)
		tr.compare(after, "the sink of "+query, awaitResults(func() history { return tr.hook.received(query) }, want), want)
	}
	if tr.checkLogs(); tr.t.Failed() {
		tr.t.Fatalf("that was after %s", after)
	}
	tr.t.Logf("at %v, after %s, the results of %d requests are right", time.Since(tr.began).Round(100*time.Millisecond), after, len(steps))
}

func (tr *trial) compare(after, what string, got, want history) {
	if want.count() == 0 {
		tr.t.Errorf("after %s, %s should have no results, which shows nothing", after, what)
	}
	for p := range want {
		same := 0
		for same < min(len(got[p]), len(want[p])) && got[p][same] == want[p][same] {
			same++
		}
		if got, want := got[p][same:], want[p][same:]; len(got)+len(want) > 0 {
			tr.t.Errorf("after %s, %s has %d right results in partition %d, and then %d:\n%v\nwant %d:\n%v",
				after, what, same, p, len(got), got[:min(len(got), 3)], len(want), want[:min(len(want), 3)])
		}
	}
}
