package vault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
)

var (
	// errGone is wrapped by the error for a message that should be stored, and is not.
	errGone = errors.New("JetStream no longer has it: restore JetStream's storage from a backup, and let only eddyq purge or limit its streams")
	// errSkipped is errGone where a later message shows that the server is not merely behind.
	errSkipped = fmt.Errorf("%w", errGone)
	errEnough  = errors.New("no more messages are wanted")
)

const (
	batchMessages = 4096
	batchBytes    = 2 << 20
	leastSilence  = 300 * time.Millisecond // after which a replica is taken for dead
)

// batches bounds what all of a node's partitions have asked for at once. A server cuts off a connection
// that falls 64 MiB behind, and the leases are renewed over the same one.
var batches = make(chan struct{}, 8)

type message struct {
	seq    uint64
	header nats.Header
	data   []byte
}

// A source is one subject of a stream.
type source struct {
	cluster       *cluster.Cluster
	name, subject string
}

type getRequest struct {
	Seq      uint64 `json:"seq"`
	Subject  string `json:"next_by_subj"`
	Batch    int    `json:"batch,omitempty"`
	MaxBytes int    `json:"max_bytes,omitempty"`
}

// scan gives visit the messages from a sequence on, until it returns errEnough. A message that it answers with
// errSkipped, since an earlier one is missing, it may be given again.
//
// Consumers take many seconds to find that their server has died, so scan asks any replica for a batch. What a replica
// has is committed, but it may be behind or dead. So whenever one gives nothing, the leader is asked for the next message.
func (s source) scan(ctx context.Context, from uint64, visit func(message) error) error {
	for silence := leastSilence; ; {
		start := from
		err := s.batch(ctx, &from, silence, visit)
		if errors.Is(err, errSkipped) || err == nil && from == start {
			var m message
			err = cluster.Retry(ctx, func(ctx context.Context) (err error) {
				asked := time.Now()
				m, err = s.next(ctx, from)
				silence = max(leastSilence, 4*time.Since(asked))
				return err
			})
			if err == nil {
				from, err = m.seq+1, visit(m)
			}
		}
		if errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// batch visits what one replica gives, and moves from past that. It gives no error for a replica that fails.
func (s source) batch(ctx context.Context, from *uint64, silence time.Duration, visit func(message) error) error {
	select {
	case batches <- struct{}{}:
		defer func() { <-batches }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	conn := s.cluster.Conn
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = replies.Unsubscribe() }() // it fails only if the connection is closed
	request, _ := json.Marshal(getRequest{*from, s.subject, batchMessages, batchBytes})
	for ok := conn.PublishRequest("$JS.API.DIRECT.GET."+s.name, replies.Subject, request) == nil; ok && ctx.Err() == nil; {
		var m message
		if m, ok = nextReply(replies, silence); ok {
			if err := visit(m); err != nil {
				return err
			}
			*from = m.seq + 1
		}
	}
	return context.Cause(ctx)
}

// nextReply reports false at the end of a batch, which is a status with no sequence.
func nextReply(replies *nats.Subscription, silence time.Duration) (message, bool) {
	reply, err := replies.NextMsg(silence)
	if err != nil {
		return message{}, false
	}
	seq, err := strconv.ParseUint(reply.Header.Get(jetstream.SequenceHeader), 10, 64)
	return message{seq, reply.Header, reply.Data}, err == nil
}

// next asks the leader for the first message from a sequence on.
func (s source) next(ctx context.Context, from uint64) (m message, err error) {
	request, _ := json.Marshal(getRequest{Seq: from, Subject: s.subject})
	reply, err := s.cluster.Conn.RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET."+s.name, request)
	if err != nil {
		return m, err
	}
	var answer struct {
		Error   *jetstream.APIError
		Message struct {
			Seq        uint64
			Hdrs, Data []byte
		}
	}
	switch err := json.Unmarshal(reply.Data, &answer); {
	case err != nil:
		return m, err
	case answer.Error != nil && answer.Error.ErrorCode == jetstream.JSErrCodeMessageNotFound:
		return m, errGone
	case answer.Error != nil:
		return m, fmt.Errorf("cannot read %s: %w", s.name, answer.Error)
	}
	if m.seq, m.data = answer.Message.Seq, answer.Message.Data; len(answer.Message.Hdrs) > 0 {
		m.header, err = nats.DecodeHeadersMsg(answer.Message.Hdrs)
	}
	return m, err
}

// state returns what a stream holds. With a filter, it lists the subjects that match.
func (s source) state(ctx context.Context, options ...jetstream.StreamInfoOpt) (jetstream.StreamState, error) {
	handle, err := s.cluster.JS.Stream(ctx, s.name)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	info := handle.CachedInfo()
	if len(options) > 0 {
		if info, err = handle.Info(ctx, options...); err != nil {
			return jetstream.StreamState{}, err
		}
	}
	if info.Cluster != nil && info.Cluster.Leader == "" { // a replica has answered, which may be behind
		return jetstream.StreamState{}, errUnsettled
	}
	return info.State, nil
}

// purge deletes the messages that a request picks.
func (s source) purge(ctx context.Context, which jetstream.StreamPurgeRequest) error {
	request, _ := json.Marshal(which)
	return cluster.Retry(ctx, func(ctx context.Context) error {
		reply, err := s.cluster.Conn.RequestWithContext(ctx, "$JS.API.STREAM.PURGE."+s.name, request)
		if err != nil {
			return err
		}
		var answer struct{ Error *jetstream.APIError }
		if err = json.Unmarshal(reply.Data, &answer); answer.Error != nil {
			return fmt.Errorf("cannot purge %s: %w", s.name, answer.Error)
		}
		return err
	})
}
