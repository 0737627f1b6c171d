// Package control is a cluster's write path.
//
// The rows of a stream are split into parts, which go straight to their partitions. All else is an order: it is put in
// the control stream, which every partition follows, so they all apply the same orders in the same sequence.
// A partition's position is the seq of the last order that it has applied.
//
// Every question that a partition is asked is safe to ask again, of it or of its next owner.
package control

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
)

// A Client makes changes to a cluster. A node needs one, whether or not it runs any partition.
type Client struct {
	cluster *cluster.Cluster
	peers   cluster.Peers
	all     []int         // the partitions' numbers
	balks   []atomic.Bool // whether each was unable to take rows, when it last was asked
	redoing chan struct{} // holds a token while an edit that lost a race is tried again
}

// NewClient returns a client, once the control stream exists.
func NewClient(ctx context.Context, c *cluster.Cluster, peers cluster.Peers) (*Client, error) {
	client := &Client{cluster: c, peers: peers, balks: make([]atomic.Bool, peers.Count()), redoing: make(chan struct{}, 1)}
	for p := range peers.Count() {
		client.all = append(client.all, p)
	}
	if _, err := client.openStream(ctx); err != nil {
		return nil, err
	}
	return client, nil
}

// Edit is [machine.Machine.Edit] for every partition. It returns once they have all applied it, and caught up with history.
func (c *Client) Edit(ctx context.Context, e catalog.Edit) (catalog.Summary, error) {
	got, _, err := c.edit(ctx, e, false)
	if err != nil {
		return got, err
	}
	if err := c.catchUp(ctx, slices.Concat(got.Created, got.Replaced)); err != nil {
		got.Warnings = append(got.Warnings, server.StillCatchingUp(err))
	}
	return got, nil
}

// Load applies a node's rule file at its start, unless the partitions have loaded those very files: then the summary has
// only their warnings. Of several nodes that bring the same files at once, one makes the change.
func (c *Client) Load(ctx context.Context, reload catalog.Edit) (got catalog.Summary, changed bool, err error) {
	return c.edit(ctx, reload, true)
}

func (c *Client) edit(ctx context.Context, e catalog.Edit, unlessLoaded bool) (got catalog.Summary, changed bool, err error) {
	start := time.Now()
	if got, changed, err = c.tryEdit(ctx, e, unlessLoaded); !errors.Is(err, machine.ErrRaced) {
		return got, changed, err
	}
	select { // all at once, they would only beat each other again
	case c.redoing <- struct{}{}:
		defer func() { <-c.redoing }()
	case <-ctx.Done():
		return got, false, notBegun(context.Cause(ctx))
	}
	for {
		if got, changed, err = c.tryEdit(ctx, e, unlessLoaded); !errors.Is(err, machine.ErrRaced) {
			return got, changed, err
		} else if time.Since(start) > cluster.Patience {
			return got, false, server.ComeBack(http.StatusConflict,
				"other definitions or instances kept changing while this change was checked, so nothing was applied: send it again when they have paused")
		}
	}
}

// tryEdit has every partition vet an edit, and then orders it.
func (c *Client) tryEdit(ctx context.Context, e catalog.Edit, unlessLoaded bool) (got catalog.Summary, changed bool, err error) {
	q := question{Order: machine.Order{Verb: machine.OrderEdit, Edit: e, Retired: machine.Retired{}}, UnlessLoaded: unlessLoaded}
	verdicts, err := c.vet(ctx, &q)
	if errors.Is(err, catalog.ErrConflict) && len(q.Retired) > 0 { // what does not fit may have retired elsewhere
		verdicts, err = c.vet(ctx, &q)
	}
	if err != nil {
		return got, false, err
	}
	if !slices.ContainsFunc(verdicts, func(a answer) bool { return !a.Found }) {
		return verdicts[partition.Home].Summary, false, nil
	}
	q.After = leastPosition(verdicts)
	answers, err := c.order(ctx, &q.Order)
	if err != nil {
		return got, false, err
	}
	return joinSummaries(answers), true, nil
}

// vet adds to the question the instances that have retired on any partition.
func (c *Client) vet(ctx context.Context, q *question) ([]answer, error) {
	verdicts, err := c.askEach(ctx, c.all, routeVet, q)
	if err != nil {
		return nil, notBegun(err)
	}
	for _, v := range verdicts {
		q.Retired.Add(v.Retired)
	}
	return verdicts, firstRefusal(verdicts)
}

// joinSummaries allows for what only some partitions see: a view that only they had to resume, or have had to fail.
func joinSummaries(answers []answer) catalog.Summary {
	all := answers[0].Summary
	for _, a := range answers[1:] {
		if !slices.Equal(a.Summary.Updated, all.Updated) {
			all.Updated = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all.Updated, a.Summary.Updated))))
		}
		if slices.Equal(a.Summary.Warnings, all.Warnings) {
			continue
		}
		for _, warning := range a.Summary.Warnings {
			if !slices.Contains(all.Warnings, warning) {
				all.Warnings = append(all.Warnings, warning)
			}
		}
	}
	return all
}

// order puts an order in the control stream, and returns what came of it on each partition.
func (c *Client) order(ctx context.Context, o *machine.Order) ([]answer, error) {
	id := rand.Text()
	seq, err := c.publish(ctx, id, o)
	if err != nil {
		return nil, err
	}
	answers, err := c.askEach(ctx, c.all, routeOutcome, &question{Reach: seq, Names: []string{id}})
	if err != nil {
		return nil, notConfirmed(err)
	}
	return answers, firstRefusal(answers)
}

func (c *Client) catchUp(ctx context.Context, queries []string) error {
	if len(queries) == 0 {
		return nil
	}
	_, err := c.askEach(ctx, c.all, routeCatchUp, &question{Names: queries})
	return err
}
