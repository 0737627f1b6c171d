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
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Format is the version of all that a cluster stores in JetStream, and of what its nodes say to each other.
const Format = 1

// The defaults and limits of [Settings].
const (
	DefaultName       = "eddyq"
	DefaultPartitions = 8
	MaxPartitions     = 256
	MaxReplicas       = 5
)

const settingsKey = "settings"

// Settings describe a cluster. Its first node fixes them, and a zero takes what that one chose.
type Settings struct {
	Name       string `json:"-"`
	Format     int    `json:"format"`
	Partitions int    `json:"partitions"`
	Replicas   int    `json:"replicas"` // of each stream; by default 3, or 1 on a server that stands alone
}

var validName = regexp.MustCompile(`^[A-Za-z0-9-]{1,32}$`)

// Check returns an error for settings that no cluster can have.
func (s Settings) Check() error {
	switch {
	case !validName.MatchString(s.Name):
		return fmt.Errorf("--cluster.name cannot be %q: give 1 to 32 letters, digits or hyphens", s.Name)
	case s.Partitions < 0 || s.Partitions > MaxPartitions:
		return fmt.Errorf("--cluster.partitions cannot be %d: give 1 to %d", s.Partitions, MaxPartitions)
	case s.Replicas < 0 || s.Replicas > MaxReplicas:
		return fmt.Errorf("--cluster.replicas cannot be %d: give 1 to %d, and 3 to outlast the loss of a server", s.Replicas, MaxReplicas)
	}
	return nil
}

// A Cluster is one node's connection to what all nodes share.
type Cluster struct {
	Settings
	Conn    *nats.Conn // it reconnects by itself, and buffers nothing meanwhile
	JS      jetstream.JetStream
	State   jetstream.KeyValue    // small values that must last, such as where each checkpoint is
	Objects jetstream.ObjectStore // checkpoints, and whatever is too large for a message
	Log     *slog.Logger
}

// Find returns the settings of a cluster, or zeros if there is none. It makes nothing, and waits only for a JetStream that may come.
func Find(ctx context.Context, conn *nats.Conn, name string) (found Settings, err error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return found, err
	}
	c := &Cluster{Settings: Settings{Name: name}, Conn: conn}
	var text []byte
	err = Retry(ctx, func(ctx context.Context) error {
		state, err := js.KeyValue(ctx, c.StreamName("state"))
		isAbsent := errors.Is(err, nats.ErrNoResponders) || hasCode(err, jetstream.JSErrCodeJetStreamNotEnabled)
		switch hasIt, _ := conn.ConnectedServerJetStream(); {
		case isAbsent && !hasIt && conn.IsConnected():
			return errors.New("this NATS server runs without JetStream: start it with -js, or with a jetstream block in its configuration")
		case hasCode(err, jetstream.JSErrCodeJetStreamNotEnabledForAccount):
			return errors.New("this NATS account may not use JetStream: give it \"jetstream: enabled\" in the server's configuration, or log in to another")
		case errors.Is(err, jetstream.ErrBucketNotFound):
			return nil
		case err == nil:
			text, _, err = c.Latest(ctx, state, settingsKey)
		}
		return err
	})
	if err != nil {
		return found, fmt.Errorf("cannot look for the cluster %q: %w", name, err)
	} else if len(text) == 0 {
		return found, nil
	}
	return parseSettings(name, text)
}

// parseSettings looks at the format first, as another may give the rest any form.
func parseSettings(name string, text []byte) (Settings, error) {
	s := Settings{Name: name}
	err := json.Unmarshal(text, &s)
	switch {
	case s.Format > Format:
		return s, fmt.Errorf("the cluster %q has format %d, and this eddyq knows only %d: run a newer eddyq, such as that of its other nodes", name, s.Format, Format)
	case err != nil || s.Format != Format || s.Partitions == 0 || s.Replicas == 0 || s.Check() != nil:
		return s, fmt.Errorf("the key %s of %s_state holds %.100q, which are no cluster's settings: restore JetStream's storage from a backup, "+
			"or start another cluster with --cluster.name", settingsKey, name, text)
	}
	return s, nil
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

// agree stores the settings if this is the first node, and otherwise takes those that are stored.
func (c *Cluster) agree(ctx context.Context, want Settings) error {
	c.Format, c.Partitions = Format, cmp.Or(want.Partitions, DefaultPartitions)
	text, _ := json.Marshal(c.Settings) // it holds only integers
	err := Retry(ctx, func(ctx context.Context) error {
		if _, err := c.State.Create(ctx, settingsKey, text); !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
		stored, _, err := c.Latest(ctx, c.State, settingsKey)
		if err == nil {
			text = stored
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot read the settings of the cluster %q: %w", c.Name, err)
	}
	switch c.Settings, err = parseSettings(c.Name, text); {
	case err != nil:
		return err
	case want.Partitions != 0 && want.Partitions != c.Partitions:
		return fmt.Errorf("the cluster %q was made with --cluster.partitions=%d, which cannot change: leave that flag out, or start another with --cluster.name",
			c.Name, c.Partitions)
	case want.Replicas != 0 && want.Replicas != c.Replicas:
		return fmt.Errorf("the cluster %q was made with --cluster.replicas=%d: leave that flag out, or give that number", c.Name, c.Replicas)
	}
	return nil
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
