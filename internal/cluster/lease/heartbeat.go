package lease

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
)

// A heartbeat is what the bucket holds for a node.
type heartbeat struct {
	cluster.NodeStatus
	Uptime  time.Duration          `json:"uptime"`            // when it was sent
	Resting bool                   `json:"resting,omitempty"` // it keeps what it has, but claims nothing
	Reports map[int]cluster.Report `json:"reports,omitempty"`
}

// A pulse is what a node knows of its own heartbeats.
type pulse struct {
	sureUntil time.Duration // of uptime
	counted   time.Duration // the uptime when one last counted against the other nodes
	written   uint64        // the revision of the last that JetStream took
	seen      uint64        // the last revision that the watch gave
	progress  time.Time     // when it last gave one, or had none to give
	rewatch   func()
	isRefused bool // the last found no room
}

func (k *Keeper) interval() time.Duration { return k.Length / beatsPerLease }
func (k *Keeper) uptime() time.Duration   { return time.Since(k.Self.Started) }

// isSure reports whether a heartbeat has come back so lately that no node can have found this one dead since.
// It came after all that was written before it, so the view is that recent too.
func (k *Keeper) isSure() bool { return k.uptime() < k.sureUntil }

var (
	errUnheard = errors.New("JetStream has not taken this node's latest heartbeats: see that most of its servers run, and can be reached")
	errNoRoom  = errors.New("JetStream has no room, even for this node's heartbeats: raise its limits on storage")
)

// Doubt returns why the node cannot be sure of its leases, and so serves nothing, or else nil.
func (k *Keeper) Doubt() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.isSure():
		return nil
	case k.isRefused:
		return errNoRoom
	}
	return errUnheard
}

// beatUntil sends each heartbeat without waiting for the last, which a server that has died may have taken.
func (k *Keeper) beatUntil(ctx context.Context) {
	var beats sync.WaitGroup
	defer beats.Wait()
	for start, wasCutOff := time.Now(), false; ctx.Err() == nil; {
		doubt := k.Doubt()
		isCutOff := doubt != nil && time.Since(start) > k.Length
		switch {
		case isCutOff && !wasCutOff:
			k.Cluster.Log.Warn("This node serves nothing for now", "err", doubt, "connection", k.Cluster.Conn.Status())
		case wasCutOff && !isCutOff:
			k.Cluster.Log.Info("JetStream takes this node's heartbeats again")
		}
		wasCutOff = isCutOff
		beats.Go(func() { k.beat(ctx) })
		select {
		case <-time.After(k.interval()):
		case <-ctx.Done():
		}
	}
}

func (k *Keeper) beat(ctx context.Context) {
	k.mu.Lock()
	if k.seen < k.written && k.rewatch != nil && time.Since(k.progress) > max(2*k.interval(), time.Second) {
		k.rewatch()
	}
	beat := heartbeat{NodeStatus: k.Self, Uptime: k.uptime(), Resting: k.isResting(), Reports: map[int]cluster.Report{}}
	for p, l := range k.leases {
		if l != nil && !l.ended && l.took > 0 {
			beat.Reports[p] = l.report
		}
	}
	k.mu.Unlock()

	text, _ := json.Marshal(beat) // it holds nothing that can fail
	ctx, cancel := context.WithTimeout(ctx, max(k.Length, writePatience))
	defer cancel()
	revision, err := k.bucket.Put(ctx, nodeKey(beat.ID), text)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.isRefused = cluster.IsFull(err); err == nil {
		if k.seen >= k.written {
			k.progress = time.Now()
		}
		k.written = max(k.written, revision)
	}
}

// noteOwnBeat lets one interval pass for the other nodes and for the claims.
func (k *Keeper) noteOwnBeat(beat heartbeat) {
	k.sureUntil = max(k.sureUntil, beat.Uptime+k.Length*3/4)
	// Heartbeats that were held up arrive together, and then stand for one interval.
	if now := k.uptime(); k.counted == 0 || now-k.counted >= k.interval()*3/4 {
		k.counted = now
		for _, n := range k.nodes {
			n.silence++
		}
		for p := range k.claims {
			k.claims[p].age++
		}
	}
}
