package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	client "github.com/nats-io/nats.go"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/control"
	"github.com/eddyq/eddyq/internal/cluster/gateway"
	"github.com/eddyq/eddyq/internal/cluster/lease"
	"github.com/eddyq/eddyq/internal/cluster/wire"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/nats"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/metrics"
	"github.com/eddyq/eddyq/queries/connectors"
)

// ClusterConfig says which cluster a node belongs to.
type ClusterConfig struct {
	cluster.Settings
	NATS  connectors.NATS
	Lease time.Duration
}

// A Node runs its share of a cluster's partitions, and answers for all of them.
type Node struct {
	*door
	config  Config
	id      string
	cluster *cluster.Cluster
	scratch *scratch
	keeper  *lease.Keeper
	wire    *wire.Wire
	control *control.Client
	served  served
	closing sync.WaitGroup // the partitions that have been given up, and still have requests in flight

	rules  catalog.Edit  // to apply at the start
	loaded chan struct{} // closed once they are in force
}

// OpenNode finds a cluster in JetStream, or makes it, and listens. Its storage is only for scratch files.
// It claims nothing until [Node.Run], which must be called.
func OpenNode(ctx context.Context, c Config, join ClusterConfig) (_ *Node, err error) {
	n := &Node{door: newDoor(&c), config: c, id: newNodeID(), loaded: make(chan struct{})}
	defer func() {
		if err != nil {
			n.close()
		}
	}()
	if n.rules, err = c.readRules(); err != nil {
		return nil, err
	}
	if err = n.listen(c.Address); err != nil {
		return nil, err
	}
	if n.scratch, err = openScratch(c.Storage, n.id); err != nil {
		return nil, err
	}
	if err = n.join(ctx, join); err != nil {
		return nil, err
	}
	empty, err := machine.New(nil, machine.Options{})
	if err != nil {
		return nil, err
	}
	n.edit = func(e catalog.Edit) (catalog.Summary, error) { return n.control.Edit(context.Background(), e) }
	n.guard(&c, server.Options{
		Machine: empty, Results: results.NewStore(results.Limits{}), Log: c.Log, Now: time.Now, Limits: c.Limits, Ready: n.ready,
		Gateway: gateway.New(gateway.Options{Peers: clientPeers{peers{n}}, Status: n.keeper.Status, Log: c.Log, Local: n.local}),
		Metrics: metrics.NodeHandler(metrics.NodeSources{
			Server: func() server.Stats { return n.api.Stats() }, Reloads: n.reloads, Version: c.Version, Now: time.Now,
			Cluster: n.keeper.Status, Partitions: n.served.sources,
		}, c.Log),
	})
	return n, nil
}

var unfitForID = regexp.MustCompile(`[^a-z0-9]+`)

// newNodeID returns a name that no other process has had, so that nothing mistakes a node for its earlier self.
func newNodeID() string {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(strings.ToLower(host), ".")
	host = strings.Trim(unfitForID.ReplaceAllString(host[:min(len(host), 32)], "-"), "-")
	return cmp.Or(host, "node") + "-" + strings.ToLower(rand.Text()[:6])
}

func (n *Node) join(ctx context.Context, join ClusterConfig) error {
	ctx, cancel := context.WithTimeoutCause(ctx, cluster.Patience, fmt.Errorf("gave up after %v", cluster.Patience))
	defer cancel()
	conn, err := nats.Connect(ctx, &join.NATS, cluster.Reconnecting()...)
	if err != nil {
		return fmt.Errorf("cannot join the cluster: %w (see the --cluster.nats-* flags)", err)
	}
	if err = n.checkRules(ctx, conn, join.Settings); err == nil {
		n.cluster, err = cluster.Open(ctx, conn, join.Settings, n.log)
	}
	if err != nil {
		conn.Close()
		return err
	}
	self := cluster.NodeStatus{ID: n.id, Address: n.listener.Addr().String(), Version: n.config.Version, Started: time.Now()}
	if n.keeper, err = lease.New(ctx, lease.Options{Cluster: n.cluster, Self: self, Length: join.Lease, Serve: n.runPartition}); err != nil {
		return err
	}
	if n.wire, err = wire.Listen(n.cluster, n.id, http.HandlerFunc(n.servePeer)); err != nil {
		return err
	}
	n.control, err = control.NewClient(ctx, n.cluster, peers{n})
	return err
}

