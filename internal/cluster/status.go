package cluster

import "time"

// A Status is the cluster as one node knows it. It costs no request, and is at most a heartbeat old.
type Status struct {
	Settings
	Self       string // this node's id
	Connected  bool   // whether JetStream has taken this node's heartbeats lately; if not, the rest may be old
	Nodes      []NodeStatus
	Partitions []PartitionStatus // by number
	HandOvers  []HandOver        // the latest, newest first
	Counts     Counts
}

// A NodeStatus tells of a node that is alive.
type NodeStatus struct {
	ID      string    `json:"id"`
	Address string    `json:"address"` // where it listens; for people, as nodes talk only through NATS
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	Leaving bool      `json:"leaving,omitempty"`
}

// The states of a partition.
const (
	Unowned = "unowned"
	Loading = "loading"
	Serving = "serving"
)

// A PartitionStatus tells who runs a partition, and how far behind it is.
type PartitionStatus struct {
	Owner string    // a node's id, or empty
	State string    // Unowned, Loading or Serving
	Epoch uint64    // how often it has been claimed
	Since time.Time // when it was last claimed or released
	Report
}

// A Report is what the owner of a partition says of it, with each heartbeat.
type Report struct {
	Rows         uint64 `json:"rows"`          // that its streams have accepted
	ControlLag   uint64 `json:"control_lag"`   // the commands for all partitions that it has yet to apply
	UnsavedBytes int64  `json:"unsaved_bytes"` // of the log, which its next owner would apply again
	LogBytes     int64  `json:"log_bytes"`
	MemoryBytes  int    `json:"memory_bytes"`
	// WatermarkLag is how far the slowest of its streams' watermarks is behind the wall clock; 0 if none has one.
	WatermarkLag time.Duration `json:"watermark_lag"`
}

// The reasons for a hand-over.
const (
	Started  = "started"  // the partition had never had an owner
	Balanced = "balanced" // its owner had more than its share
	Stopped  = "stopped"  // its owner stopped cleanly
	Expired  = "expired"  // its owner's heartbeats ceased
	Failed   = "failed"   // its owner could not go on with it
)

// Reasons lists them all.
var Reasons = []string{Started, Balanced, Stopped, Expired, Failed}

// A HandOver is a partition's move to a node.
type HandOver struct {
	Partition int           `json:"partition"`
	From      string        `json:"from,omitempty"`
	To        string        `json:"to"`
	Reason    string        `json:"reason"`
	At        time.Time     `json:"at"`   // of the claim
	Took      time.Duration `json:"took"` // from then until it was served
}

// Counts are this node's own, since it started.
type Counts struct {
	HandOvers    map[string]uint64 // to it, by reason
	HandOverTime time.Duration     // the sum of their Took
	Lost         uint64            // the partitions that it found taken from it
}
