package vault

import (
	"context"
	"errors"
	"sync"

	"github.com/eddyq/eddyq/internal/wal"
)

const pastDir = "past"

// A past is the copy of the log from before the checkpoint that a vault began with. Only a query that starts from
// history reads it, and it may be gigabytes, so it is fetched while the partition is already being served.
type past struct {
	log  *wal.Log
	end  wal.Position // once it is whole
	stop context.CancelCauseFunc
	done chan struct{} // closed when the fetching has ended

	mu   sync.Mutex
	grew *sync.Cond
	err  error // why it will never be whole
}

func (v *Vault) fetchPast(from, to mark) (*past, error) {
	scratch := v.options.Store
	log, err := wal.Open(scratch.FS, scratch.FS.PathJoin(scratch.Path, pastDir), wal.Options{SegmentBytes: scratch.SegmentBytes, Start: from.Position})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(v.turn)
	p := &past{log: log, end: to.Position, stop: stop, done: make(chan struct{})}
	p.grew = sync.NewCond(&p.mu)
	go func() {
		defer close(p.done)
		err := v.stream.read(ctx, from, to.Seq, func(group []byte, after mark) error {
			defer p.tell(nil)
			return v.mirror(log, group, after)
		})
		if err == nil && log.End() != p.end {
			err = errors.New("the history does not end where the checkpoint begins: restore JetStream's storage from a backup")
		}
		switch err = v.explain(ctx, err); {
		case err == nil:
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case errors.Is(err, errSkipped): // no other node would do better
			v.options.Log.Error("Queries cannot start from the partition's older history", "err", err)
		default:
			err = v.lose(err)
		}
		p.tell(err)
	}()
	return p, nil
}

func (p *past) tell(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = err
	p.grew.Broadcast()
}

// await returns once the record at a position is there.
func (p *past) await(at wal.Position) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.log.End() <= at {
		if p.err != nil {
			return p.err
		}
		p.grew.Wait()
	}
	return nil
}

// drop lets go of the records before a position. If that is all of them, no more are fetched.
func (p *past) drop(before wal.Position) error {
	if before < p.end {
		return p.log.DeleteBefore(before)
	}
	p.stop(wal.ErrDeleted)
	<-p.done
	return p.log.Drop(before)
}

// close is for when the vault's turn has ended.
func (p *past) close() error {
	<-p.done
	if err := p.log.Close(); !errors.Is(err, wal.ErrClosed) {
		return err
	}
	return nil
}
