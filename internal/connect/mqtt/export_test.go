package mqtt

import (
	"context"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

// The tests' other clients of a broker are links too.

type Link = link

const Unacknowledged = unacknowledged

func Dial(ctx context.Context, s *connectors.MQTT, hello *packets.Connect) (*Link, error) {
	return dial(ctx, s, connect.Seat{}, hello)
}

func (l *link) Send(p packets.Packet) error                          { return l.send(p) }
func (l *link) Receive(within time.Duration) (packets.Packet, error) { return l.receive(within) }
func (l *link) Cut()                                                 { l.cut() }
