// Package connect says what a source and a sink must do, and holds what they share. Each outside system has a package
// below this one. Package feed reads a source into a machine, and package hub runs all of a machine's connectors.
package connect

import (
	"context"
	"errors"

	"github.com/eddyq/eddyq/internal/machine"
)

// A Mark is how far one partition has been read.
type Mark = machine.Mark

// A Source reads messages from an outside system.
type Source interface {
	// Read connects, and gives an inlet the messages from some marks on, until ctx ends or it cannot go on. It is then
	// called again, after a pause, with the marks that have been logged. They are by partition, and may include
	// partitions that it does not know. It leaves nothing running when it returns.
	Read(ctx context.Context, from map[string]Mark, to Inlet) error
}

// An Inlet takes a source's messages. One goroutine at a time may call it.
type Inlet interface {
	// Open says that the source is connected, and which partitions it reads. It may be called again when they change.
	// Rows wait for each of these until it has been given a batch, which may be empty, and so does the stream's idle.
	Open(partitions ...string)
	// Put takes a batch, and keeps none of its memory. It waits while the machine is behind, but never for another partition.
	// An error ends the reading.
	Put(ctx context.Context, b *Batch) error
	// Crowded reports whether so much of a partition waits for the others that no more of it should be fetched for now.
	Crowded(partition string) bool
	// Gap reports messages that went before they were read. It returns an error that wraps [ErrGap], for Read to return,
	// unless the source is to skip gaps.
	Gap(what string) error
}

// ErrGap is wrapped by the error for messages that the outside system dropped before they were read.
var ErrGap = errors.New("messages are missing")

// A Batch is the next messages of one partition. With none it only moves the mark, or tells how far behind that is.
type Batch struct {
	Mark     // after the batch. With an empty Epoch and a Next of 0 it is not logged, for a system that keeps the position itself.
	Messages []Message
	// Head is nil unless the messages are consecutive records of one text, such as a file, each with its newline.
	// It is then the first of the records before them, if any, which show the format and hold the header.
	Head []byte
	// Behind is how much of the partition remains after the batch, in messages, or for a file in bytes.
	// Rows of other partitions wait for one that is behind, however long it takes.
	Behind int64
	// Logged, unless nil, is called once the batch is durable: on any goroutine, in the order of its partition's batches,
	// and perhaps after Read has returned. It must not wait. In a cluster, a batch that holds only other machines' rows
	// and keeps its epoch needs nothing of the log, and its mark may follow later.
	Logged func()
}

// A Message holds any number of rows, in any input format.
type Message struct {
	Data      []byte
	Offset    int64 // the mark's Next, if this were the next message to be read
	Key       []byte
	Topic     string // or the subject, or the path
	Partition int32
	Time      int64 // the broker's, in Unix nanoseconds; 0 if it has none
}
