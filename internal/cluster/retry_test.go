package cluster_test

import (
	"context"
	"errors"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
)

// The errors are the server's own, so that a mistaken or changed code shows.
func TestOnlyWhatPassesIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		fault          *server.ApiError
		passes, isFull bool
	}{
		{server.NewJSClusterNotAvailError(), true, false},
		{server.NewJSClusterNotLeaderError(), true, false},
		{server.NewJSStreamOfflineError(), true, false},
		{server.NewJSStreamDuplicateMessageConflictError(), true, false},
		{server.NewJSStreamTooManyRequestsError(), true, false},
		{server.NewJSStreamWrongLastSequenceError(1), false, false},
		{server.NewJSStreamNotFoundError(), false, false},
		{server.NewJSAccountResourcesExceededError(), false, true},
		{server.NewJSInsufficientResourcesError(), false, true},
		{server.NewJSStreamStoreFailedError(server.ErrMaxBytes), false, true},
	} {
		fault, tries := &jetstream.APIError{Code: c.fault.Code, ErrorCode: jetstream.ErrorCode(c.fault.ErrCode)}, 0
		err := cluster.Retry(t.Context(), func(context.Context) error {
			if tries++; tries == 1 {
				return fault
			}
			return nil
		})
		if c.passes && err != nil || !c.passes && !errors.Is(err, fault) || cluster.IsFull(fault) != c.isFull {
			t.Errorf("%v gave %v after %d tries, and that it is full is %v", c.fault, err, tries, cluster.IsFull(fault))
		}
	}
}
