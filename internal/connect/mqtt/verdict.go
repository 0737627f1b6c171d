package mqtt

import (
	"cmp"
	"fmt"

	"github.com/eclipse/paho.golang/packets"
)

// A verdict is a broker's reason for a failure. A code means the same in every kind of packet.
type verdict struct {
	code   byte
	detail string // the broker's own words
}

// verdictOf returns nil for a code that tells of success.
func verdictOf(code byte, p *packets.Properties) error {
	if code < packets.DisconnectUnspecifiedError {
		return nil
	}
	return &verdict{code, p.ReasonString}
}

var meanings = map[byte]string{
	packets.DisconnectMalformedPacket:                   "the packet is malformed",
	packets.ConnackUnsupportedProtocolVersion:           "it does not speak MQTT 5",
	packets.ConnackInvalidClientID:                      "the client id is not allowed: set client_id",
	packets.ConnackBadUsernameOrPassword:                "the username or the password is wrong",
	packets.DisconnectNotAuthorized:                     "not authorized: check the username, the password and the broker's access rules",
	packets.ConnackServerUnavailable:                    "it is unavailable",
	packets.DisconnectServerBusy:                        "it is busy",
	packets.ConnackBanned:                               "the client is banned",
	packets.DisconnectServerShuttingDown:                "it is shutting down",
	packets.DisconnectSessionTakenOver:                  "another client has connected with the same id: give each a client_id of its own",
	packets.DisconnectTopicFilterInvalid:                "the filter is invalid",
	packets.DisconnectTopicNameInvalid:                  "the topic is invalid",
	packets.DisconnectPacketTooLarge:                    "the packet is too large",
	packets.DisconnectMessageRateTooHigh:                "messages come too fast",
	packets.DisconnectQuotaExceeded:                     "a quota is exceeded",
	packets.DisconnectPayloadFormatInvalid:              "the payload is invalid",
	packets.DisconnectSharedSubscriptionNotSupported:    "it has no shared subscriptions",
	packets.DisconnectWildcardSubscriptionsNotSupported: "it allows no wildcards",
}

func (v *verdict) Error() string {
	text := fmt.Sprintf("the broker says 0x%02X, %s", v.code, cmp.Or(meanings[v.code], "a failure that its log may explain"))
	if v.detail != "" {
		text += fmt.Sprintf(" (%.200q)", v.detail)
	}
	return text
}

// blamesMessage reports whether the fault is in a message, so that sending it again cannot help.
func (v *verdict) blamesMessage() bool {
	switch v.code {
	case packets.DisconnectMalformedPacket, packets.DisconnectTopicNameInvalid, packets.DisconnectPacketTooLarge, packets.DisconnectPayloadFormatInvalid:
		return true
	}
	return false
}
