package mqtt

import (
	"time"

	"github.com/eclipse/paho.golang/packets"
)

// The tests' other clients of a broker are links too.

type Link = link

const Unacknowledged = unacknowledged

var Dial = dial

func (l *link) Send(p packets.Packet) error                          { return l.send(p) }
func (l *link) Receive(within time.Duration) (packets.Packet, error) { return l.receive(within) }
func (l *link) Cut()                                                 { l.cut() }
