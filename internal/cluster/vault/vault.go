// Package vault keeps a partition's log and checkpoints in JetStream, so that a node has nothing that matters on its disk.
//
// A partition has three things there:
//
//	the log      a stream of groups of records, and of fences
//	the objects  the files of its checkpoint
//	the pointer  a key that names the owner, the checkpoint, and the part of the log that is needed
//
// A node takes a partition over by appending a fence, and then writing the fence's sequence, its epoch, in the pointer.
// An owner appends only at the sequence that it expects, and moves the pointer only from the revision that it wrote.
// So the first step stops every earlier owner's appends, and the second its checkpoints. Leases only make that rare.
//
// An owner deletes only what a pointer of its own has let go of, and no later pointer takes anything back.
// So however late a request to delete arrives, it takes nothing that a later owner needs.
//
// The machine reads from a scratch copy of it all, which is never synced.
package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/store"
)

// ErrFenced is wrapped by the error of a vault that another has taken over from.
var ErrFenced = errors.New("another node has taken it over")

var (
	errSealed  = errors.New("it has been given up")
	errNotHeld = errors.New("this node's lease on the partition has run out")
)

// Several partitions share a node, so each takes less than a machine that has it to itself.
const (
	cacheBytes   = 24 << 20
	bufferBytes  = 4 << 20
	segmentBytes = 16 << 20
)

// Options say which partition a vault is for.
type Options struct {
	Cluster   *cluster.Cluster
	Partition int
	Store     store.Options // an empty folder, which the caller removes after [Vault.Close]
	// Held reports whether the node has the partition's lease; nil stands for always. Without that it neither
	// takes over nor writes a checkpoint.
	Held func() bool
	Log  *slog.Logger
}

// A Vault is one owner's turn at a partition. It may be used from several goroutines.
type Vault struct {
	options Options
	turn    context.Context // its cause wraps [machine.ErrLogLost]
	end     context.CancelCauseFunc
	ending  sync.Once
	lost    chan struct{}

	stream  *stream
	objects *objects
	store   *store.Store // whose log has the records from the checkpoint on
	past    *past        // and this, the history before that
	marks   marks
	first   atomic.Int64 // the position that the pointer keeps the log from
	group   group        // what has been appended since the last sync

	saving  sync.Mutex // guards the next two
	pointer *pointerKey
	files   map[string]object // of the checkpoint that the pointer names
}

// Open fences a partition's earlier owners, and copies what a machine needs to go on. The history that streams retain
// follows in the background. The context bounds only this call.
func Open(ctx context.Context, o Options) (*Vault, error) {
	if o.Held == nil {
		o.Held = func() bool { return true }
	}
	o.Log = cmp.Or(o.Log, o.Cluster.Log)
	scratch := &o.Store
	scratch.FS, scratch.Logger = unsyncedFS{cmp.Or(scratch.FS, vfs.Default)}, cmp.Or(scratch.Logger, o.Log)
	scratch.CacheBytes, scratch.BufferBytes = cmp.Or(scratch.CacheBytes, cacheBytes), cmp.Or(scratch.BufferBytes, bufferBytes)
	scratch.SegmentBytes = cmp.Or(scratch.SegmentBytes, segmentBytes)

	v := &Vault{options: o, lost: make(chan struct{})}
	v.turn, v.end = context.WithCancelCause(context.Background())
	if err := v.takeOver(ctx); err != nil {
		_ = v.Close() // it could only repeat the error
		return nil, fmt.Errorf("cannot take over partition %d: %w", o.Partition, err)
	}
	return v, nil
}

func (v *Vault) takeOver(ctx context.Context) (err error) {
	c, name := v.options.Cluster, strconv.Itoa(v.options.Partition)
	v.pointer = &pointerKey{cluster: c, key: "checkpoint." + name}
	if err := cluster.Retry(ctx, v.pointer.read); err != nil { // a node that is too old must not stop one that is not
		return err
	}
	if v.stream, err = openStream(ctx, c, name, v.pointer.pointer); err != nil {
		return err
	}
	if err := v.stream.fence(ctx, v.options.Held); err != nil {
		return err
	}
	if err := v.pointer.claim(ctx, v.stream.epoch); err != nil {
		return err
	}
	v.objects = newObjects(c, name, v.stream.epoch, v.options.Held)
	if err := v.restore(ctx); err != nil {
		return v.explain(ctx, err)
	}
	v.past, err = v.fetchPast(v.pointer.First, v.pointer.Resume)
	return err
}

// explain returns [ErrFenced] in place of the error for something that is gone, if a later owner may have deleted it.
func (v *Vault) explain(ctx context.Context, err error) error {
	latest := pointerKey{cluster: v.options.Cluster, key: v.pointer.key}
	if errors.Is(err, errGone) && cluster.Retry(ctx, latest.read) == nil && latest.Owner > v.stream.epoch {
		return ErrFenced
	}
	return err
}

// Machine returns the partition's machine, as its last owner left it. Call it once.
func (v *Vault) Machine(o machine.Options) (*machine.Machine, error) {
	m, err := machine.OpenShared(v.store, sharedLog{v}, o)
	if err != nil {
		return nil, fmt.Errorf("cannot recover partition %d: %w", v.options.Partition, err)
	}
	return m, nil
}

// Lost is closed once the vault has found that it is fenced, or has failed for good. [Vault.Seal] does not close it.
func (v *Vault) Lost() <-chan struct{} { return v.lost }

// Err returns why the vault was lost, or nil.
func (v *Vault) Err() error {
	select {
	case <-v.lost:
		return v.ended()
	default:
		return nil
	}
}

// Seal makes every append and checkpoint fail at once, even one that is waiting for JetStream.
func (v *Vault) Seal() {
	v.ending.Do(func() { v.end(fmt.Errorf("%w: %w", machine.ErrLogLost, errSealed)) })
}

// lose ends the turn for a cause, unless it has ended, and returns the error that everything now gives.
func (v *Vault) lose(cause error) error {
	v.ending.Do(func() {
		v.end(fmt.Errorf("%w: %w", machine.ErrLogLost, cause))
		close(v.lost)
	})
	return v.ended()
}

// ended returns nil until the vault is sealed or lost.
func (v *Vault) ended() error { return context.Cause(v.turn) }

// Close seals the vault and releases its folder. Call it after the machine's last command.
func (v *Vault) Close() (err error) {
	v.Seal()
	v.saving.Lock()
	defer v.saving.Unlock()
	if v.past != nil {
		err = v.past.close()
	}
	if v.store != nil {
		err = errors.Join(err, v.store.Close())
	}
	return err
}
