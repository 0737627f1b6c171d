package lease_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/clustertest"
	"github.com/eddyq/eddyq/internal/cluster/lease"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

func TestMain(m *testing.M) {
	natstest.Main()
	os.Exit(m.Run())
}

const (
	partitions = 7
	short      = 900 * time.Millisecond
)

type member struct {
	*lease.Keeper
	stop   func()
	broken atomic.Bool

	mu      sync.Mutex
	running map[int]*lease.Lease
}

func join(t *testing.T, url, id string, length time.Duration, prepare ...func(*member)) *member {
	t.Helper()
	m := &member{running: map[int]*lease.Lease{}}
	for _, f := range prepare {
		f(m)
	}
	var err error
	m.Keeper, err = lease.New(t.Context(), lease.Options{
		Cluster: clustertest.Open(t, url, partitions), Self: cluster.NodeStatus{ID: id, Started: time.Now()}, Length: length, Serve: m.serve,
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { m.Run(ctx) })
	m.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(m.stop)
	return m
}

func (m *member) serve(ctx context.Context, l *lease.Lease) error {
	if m.broken.Load() {
		return errors.New("no room on the disk")
	}
	m.mu.Lock()
	m.running[l.Partition] = l
	m.mu.Unlock()
	l.Loaded()
	<-ctx.Done()
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.running, l.Partition)
	return nil
}

func (m *member) held() (held []int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for p, l := range m.running {
		if l.Held() {
			held = append(held, p)
		}
	}
	return held
}

// awaitSpread waits until each partition is held by one of the members, as evenly as can be, and they all say so.
func awaitSpread(t *testing.T, members ...*member) {
	t.Helper()
	connecttest.Eventually(t, fmt.Sprint("an even spread over ", len(members)), func() bool {
		var all []int
		for _, m := range members {
			held := m.held()
			if n := len(held); n < partitions/len(members) || n > (partitions+len(members)-1)/len(members) ||
				slices.ContainsFunc(m.Status().Partitions, func(p cluster.PartitionStatus) bool { return p.State != cluster.Serving }) {
				return false
			}
			all = append(all, held...)
		}
		slices.Sort(all)
		return len(all) == partitions && len(slices.Compact(all)) == partitions
	})
}

func reasons(m *member) map[string]uint64 { return m.Status().Counts.HandOvers }

func TestPartitionsSpreadAsNodesJoinAndLeave(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t).URL
	a := join(t, url, "a", 2*short)
	awaitSpread(t, a)
	b := join(t, url, "b", 2*short)
	awaitSpread(t, a, b)
	c := join(t, url, "c", 2*short)
	awaitSpread(t, a, b, c)
	if got := fmt.Sprint(reasons(a), reasons(b), reasons(c)); got != "map[started:7] map[balanced:3] map[balanced:2]" {
		t.Errorf("more moved than had to: %s", got)
	}
	had := uint64(len(a.held()))
	a.stop()
	awaitSpread(t, b, c)
	if stopped := reasons(b)[cluster.Stopped] + reasons(c)[cluster.Stopped]; stopped != had {
		t.Errorf("a had %d, and handed over %v and %v", had, reasons(b), reasons(c))
	}
	if latest := b.Status().HandOvers[0]; latest.From != "a" || latest.Reason != cluster.Stopped || latest.Took <= 0 {
		t.Errorf("the latest hand-over is %+v", latest)
	}
	connecttest.Eventually(t, "two nodes", func() bool { return len(b.Status().Nodes) == 2 })
}

func TestASilentNodeLosesItsPartitionsAndKnowsIt(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t).URL
	a, b := join(t, url, "a", short), join(t, url, "b", short)
	awaitSpread(t, a, b)
	had := uint64(len(b.held()))
	b.Cluster.Conn.Close()
	connecttest.Eventually(t, "a take-over", func() bool { return reasons(a)[cluster.Expired] > 0 })
	if held := b.held(); held != nil || b.Status().Connected {
		t.Errorf("b is still sure of %v", held)
	}
	awaitSpread(t, a)
	if expired := reasons(a)[cluster.Expired]; expired != had {
		t.Errorf("%d expired, of %d", expired, had)
	}
}

func TestNoLeaseRunsOutWhileJetStreamIsDown(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	a, b := join(t, server.URL, "a", 2*short), join(t, server.URL, "b", 2*short)
	awaitSpread(t, a, b)
	before := fmt.Sprint(reasons(a), reasons(b))
	server.Kill()
	connecttest.Eventually(t, "doubt", func() bool { return a.held() == nil && b.held() == nil })
	server.Restart()
	awaitSpread(t, a, b)
	if after := fmt.Sprint(reasons(a), reasons(b)); after != before {
		t.Errorf("the hand-overs were %s, and are %s", before, after)
	}
}

func TestANodeThatCannotServeLeavesItToOthers(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t).URL
	a := join(t, url, "a", short)
	awaitSpread(t, a)
	b := join(t, url, "b", short, func(m *member) { m.broken.Store(true) })
	connecttest.Eventually(t, "a failure", func() bool { return reasons(a)[cluster.Failed] > 0 })
	awaitSpread(t, a)
	b.broken.Store(false)
	awaitSpread(t, a, b)
}
