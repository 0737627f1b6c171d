package kafka

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/connect"
)

const noEpoch = -1

// A place is where the cluster keeps a partition at present.
type place struct {
	topic       string
	number      int32
	topicID     [16]byte // zero before Kafka 2.8
	leader      int32
	leaderEpoch int32
}

// markName leaves the cluster out, so that a cluster that was wiped meets the old marks, and shows as a gap.
func (p place) markName() string { return topicPrefix(p.topic) + strconv.Itoa(int(p.number)) }

func topicPrefix(topic string) string { return "kafka/" + topic + "/" }

func (p place) String() string { return fmt.Sprintf("partition %d of the topic %s", p.number, p.topic) }

// identity tells a topic from an earlier one of the same name. It is empty if the brokers cannot.
func (p place) identity() string {
	if p.topicID == [16]byte{} {
		return ""
	}
	return hex.EncodeToString(p.topicID[:])
}

// A position is a mark in Kafka's terms.
type position struct {
	incarnation string
	// lastEpoch is that of the leader that wrote the last record read. With it a later leader can tell whether it has that
	// record, even if it has since written others at the same offsets.
	lastEpoch int32
	next      int64
}

func positionOf(m connect.Mark) position {
	incarnation, text, _ := strings.Cut(m.Epoch, "/")
	epoch, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		epoch = noEpoch
	}
	return position{incarnation, int32(epoch), m.Next}
}

func (p position) mark(partition string) connect.Mark {
	return connect.Mark{Partition: partition, Epoch: p.incarnation + "/" + strconv.Itoa(int(p.lastEpoch)), Next: p.next}
}

// A partition is one that is being read.
type partition struct {
	place
	position
	name   string
	behind int64 // as the inlet was last told
}
