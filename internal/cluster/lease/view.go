package lease

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
)

const nodePrefix, claimPrefix = "node.", "partition."

func nodeKey(id string) string { return nodePrefix + id }
func claimKey(p int) string    { return claimPrefix + strconv.Itoa(p) }

// A claim is what the bucket holds for a partition.
type claim struct {
	Owner     string             `json:"owner,omitempty"`
	Epoch     uint64             `json:"epoch"`
	Since     time.Time          `json:"since"`
	From      string             `json:"from,omitempty"`   // the owner before
	Reason    string             `json:"reason,omitempty"` // why that one has it no longer
	Serving   bool               `json:"serving,omitempty"`
	HandOvers []cluster.HandOver `json:"hand_overs,omitempty"` // the last few, oldest first
}

// A view is the bucket as far as this node has seen it.
type view struct {
	nodes  map[string]*node
	claims []seenClaim
}

type seenClaim struct {
	claim
	revision uint64
	age      int           // this node's heartbeats since
	moved    chan struct{} // closed when the partition next changes hands
}

type node struct {
	heartbeat
	revision uint64
	silence  int  // this node's heartbeats since its last
	heard    bool // whether it has been seen to beat, rather than found in the bucket
	gone     bool // whether its key has been deleted
}

func (n *node) isDead() bool { return n.gone || n.silence >= beatsPerLease }

func newView(partitions int) view {
	v := view{nodes: map[string]*node{}, claims: make([]seenClaim, partitions)}
	for p := range v.claims {
		v.claims[p].moved = make(chan struct{})
	}
	return v
}

// node returns a node's entry. One that is known only from a claim gets a whole lease to be heard.
func (v *view) node(id string) *node {
	if v.nodes[id] == nil {
		v.nodes[id] = &node{heartbeat: heartbeat{NodeStatus: cluster.NodeStatus{ID: id}}}
	}
	return v.nodes[id]
}

func (v *view) ownedBy(id string) (partitions []int) {
	for p := range v.claims {
		if v.claims[p].Owner == id {
			partitions = append(partitions, p)
		}
	}
	return partitions
}

// watchUntil keeps the view up to date. A watch ends in silence with its server, so [Keeper.beat] ends one that has stalled.
func (k *Keeper) watchUntil(ctx context.Context) {
	for ctx.Err() == nil {
		watching, cancel := context.WithCancel(ctx)
		k.mu.Lock()
		k.rewatch, k.progress = cancel, time.Now()
		k.mu.Unlock()
		if watch, err := k.bucket.WatchAll(watching); err == nil {
			k.follow(watching, watch.Updates())
		}
		cancel()
		select {
		case <-time.After(k.interval() / 10):
		case <-ctx.Done():
		}
	}
}

func (k *Keeper) follow(ctx context.Context, updates <-chan jetstream.KeyValueEntry) {
	for {
		select {
		case entry, open := <-updates:
			if !open {
				return
			} else if entry != nil {
				k.note(entry)
			}
		case <-ctx.Done():
			go func() { // the watch cannot end while it waits to deliver
				for open := true; open; {
					_, open = <-updates
				}
			}()
			return
		}
	}
}

func (k *Keeper) note(entry jetstream.KeyValueEntry) {
	k.mu.Lock()
	defer k.mu.Unlock()
	defer k.signal()
	k.progress, k.seen = time.Now(), max(k.seen, entry.Revision())
	if id, is := strings.CutPrefix(entry.Key(), nodePrefix); is {
		k.noteNode(k.node(id), entry)
		return
	}
	var c claim
	p, err := strconv.Atoi(strings.TrimPrefix(entry.Key(), claimPrefix))
	if err != nil || p < 0 || p >= len(k.claims) {
		return
	}
	if json.Unmarshal(entry.Value(), &c) != nil { // someone has deleted it: its next claim must still have a new epoch
		c = claim{Epoch: k.claims[p].Epoch + 1, Reason: cluster.Failed}
	}
	k.noteClaim(p, c, entry.Revision())
}

func (k *Keeper) noteNode(n *node, entry jetstream.KeyValueEntry) {
	if entry.Revision() <= n.revision {
		return
	}
	var beat heartbeat
	n.heard, n.revision = n.revision > 0, entry.Revision()
	if n.gone = json.Unmarshal(entry.Value(), &beat) != nil; n.gone {
		return
	}
	if n.heartbeat = beat; n.ID == k.Self.ID {
		k.noteOwnBeat(beat)
	}
	n.silence = 0
}

func (k *Keeper) noteClaim(p int, c claim, revision uint64) {
	was := k.claims[p]
	if revision <= was.revision {
		return
	}
	if c.Owner != was.Owner || c.Epoch != was.Epoch {
		close(was.moved)
		was.moved = make(chan struct{})
	}
	if k.claims[p] = (seenClaim{claim: c, revision: revision, moved: was.moved}); c.Owner != "" {
		k.node(c.Owner)
	}
	if l := k.leases[p]; l != nil && was.Owner == k.Self.ID && was.Epoch == l.Epoch && c.Epoch != l.Epoch && !l.released {
		l.abandon(ErrLost)
		k.counts.Lost++
		k.Cluster.Log.Warn("Another node has taken a partition, as this one was silent for a lease", "partition", p, "owner", c.Owner)
	}
}
