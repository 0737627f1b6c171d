package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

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
