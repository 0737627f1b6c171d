package vault

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/store"
)

// A pointer tells a new owner what to copy.
type pointer struct {
	Version int    `json:"version"`        // [store.Version], of the records too
	Owner   uint64 `json:"owner"`          // its epoch
	Index   object `json:"index,omitzero"` // lists the checkpoint's files, if there is one
	Resume  mark   `json:"resume"`         // at the checkpoint, or shortly before
	First   mark   `json:"first"`          // of the history
}

// A pointerKey is a partition's pointer, as it was last read or written.
type pointerKey struct {
	pointer
	cluster  *cluster.Cluster
	key      string
	revision uint64
}

func (k *pointerKey) read(ctx context.Context) error {
	text, revision, err := k.cluster.Latest(ctx, k.cluster.State, k.key)
	if err != nil {
		return err
	}
	if k.pointer, k.revision = (pointer{Resume: mark{Seq: 1}, First: mark{Seq: 1}}), revision; len(text) == 0 {
		return nil
	}
	switch err := json.Unmarshal(text, &k.pointer); {
	case k.Version > store.Version:
		return fmt.Errorf("its data has format version %d, and this eddyq reads only up to %d: run a newer eddyq", k.Version, store.Version)
	case err != nil:
		return fmt.Errorf("the key %s of %s is damaged (%w): restore JetStream's storage from a backup", k.key, k.cluster.State.Bucket(), err)
	}
	return nil
}

// claim writes an epoch in the pointer. A stale read does no harm, as the write then conflicts.
func (k *pointerKey) claim(ctx context.Context, epoch uint64) error {
	return refused(cluster.Retry(ctx, func(ctx context.Context) (err error) {
		switch err := k.read(ctx); {
		case err != nil:
			return err
		case k.Owner > epoch:
			return ErrFenced
		}
		k.Version, k.Owner = store.Version, epoch
		text, _ := json.Marshal(k.pointer) // it holds only integers and strings
		if k.revision, err = k.cluster.State.Update(ctx, k.key, text, k.revision); isConflict(err) {
			return errUnsettled
		}
		return err
	}))
}

// move replaces the pointer with one that differs from it, unless another owner has claimed it.
func (k *pointerKey) move(ctx context.Context, to pointer) error {
	text, _ := json.Marshal(to)
	var revision uint64
	err := writeOnce(ctx, func(ctx context.Context) (err error) {
		revision, err = k.cluster.State.Update(ctx, k.key, text, k.revision)
		return err
	}, func(ctx context.Context) (err error) {
		var found []byte
		switch found, revision, err = k.cluster.Latest(ctx, k.cluster.State, k.key); {
		case err != nil || bytes.Equal(found, text):
			return err
		case revision == k.revision:
			return errUnsettled
		}
		return ErrFenced
	})
	if err == nil {
		k.pointer, k.revision = to, revision
	}
	return err
}
