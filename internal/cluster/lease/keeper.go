// Package lease decides which node runs which partition.
//
// Each node writes a heartbeat to one bucket, and a claim there, made by compare-and-set, lasts while its node's
// heartbeats do. No clocks are compared: a node is dead once another has seen a lease's worth of its own heartbeats
// come back with none of that node's between them. So while JetStream is down, no lease runs out.
//
// A lease only keeps nodes out of each other's way. What keeps the data right is the fence on a partition's log.
package lease

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
)

// Default is the length of a lease unless one is given.
const Default = 6 * time.Second

const (
	beatsPerLease = 6
	writePatience = 2 * time.Second
	leavePatience = 8 * time.Second // for the last checkpoints, of which the next owners have no need
	longestRest   = time.Minute
)

// Options configure a Keeper.
type Options struct {
	Cluster *cluster.Cluster
	Self    cluster.NodeStatus
	Length  time.Duration
	// Serve runs a partition until ctx ends, with one of this package's errors as its cause, or until it cannot go on.
	// An error says that the fault may be this node's, which then claims nothing for a while.
	Serve func(ctx context.Context, l *Lease) error
}

// A Keeper holds one node's share of the partitions.
type Keeper struct {
	Options
	bucket  jetstream.KeyValue
	changed chan struct{} // gets a token when there may be something to do
	serving sync.WaitGroup

	mu sync.Mutex
	view
	pulse
	leases    []*Lease // by partition: the latest that this node has had, or nil
	restUntil time.Time
	rest      time.Duration
	counts    cluster.Counts
}

// New returns a keeper that claims nothing until [Keeper.Run].
func New(ctx context.Context, o Options) (*Keeper, error) {
	bucket, err := o.Cluster.Bucket(ctx, jetstream.KeyValueConfig{Bucket: o.Cluster.StreamName("leases")})
	if err != nil {
		return nil, err
	}
	count := o.Cluster.Partitions
	return &Keeper{
		Options: o, bucket: bucket, changed: make(chan struct{}, 1), view: newView(count), leases: make([]*Lease, count),
		counts: cluster.Counts{HandOvers: map[string]uint64{}},
	}, nil
}

// Run claims and releases partitions until ctx ends. It then hands over those that it has, and leaves the cluster.
func (k *Keeper) Run(ctx context.Context) {
	alive, end := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	defer background.Wait()
	defer end()
	beating, stopBeating := context.WithCancel(alive)
	var beats sync.WaitGroup
	beats.Go(func() { k.beatUntil(beating) })
	background.Go(func() { k.watchUntil(alive) })
	background.Go(func() { _ = k.bucket.PurgeDeletes(alive) }) // the marks of nodes long gone; the next node tries again
	k.work(ctx, func() bool { return false })

	leaving, cancel := context.WithTimeout(alive, leavePatience)
	defer cancel()
	k.mu.Lock()
	k.Self.Leaving = true
	k.mu.Unlock()
	beats.Go(func() { k.beat(beating) })
	k.work(leaving, k.mayLeave)
	k.endAll()
	k.serving.Wait()
	stopBeating()
	beats.Wait()
	last, cancel := context.WithTimeout(alive, writePatience)
	defer cancel()
	_ = k.bucket.Delete(last, nodeKey(k.Self.ID)) // or else the others find out in a lease
}

// work does one thing at a time that the view calls for. A write whose answer is lost needs no care of its own:
// the view shows what came of it.
func (k *Keeper) work(ctx context.Context, done func() bool) {
	ticker := time.NewTicker(k.interval())
	defer ticker.Stop()
	for ctx.Err() == nil && !done() {
		if write := k.decide(); write != nil {
			bounded, cancel := context.WithTimeout(ctx, writePatience)
			err := write(bounded)
			if cancel(); err == nil {
				continue
			} else if !errors.Is(err, jetstream.ErrKeyExists) {
				k.Cluster.Log.Debug("Could not write a lease", "err", err)
			}
		}
		select {
		case <-k.changed:
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

func (k *Keeper) signal() {
	select {
	case k.changed <- struct{}{}:
	default:
	}
}

// put returns the write that replaces a partition's claim, unless that has changed meanwhile. The keeper is locked.
func (k *Keeper) put(p int, next claim) func(context.Context) error {
	text, _ := json.Marshal(next) // it holds nothing that can fail
	expected := k.claims[p].revision
	return func(ctx context.Context) error {
		revision, err := k.bucket.Update(ctx, claimKey(p), text, expected)
		if err == nil {
			k.mu.Lock()
			defer k.mu.Unlock()
			k.noteClaim(p, next, revision)
		}
		return err
	}
}

// mayLeave reports whether the node has nothing left to hand over, or no way to do that.
func (k *Keeper) mayLeave() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return len(k.ownedBy(k.Self.ID)) == 0 || !k.isSure()
}

func (k *Keeper) endAll() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, l := range k.leases {
		if l != nil {
			l.abandon(ErrLeft)
		}
	}
}
