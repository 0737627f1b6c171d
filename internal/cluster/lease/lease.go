package lease

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
)

// The causes of a lease's end.
var (
	ErrLost     = errors.New("another node has taken the partition")
	ErrHandOver = errors.New("the partition is being handed over")
	ErrSpread   = fmt.Errorf("%w to a node that has fewer", ErrHandOver) // which is in no hurry
	ErrLeft     = errors.New("the node is stopping, and could not hand the partition over")
)

// A Lease is one spell of a node's running a partition.
type Lease struct {
	Partition int
	Epoch     uint64
	// Void ends when nothing more should be done for the partition, not even a last checkpoint.
	Void context.Context

	keeper       *Keeper
	end, abandon context.CancelCauseFunc

	// These are guarded by the keeper.
	began           time.Time
	took            time.Duration // to load it; 0 until then
	reason          string        // for giving it up; empty while it is kept
	ended, released bool
	report          cluster.Report
}

// Held reports whether the node can be sure that no other has claimed the partition.
func (l *Lease) Held() bool {
	k := l.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.isSure() && k.claims[l.Partition].Epoch == l.Epoch
}

// Loaded tells the other nodes that the partition is served.
func (l *Lease) Loaded() {
	k := l.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	l.took = max(time.Since(l.began), 1)
	if c := k.claims[l.Partition]; c.Epoch == l.Epoch {
		k.counts.HandOvers[c.Reason]++
		k.counts.HandOverTime += l.took
	}
	k.signal()
}

// Report sets what the next heartbeats say of the partition.
func (l *Lease) Report(r cluster.Report) {
	l.keeper.mu.Lock()
	defer l.keeper.mu.Unlock()
	l.report = r
}

// giveUp asks for the partition to be stopped, after which its claim is released.
func (l *Lease) giveUp(reason string) {
	if l.reason != "" {
		return
	}
	if l.reason = reason; reason == cluster.Balanced {
		l.end(ErrSpread)
	} else {
		l.end(ErrHandOver)
	}
}

// start runs a partition whose claim is this node's. The keeper is locked.
func (k *Keeper) start(p int) {
	c := k.claims[p]
	void, cancel := context.WithCancelCause(context.Background())
	ctx, end := context.WithCancelCause(void)
	l := &Lease{Partition: p, Epoch: c.Epoch, Void: void, keeper: k, end: end, abandon: cancel, began: time.Now()}
	k.leases[p] = l
	k.serving.Go(func() {
		defer cancel(nil)
		err := k.Serve(ctx, l)
		k.mu.Lock()
		defer k.mu.Unlock()
		if err != nil && ctx.Err() == nil {
			if time.Since(k.restUntil) > longestRest {
				k.rest = 0
			}
			if !k.isResting() { // many partitions may fail for one cause
				k.rest = min(max(2*k.rest, k.Length), longestRest)
				k.restUntil = time.Now().Add(k.rest)
			}
			k.Cluster.Log.Error("Cannot run a partition, so it is left to other nodes", "partition", p, "err", err, "claims_nothing_for", k.rest)
		}
		l.giveUp(cluster.Failed)
		l.ended = true
		k.signal()
	})
}

func (k *Keeper) isResting() bool { return time.Now().Before(k.restUntil) }
