package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/control"
	"github.com/eddyq/eddyq/internal/cluster/lease"
	"github.com/eddyq/eddyq/internal/cluster/vault"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/store"
)

const (
	reportEvery  = 500 * time.Millisecond
	handOverTime = 5 * time.Second // for a last checkpoint, and for the sinks to settle what they have sent
	spreadTime   = time.Minute     // likewise, at a node that stays: the partition is served meanwhile, and not while its log is applied again
)

// A tenancy is a partition for as long as one node runs it.
type tenancy struct {
	*core
	lease    *lease.Lease
	vault    *vault.Vault
	control  *control.Partition
	api      *server.Server
	requests sync.WaitGroup
	ended    context.Context // once it takes no more of those
}

// runPartition takes a partition over, and serves it until ctx ends or its log is lost.
func (n *Node) runPartition(ctx context.Context, l *lease.Lease) error {
	// A node that was frozen just after its claim would otherwise fence out the next owner.
	for !l.Held() {
		if !connect.Wait(ctx, heldEvery) {
			return nil
		}
	}
	log, start := n.log.With("partition", l.Partition), time.Now()
	folder := n.scratch.fs.PathJoin(n.scratch.path, fmt.Sprintf("%d-%d", l.Partition, l.Epoch))
	t := &tenancy{lease: l}
	defer n.closing.Go(func() {
		if t.requests.Wait(); t.vault != nil {
			_ = t.vault.Close() // it holds only copies
		}
		_ = n.scratch.fs.RemoveAll(folder) // or else it goes with the node's
	})
	var err error
	t.vault, err = vault.Open(ctx, vault.Options{
		Cluster: n.cluster, Partition: l.Partition, Store: store.Options{FS: n.scratch.fs, Path: folder, Logger: log}, Held: l.Held, Log: log,
	})
	if err != nil {
		return unlessFenced(err)
	}
	defer t.vault.Seal()
	defer context.AfterFunc(l.Void, t.vault.Seal)()
	if err := n.assemble(t, log); err != nil {
		return unlessFenced(err)
	}
	got := t.machine.StorageStats()
	log.Info("Took over a partition", "checkpoint_bytes", got.CheckpointSize, "replayed_records", got.Replayed, "took", time.Since(start).Round(time.Millisecond))
	err = t.serve(ctx, &n.served)
	log.Info("Gave up a partition", "reason", cmp.Or(err, context.Cause(ctx)))
	return unlessFenced(err)
}

// unlessFenced drops an error that is no fault of this node's.
func unlessFenced(err error) error {
	if errors.Is(err, vault.ErrFenced) {
		return nil
	}
	return err
}

// assemble recovers a partition's machine, and gives it all that a service's has.
func (n *Node) assemble(t *tenancy, log *slog.Logger) (err error) {
	c, options := newCore(log, n.config.Tuning)
	options.Share = partition.Share{Index: t.lease.Partition, Count: n.cluster.Partitions}
	if c.machine, err = t.vault.Machine(options); err != nil {
		return err
	}
	c.failures.forget()
	c.hub = hub.New(hub.Options{
		Machine: c.machine, Log: log, Backoff: n.config.Backoff, Share: options.Share, Cluster: n.cluster.Name, Held: t.lease.Held,
	})
	t.core, t.control = c, control.NewPartition(n.control, control.Options{Index: t.lease.Partition, Machine: c.machine, Changed: c.hub.Sync, Log: log})
	api := c.serverOptions(&n.config)
	api.Writer, api.Behind = t.control.Writer(), true
	t.api = server.New(api)
	return nil
}

func (t *tenancy) serve(ctx context.Context, among *served) (err error) {
	var end context.CancelFunc
	t.ended, end = context.WithCancel(context.Background())
	var running sync.WaitGroup
	stuck := make(chan error, 1)
	t.hub.Sync()
	running.Go(func() { t.run(t.ended, t.api) })
	running.Go(func() { t.report(t.ended) })
	running.Go(func() { stuck <- t.control.Run(t.ended) })
	among.add(t)
	t.lease.Loaded()
	select {
	case <-ctx.Done():
	case <-t.vault.Lost():
		err = t.vault.Err()
	case err = <-stuck:
	}
	patience := handOverTime
	if errors.Is(context.Cause(ctx), lease.ErrSpread) {
		patience = spreadTime
	}
	defer time.AfterFunc(patience, t.vault.Seal).Stop()
	// Rows flow on meanwhile. The next owner then has only those to apply again.
	if errors.Is(context.Cause(ctx), lease.ErrHandOver) && t.machine.StorageStats().Unsaved > 0 {
		if err := t.machine.Checkpoint(); err != nil {
			t.log.Warn("The last checkpoint failed: nothing is lost, but the hand-over takes longer", "err", err)
		}
	}
	t.hub.Close()
	among.remove(t)
	end()
	t.vault.Seal()
	running.Wait()
	return err
}

// report keeps what the heartbeats say of the partition up to date. They cannot ask, as they must never wait for a machine.
func (t *tenancy) report(ctx context.Context) {
	for live := true; live; live = connect.Wait(ctx, reportEvery) {
		stats, storage := t.machine.Stats(), t.machine.StorageStats()
		r := cluster.Report{ControlLag: t.control.Lag(), UnsavedBytes: storage.Unsaved, LogBytes: storage.LogSize, MemoryBytes: stats.Memory}
		for _, s := range stats.Streams {
			if r.Rows += s.Accepted; s.Started {
				r.WatermarkLag = max(r.WatermarkLag, time.Since(time.Unix(0, s.Watermark)))
			}
		}
		t.lease.Report(r)
	}
}
