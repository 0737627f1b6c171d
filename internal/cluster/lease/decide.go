package lease

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
)

const handOversKept = 4 // for each partition

// decide starts and stops partitions as the view calls for, and returns the next write to make, if any.
func (k *Keeper) decide() func(context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	owned := k.ownedBy(k.Self.ID)
	if k.Self.Leaving {
		for _, p := range owned {
			if l := k.leases[p]; l != nil {
				l.giveUp(cluster.Stopped)
			}
		}
	}
	if !k.isSure() {
		return nil
	}
	for _, p := range owned {
		if write := k.tend(p); write != nil {
			return write
		}
	}
	if k.Self.Leaving {
		return nil
	}
	if quota, takes := k.quotas()[k.Self.ID]; takes && !k.isResting() {
		k.shed(owned, quota)
		if p, found := k.vacancy(len(owned) < quota); found {
			return k.claim(p)
		}
	}
	return k.bury()
}

// tend brings a partition that this node has claimed and its claim into line.
func (k *Keeper) tend(p int) func(context.Context) error {
	c, l := k.claims[p].claim, k.leases[p]
	switch isRun := l != nil && l.Epoch == c.Epoch; {
	case !isRun && k.Self.Leaving:
		return k.release(p, cluster.Stopped)
	case !isRun && (l == nil || l.ended):
		k.start(p)
	case isRun && l.ended:
		l.released = true
		return k.release(p, l.reason)
	case isRun && l.took > 0 && !c.Serving:
		earlier := c.HandOvers[max(len(c.HandOvers)+1-handOversKept, 0):]
		c.Serving, c.HandOvers = true, append(slices.Clone(earlier), cluster.HandOver{
			Partition: p, From: c.From, To: c.Owner, Reason: c.Reason, At: c.Since, Took: l.took,
		})
		return k.put(p, c)
	}
	return nil
}

func (k *Keeper) release(p int, reason string) func(context.Context) error {
	c := k.claims[p]
	return k.put(p, claim{Epoch: c.Epoch, Since: time.Now(), From: c.Owner, Reason: reason, HandOvers: c.HandOvers})
}

func (k *Keeper) claim(p int) func(context.Context) error {
	was := k.claims[p]
	next := claim{
		Owner: k.Self.ID, Epoch: was.Epoch + 1, Since: time.Now(),
		From: was.From, Reason: cmp.Or(was.Reason, cluster.Started), HandOvers: was.HandOvers,
	}
	if was.Owner != "" {
		next.From, next.Reason = was.Owner, cluster.Expired
	}
	return k.put(p, next)
}

// quotas returns how many partitions each node that takes any should have. Those that have the most get the odd ones,
// so as few move as can.
func (v *view) quotas() map[string]int {
	has, pool := map[string]int{}, len(v.claims)
	for _, c := range v.claims {
		has[c.Owner]++
	}
	var takers []string
	for id, n := range v.nodes {
		switch {
		case n.isDead() || n.Leaving:
		case n.Resting:
			pool -= has[id]
		default:
			takers = append(takers, id)
		}
	}
	slices.SortFunc(takers, func(a, b string) int { return cmp.Or(has[b]-has[a], cmp.Compare(a, b)) })
	quotas := make(map[string]int, len(takers))
	for rank, id := range takers {
		quotas[id] = (pool + len(takers) - 1 - rank) / len(takers)
	}
	return quotas
}

// shed gives up what this node has over its quota, unless the node that should get it may be dead.
func (k *Keeper) shed(owned []int, quota int) {
	kept := slices.DeleteFunc(slices.Clone(owned), func(p int) bool {
		l := k.leases[p]
		return l == nil || l.reason != ""
	})
	if len(kept) <= quota {
		return
	}
	for _, n := range k.nodes {
		if !n.isDead() && (!n.heard || n.silence > beatsPerLease/3) {
			return
		}
	}
	for _, p := range kept[quota:] {
		k.leases[p].giveUp(cluster.Balanced)
	}
}

// vacancy returns a partition to claim. A node with no room takes only one that the others have left for a whole lease.
func (k *Keeper) vacancy(hasRoom bool) (int, bool) {
	for p, c := range k.claims {
		if l := k.leases[p]; l != nil && !l.ended {
			continue
		}
		waited := c.age
		if c.Owner != "" {
			owner := k.node(c.Owner)
			if c.Owner == k.Self.ID || !owner.isDead() {
				continue
			}
			waited = owner.silence - beatsPerLease
		}
		if hasRoom || waited >= beatsPerLease {
			return p, true
		}
	}
	return 0, false
}

// bury forgets the dead nodes that own nothing, and returns the write that deletes the key of one.
func (k *Keeper) bury() func(context.Context) error {
	for id, n := range k.nodes {
		if !n.isDead() || id == k.Self.ID || len(k.ownedBy(id)) > 0 {
			continue
		}
		if delete(k.nodes, id); !n.gone && n.revision > 0 {
			return func(ctx context.Context) error {
				return k.bucket.Delete(ctx, nodeKey(id), jetstream.LastRevision(n.revision))
			}
		}
	}
	return nil
}
