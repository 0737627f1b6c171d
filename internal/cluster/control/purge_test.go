package control

import (
	"slices"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/cluster/clustertest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/machine"
)

func TestASweepErasesOnlyTheObjectsOfOrdersThatNeverCame(t *testing.T) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	c, err := NewClient(ctx, clustertest.Open(t, natstest.Start(t).URL, 1), clustertest.Peers{})
	must(err)
	stream, err := c.openStream(ctx)
	must(err)
	sweep := func(margin time.Duration, want ...string) {
		t.Helper()
		must(c.sweep(ctx, stream, margin))
		objects, err := c.cluster.Objects.List(ctx)
		must(err)
		var left []string
		for _, o := range objects {
			left = append(left, o.Name)
		}
		if slices.Sort(left); !slices.Equal(left, want) {
			t.Errorf("a margin of %v left %v, want %v", margin, left, want)
		}
	}
	must(c.putObject(ctx, "checkpoint.0.1.1", []byte("state")))
	must(c.putObject(ctx, "control-stray", []byte("order")))
	seq, err := c.publish(ctx, "waiting", &machine.Order{Verb: machine.OrderPost, Text: make([]byte, maxInline)})
	must(err)
	must(c.putObject(ctx, "control-coming", []byte("order")))
	sweep(strayAfter, "checkpoint.0.1.1", "control-coming", "control-stray", "control-waiting")

	// However long an order waits for a partition, its object is only this much older.
	order, err := stream.GetMsg(ctx, seq)
	must(err)
	object, err := c.cluster.Objects.GetInfo(ctx, "control-waiting")
	must(err)
	sweep(order.Time.Sub(object.ModTime), "checkpoint.0.1.1", "control-coming", "control-waiting")

	must(stream.Purge(ctx))
	sweep(0, "checkpoint.0.1.1")
}