// checkRules comes before a cluster is made, so that a start which is refused fixes no number of partitions.
func (n *Node) checkRules(ctx context.Context, conn *client.Conn, want cluster.Settings) error {
	found, err := cluster.Find(ctx, conn, want.Name)
	if err != nil || n.rules.Verb == 0 {
		return err
	}
	share := partition.Share{Count: cmp.Or(found.Partitions, want.Partitions, cluster.DefaultPartitions)}
	trial, err := machine.New(catalog.NewStored(), machine.Options{Share: share})
	if err == nil {
		_, err = trial.Vet(n.rules, nil)
	}
	return err
}

// Run serves until ctx ends. It then finishes the requests in flight, and hands over its partitions.
func (n *Node) Run(ctx context.Context) error {
	n.log.Info("Joined a cluster", "name", n.cluster.Name, "node", n.id, "partitions", n.cluster.Partitions, "replicas", n.cluster.Replicas)
	n.log.Info("Listening", "address", n.listener.Addr().String())
	member, leave := context.WithCancel(context.WithoutCancel(ctx))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var running sync.WaitGroup
	var refused error
	running.Go(func() { n.keeper.Run(member) })
	running.Go(func() {
		if refused = n.startRules(ctx); refused != nil {
			stop()
		}
	})
	err := n.run(ctx, stop)
	leave()
	running.Wait()
	n.close()
	n.log.Info("Stopped")
	return errors.Join(refused, err)
}

// startRules applies the rules as a reload, as soon as every partition has an owner.
func (n *Node) startRules(ctx context.Context) error {
	n.reloading.Lock()
	defer n.reloading.Unlock()
	for n.rules.Verb != 0 {
		got, changed, err := n.control.Load(ctx, n.rules)
		switch {
		case ctx.Err() != nil:
			return nil
		case isInRules(err):
			return err
		case err != nil:
			n.log.Warn("The rules wait for the cluster", "err", err)
			connect.Wait(ctx, time.Second)
			continue
		case changed:
			n.log.Info("Applied the rules to the cluster", got.LogAttrs()...)
		}
		n.warn(got.Warnings)
		n.rules = catalog.Edit{}
	}
	close(n.loaded)
	return nil
}

// isInRules reports whether an error is one that no waiting mends.
func isInRules(err error) bool {
	_, isMistake := errors.AsType[catalog.Problems](err)
	_, isConflict := errors.AsType[*catalog.Refusal](err)
	_, isBadRow := errors.AsType[*codec.Error](err)
	return isMistake || isConflict || isBadRow
}

func (n *Node) isLoaded() bool {
	select {
	case <-n.loaded:
		return true
	default:
		return false
	}
}

// ready does not ask that every partition has an owner, or one node's death would take all out of a load balancer.
func (n *Node) ready() error {
	if err := n.keeper.Doubt(); err != nil || n.isLoaded() {
		return err
	}
	return errors.New("this node's rules are not in force yet: GET /v1/cluster shows which partitions they wait for")
}

// close releases whatever has been opened.
func (n *Node) close() {
	if n.wire != nil {
		n.wire.Close()
	}
	if n.cluster != nil {
		n.cluster.Conn.Close()
	}
	if n.listener != nil {
		_ = n.listener.Close() // it is closed already, unless the node never ran
	}
	if n.closing.Wait(); n.scratch != nil {
		if err := n.scratch.remove(); err != nil {
			n.log.Warn("Could not remove the scratch files", "err", err)
		}
	}
}
