// Package cluster is what the nodes of one cluster share in JetStream, and the words that its parts have in common.
//
// JetStream does the distributed work. Each partition is an ordinary machine, and the subpackages add only this:
//
//	lease    which node runs which partition
//	vault    a partition's log and checkpoints, and the fence against an earlier owner
//	wire     HTTP between nodes, over NATS
//	control  writes: rows to their partitions, and all else to every partition in one order
//	gateway  reads: the answers of all partitions as one
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A Cluster is one node's connection to what all nodes share.
type Cluster struct {
	Settings
	Conn    *nats.Conn // it reconnects by itself, and buffers nothing meanwhile
	JS      jetstream.JetStream
	State   jetstream.KeyValue    // small values that must last, such as where each checkpoint is
	Objects jetstream.ObjectStore // checkpoints, and whatever is too large for a message
	Log     *slog.Logger
}

// Open finds a cluster in JetStream, or makes it. It waits for JetStream until ctx ends.
func Open(ctx context.Context, conn *nats.Conn, want Settings, log *slog.Logger) (*Cluster, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Settings: want, Conn: conn, JS: js, Log: log}
	if c.Replicas == 0 {
		if c.Replicas = 1; conn.ConnectedClusterName() != "" {
			c.Replicas = 3
		}
	}
	if c.State, err = c.Bucket(ctx, jetstream.KeyValueConfig{Bucket: c.StreamName("state")}); hasCode(err, notClustered) {
		return nil, fmt.Errorf("this NATS server stands alone, so it cannot keep %d replicas: leave out --cluster.replicas, or join it to other servers", c.Replicas)
	} else if err != nil {
		return nil, err
	}
	if err := c.agree(ctx, want); err != nil {
		return nil, err
	}
	config := jetstream.ObjectStoreConfig{Bucket: c.StreamName("objects"), Replicas: c.Replicas}
	c.Objects, err = ensure(ctx, config.Bucket, jetstream.ErrBucketNotFound,
		func(ctx context.Context) (jetstream.ObjectStore, error) { return js.ObjectStore(ctx, config.Bucket) },
		func(ctx context.Context) (jetstream.ObjectStore, error) { return js.CreateObjectStore(ctx, config) })
	return c, err
}

// Subject returns a subject of this cluster's own, given its last tokens.
func (c *Cluster) Subject(tail string) string { return "_EDDYQ." + c.Name + "." + tail }

// StreamName returns the name of a stream or a bucket of this cluster's own.
func (c *Cluster) StreamName(tail string) string { return c.Name + "_" + tail }

// Stream returns a stream, which it first creates with the cluster's replicas if there is none.
// What an operator has changed in one that exists is left so.
func (c *Cluster) Stream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	config.Replicas = c.Replicas
	return ensure(ctx, config.Name, jetstream.ErrStreamNotFound,
		func(ctx context.Context) (jetstream.Stream, error) { return c.JS.Stream(ctx, config.Name) },
		func(ctx context.Context) (jetstream.Stream, error) { return c.JS.CreateStream(ctx, config) })
}

// Bucket is [Cluster.Stream] for a bucket of keys and values.
func (c *Cluster) Bucket(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	config.Replicas = c.Replicas
	return ensure(ctx, config.Bucket, jetstream.ErrBucketNotFound,
		func(ctx context.Context) (jetstream.KeyValue, error) { return c.JS.KeyValue(ctx, config.Bucket) },
		func(ctx context.Context) (jetstream.KeyValue, error) { return c.JS.CreateKeyValue(ctx, config) })
}

func ensure[T any](ctx context.Context, name string, absent error, find, create func(context.Context) (T, error)) (got T, err error) {
	err = Retry(ctx, func(ctx context.Context) (err error) {
		if got, err = find(ctx); errors.Is(err, absent) {
			got, err = create(ctx)
		}
		return err
	})
	if err != nil {
		err = fmt.Errorf("cannot open or create %s in JetStream: %w", name, err)
	}
	return got, err
}

// Latest reads a key from its bucket's leader. The bucket's own Get may be answered by a replica that is behind.
// The revision is 0 if the key has never been written, and the value is empty if it has been deleted.
func (c *Cluster) Latest(ctx context.Context, bucket jetstream.KeyValue, key string) (value []byte, revision uint64, err error) {
	request, _ := json.Marshal(map[string]string{"last_by_subj": "$KV." + bucket.Bucket() + "." + key})
	reply, err := c.Conn.RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET.KV_"+bucket.Bucket(), request)
	if err != nil {
		return nil, 0, err
	}
	var answer struct {
		Error   *jetstream.APIError
		Message struct {
			Seq  uint64
			Data []byte
		}
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return nil, 0, err
	}
	if answer.Error != nil && answer.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
		return nil, 0, answer.Error
	}
	return answer.Message.Data, answer.Message.Seq, nil
}

// Patience is how long a request waits for a partition to have an owner. It covers a lease and a hand-over.
const Patience = 30 * time.Second
