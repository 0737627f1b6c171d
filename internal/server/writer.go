package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
)

// A changer takes all that a request can change, but for rows. Its methods and their errors are those of a machine.
type changer interface {
	Edit(ctx context.Context, e catalog.Edit) (catalog.Summary, error)
	CatchUp(ctx context.Context, queries ...string) error
	PostInstances(ctx context.Context, template string, text []byte) (machine.Tally, error)
	DeleteInstance(ctx context.Context, template, id string) (machine.Tally, error)
	Advance(ctx context.Context, s *catalog.Source, to int64) (engine.Receipt, error)
}

// A Writer makes changes to a whole cluster. Besides a machine's errors, it may return a [Refusal] of its own.
// Once it has begun a change, the end of ctx does not cut that short.
type Writer interface {
	changer
	// Offer applies rows, unless their key has come before, and then returns the memo of that time.
	// The error is [machine.ErrKeyReused] if the key came with another body.
	Offer(ctx context.Context, in machine.Input, bad machine.BadRows) (got machine.Memo, replayed bool, err error)
	// Recall is Offer for a body that cannot be read. It applies nothing, and the key may be new.
	Recall(ctx context.Context, s *catalog.Source, key machine.Key) (got machine.Memo, replayed bool, err error)
}

// alone is the changer of a machine that is in no cluster.
type alone struct{ *machine.Machine }

func (a alone) Edit(_ context.Context, e catalog.Edit) (catalog.Summary, error) {
	return a.Machine.Edit(e)
}

func (a alone) PostInstances(_ context.Context, template string, text []byte) (machine.Tally, error) {
	return a.Machine.PostInstances(template, text)
}

func (a alone) DeleteInstance(_ context.Context, template, id string) (machine.Tally, error) {
	return a.Machine.DeleteInstance(template, id)
}

func (a alone) Advance(_ context.Context, s *catalog.Source, to int64) (engine.Receipt, error) {
	return a.Machine.Advance(s, to)
}

// passRows reads a body, and hands its rows to the writer. Only the partitions know whether its key is new.
func (s *Server) passRows(w http.ResponseWriter, r *http.Request, in *intake, held *place, arrived time.Time) (receipt, error) {
	name, err := readKey(r)
	if err != nil {
		return receipt{}, err
	}
	text, key := io.Reader(r.Body), func() machine.Key { return machine.Key{} }
	if name != "" {
		sum := sha256.New()
		text, key = io.TeeReader(text, sum), func() machine.Key { return machine.Key{Name: name, Body: [sha256.Size]byte(sum.Sum(nil))} }
	}
	body := in.take()
	defer in.release(body)
	var got machine.Memo
	var replayed bool
	if fault := s.parse(in, body, text, held); fault == nil {
		rows := machine.Input{Source: in.source, Rows: body.rows, Deletes: body.deletes, Arrived: arrived, Key: key()}
		if body.rejected > 0 {
			rows.Key.Note = encodeJSON(in.explainFault(body.firstRejected))
		}
		got, replayed, err = s.options.Writer.Offer(r.Context(), rows, machine.BadRows{Count: body.rejected, Last: body.lastRejected})
	} else {
		bad := blame(fault)
		if name != "" && bad.Count > 0 { // it may have been applied under an earlier declaration
			if _, unread := io.Copy(io.Discard, io.LimitReader(text, int64(in.limits.RequestSize))); unread == nil {
				got, replayed, err = s.options.Writer.Recall(r.Context(), in.source, key())
			}
		}
		if !replayed && err == nil {
			if bad.Count > 0 {
				_, _, _ = s.options.Writer.Offer(r.Context(), machine.Input{Source: in.source}, bad) // the request is refused in any case
			}
			return receipt{}, in.explainFault(fault)
		}
	}
	switch {
	case errors.Is(err, machine.ErrStale):
		return receipt{}, stale(in.source)
	case errors.Is(err, machine.ErrKeyReused):
		return receipt{}, errKeyReused
	case err != nil:
		return receipt{}, err
	case replayed:
		w.Header().Set("Idempotent-Replayed", "true")
	}
	return receiptOf(&got)
}
