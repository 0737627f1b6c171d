package connect

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/eddyq/eddyq/internal/partition"
)

const heldPoll = 20 * time.Millisecond

// A Seat is a connector's place in a cluster, where every partition runs its own. The zero Seat is in no cluster.
type Seat struct {
	partition.Share
	Cluster string      // its name
	Held    func() bool // whether this node is sure that it owns the partition; nil is always
}

// ErrNotHeld is the error for what was left undone because another node may have the partition.
var ErrNotHeld = errors.New("this node is not sure that it still runs the partition")

// Check returns [ErrNotHeld] if nothing may be sent now.
func (s Seat) Check() error {
	if s.Held != nil && !s.Held() {
		return ErrNotHeld
	}
	return nil
}

// Await waits until the partition is held, and reports whether ctx is still live.
func (s Seat) Await(ctx context.Context) bool {
	for s.Check() != nil && Wait(ctx, heldPoll) {
	}
	return ctx.Err() == nil
}

// Own returns the partition's form of a name, which is the same on every node.
func (s Seat) Own(name string) string {
	if !s.InCluster() {
		return name
	}
	return name + "-" + strconv.Itoa(s.Index)
}

// Program returns what the names begin with that eddyq gives itself at a broker.
func (s Seat) Program() string {
	if !s.InCluster() {
		return "eddyq"
	}
	return "eddyq-" + s.Cluster
}
