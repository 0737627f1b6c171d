package mqtt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

const (
	sessionExpiry  = 7 * 24 * time.Hour
	unacknowledged = 1024 // messages that the broker may send ahead of the log, and so the most that a crash repeats
	batchBytes     = 1 << 20
	sharePrefix    = "$share/"
)

// A Source subscribes to topic filters, in a session that outlives its connections.
type Source struct {
	settings *connectors.MQTTSource
	seat     connect.Seat
	clientID string
	latest   bool
}

// NewSource returns the source of the stream or table with a name.
// Each partition of a cluster has its own session and its own groups, or it would get only some of the messages.
func NewSource(name string, s *connectors.Source, seat connect.Seat) *Source {
	settings := *s.MQTT
	settings.Topics = slices.Clone(settings.Topics)
	for i, filter := range settings.Topics {
		if shared, ok := strings.CutPrefix(filter, sharePrefix); ok {
			group, within, _ := strings.Cut(shared, "/")
			settings.Topics[i] = sharePrefix + seat.Own(group) + "/" + within
		}
	}
	return &Source{&settings, seat, seat.Own(cmp.Or(settings.ClientID, seat.Program()+"-"+strings.ToLower(name))), s.Latest}
}

// A reading is one connection of a source.
type reading struct {
	*Source
	link  *link
	acks  *acker
	inlet connect.Inlet

	batch connect.Batch // its mark counts only the messages that have been put
	ids   []uint16      // of the packets to acknowledge once the batch is logged
	bytes int
}

// Read implements [connect.Source].
func (s *Source) Read(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error {
	l, err := dial(ctx, &s.settings.MQTT, s.seat, &packets.Connect{ClientID: s.clientID, Properties: &packets.Properties{
		SessionExpiryInterval: new(uint32(sessionExpiry / time.Second)),
		ReceiveMaximum:        new(uint16(unacknowledged)),
	}})
	if err != nil {
		return err
	}
	r := &reading{Source: s, link: l, acks: startAcker(ctx, l), inlet: to}
	defer r.acks.stop()

	partition := "mqtt:" + s.clientID // without the url, as one broker has many
	r.batch.Mark = from[partition]
	r.batch.Partition = partition
	to.Open(partition)
	if err = r.resume(ctx); err == nil {
		err = r.put(ctx)
	}
	if err == nil {
		err = to.Put(ctx, &connect.Batch{Mark: connect.Mark{Partition: partition}}) // no backlog is known of
	}
	for err == nil {
		err = r.fill()
		err = cmp.Or(r.put(ctx), err) // even after a break, as a broker that was killed cannot send these again
	}
	if errors.Is(err, errHungUp) { // Mosquitto gives no reason
		err = fmt.Errorf("%w: it has stopped, or another client has connected with the id %q", err, s.clientID)
	}
	return cmp.Or(ctx.Err(), err)
}

// fill waits for a packet, and takes those that have come with it.
func (r *reading) fill() error {
	for {
		if _, err := r.next(); err != nil || r.link.in.Buffered() == 0 || r.bytes >= batchBytes || len(r.batch.Messages) >= unacknowledged {
			return err
		}
	}
}

// next returns the next packet, and adds it to the batch if it is a message.
func (r *reading) next() (packets.Packet, error) {
	p, err := r.link.receive(r.link.pingEvery + patience)
	m, ok := p.(*packets.Publish)
	if !ok {
		return p, err
	}
	if m.QoS > 0 {
		r.ids = append(r.ids, m.PacketID)
	}
	// The session may still hold messages for filters that have gone.
	if r.settings.Takes(m.Topic) {
		offset := r.batch.Next + int64(len(r.batch.Messages))
		r.batch.Messages = append(r.batch.Messages, connect.Message{Data: m.Payload, Offset: offset, Topic: m.Topic})
		r.bytes += len(m.Payload)
	}
	return p, nil
}

func (r *reading) put(ctx context.Context) error {
	if len(r.batch.Messages) == 0 && len(r.ids) == 0 {
		return nil
	}
	r.batch.Next += int64(len(r.batch.Messages))
	r.batch.Logged = r.acks.owe(r.ids)
	err := r.inlet.Put(ctx, &r.batch)
	if err != nil {
		r.acks.forgive()
	}
	clear(r.batch.Messages)
	r.batch.Messages, r.ids, r.bytes = r.batch.Messages[:0], nil, 0
	return err
}
