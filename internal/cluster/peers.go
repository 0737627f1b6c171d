package cluster

import (
	"context"
	"errors"
	"net/http"
	"sync"
)

// The causes of a request to a partition that gets no answer.
var (
	ErrNoOwner = errors.New("no node serves it just now")             // it was not delivered
	ErrCut     = errors.New("its owner went away before it answered") // it may have been carried out
)

// A Request is one for the HTTP API of a single partition, or for a route under /internal/ that only nodes can reach.
type Request struct {
	Method string
	Target string // the path and the query, escaped
	Header http.Header
	Body   []byte
	// Once keeps it from being sent again if the answer is lost. Any other request must be safe to repeat.
	Once bool
	// Passing is for a write that the partition only passes on, so it need not end when that partition moves.
	Passing bool
}

// Peers reach the partitions, wherever they run.
type Peers interface {
	// Count returns the number of partitions.
	Count() int
	// Near returns a partition that is cheap to reach: one of this node's, if it has any.
	Near() int
	// Do returns a partition's answer, whose body is streamed and must be closed. It waits for up to [Patience] for the
	// partition to have an owner. The error wraps [ErrNoOwner] or [ErrCut], or is that of ctx.
	// If the partition moves or its owner dies during the answer, reading the body fails, and never just ends.
	Do(ctx context.Context, partition int, r Request) (*http.Response, error)
}

// Each calls do for every partition at once, and returns what each gave, or else the first error.
// An error ends the context of the other calls, and so does the return.
func Each[T any](ctx context.Context, count int, do func(ctx context.Context, partition int) (T, error)) ([]T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	all := make([]T, count)
	var calls sync.WaitGroup
	var first error
	var once sync.Once
	for p := range all {
		calls.Go(func() {
			var err error
			if all[p], err = do(ctx, p); err != nil {
				once.Do(func() { first = err })
				cancel(err)
			}
		})
	}
	calls.Wait()
	return all, first
}
