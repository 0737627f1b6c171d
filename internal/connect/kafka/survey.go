package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// What ListOffsets takes in place of a time, and the isolation levels.
const (
	earliest, latest       = -2, -1
	uncommitted, committed = 0, 1
)

// locate asks where the partitions of the topics are, and which topics do not exist.
func (r *reader) locate(ctx context.Context) (places []place, missing []string, err error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range slices.Compact(slices.Sorted(slices.Values(r.settings.Topics))) {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := request.RequestWith(ctx, r.client)
	if err != nil {
		return nil, nil, unreachable(&r.settings.Kafka, err)
	}
	for _, t := range response.Topics {
		switch err := kerr.ErrorForCode(t.ErrorCode); {
		case t.Topic == nil:
			return nil, nil, errors.New("a broker described a topic with no name")
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			missing = append(missing, *t.Topic)
		case err != nil:
			return nil, nil, fmt.Errorf("cannot read the topic %s: %w", *t.Topic, err)
		}
		for _, p := range t.Partitions {
			at := place{*t.Topic, p.Partition, t.TopicID, p.Leader, p.LeaderEpoch}
			if p.Leader < 0 {
				return nil, nil, at.failure(kerr.LeaderNotAvailable)
			}
			places = append(places, at)
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.number, b.number)) })
	return places, missing, nil
}

func (p place) failure(err error) error { return fmt.Errorf("cannot read %s: %w", p, err) }

// An extent is the offsets that a partition has.
type extent struct {
	start  int64
	stable int64 // where the first open transaction begins, or else the end
	end    int64
}

// survey finds the partitions, and where to read each from.
func (r *reader) survey(ctx context.Context) ([]*partition, error) {
	places, missing, err := r.locate(ctx)
	if err != nil {
		return nil, err
	}
	if r.places = places; len(missing) > 0 {
		for _, topic := range missing {
			if err := r.await(ctx, topic); err != nil {
				return nil, err
			}
		}
		err := fmt.Errorf("the brokers have no topic %s: it will be read once it is made", strings.Join(missing, " or "))
		if len(places) == 0 {
			return nil, err
		}
		r.warn(err)
	}
	starts, err1 := r.listOffsets(ctx, earliest, uncommitted)
	stables, err2 := r.listOffsets(ctx, latest, committed)
	ends, err3 := r.listOffsets(ctx, latest, uncommitted)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	partitions := make([]*partition, len(places))
	for i, at := range places {
		p := &partition{place: at, name: at.markName()}
		has := extent{starts[p.name], stables[p.name], ends[p.name]}
		p.position = r.resume(p, has)
		if err := r.checkGaps(ctx, p, has); err != nil {
			return nil, err
		}
		p.behind, partitions[i] = max(has.stable-p.next, 0), p
	}
	return partitions, nil
}

// await notes that a topic does not exist, so that it is read from its start once it does. In a cluster the next owner
// must know that too, or with start: latest it would pass over what was written before it looked.
func (r *reader) await(ctx context.Context, topic string) error {
	r.awaited[topic] = true
	first := &partition{name: place{topic: topic}.markName()}
	if _, known := r.marks[first.name]; known || !r.latest || !r.seat.InCluster() {
		return nil
	}
	return r.put(ctx, first, position{lastEpoch: noEpoch}, nil, 0)
}

// resume returns a partition's mark, or else where it starts.
func (r *reader) resume(p *partition, has extent) position {
	if mark, ok := r.marks[p.name]; ok {
		return positionOf(mark)
	}
	_, grown := r.marks[topicPrefix(p.topic)+"0"]
	switch {
	case grown || r.awaited[p.topic]: // all that it holds came after the source began
		return position{lastEpoch: noEpoch}
	case r.latest:
		return position{lastEpoch: noEpoch, next: has.stable}
	}
	return position{lastEpoch: noEpoch, next: has.start}
}

// checkGaps reports each way in which a partition does not go on from its position, and moves that past the gap.
func (r *reader) checkGaps(ctx context.Context, p *partition, has extent) error {
	var what string
	was, now := p.position, p.identity()
	if was.incarnation != "" && now != "" && was.incarnation != now {
		what = fmt.Sprintf("%s was deleted and made again, after it had been read up to offset %d", p.place, was.next)
		p.next = has.start
	} else if was.next < has.start {
		what = fmt.Sprintf("offsets %d to %d of %s were deleted before they were read", was.next, has.start-1, p.place)
		p.next = has.start
	} else if shared, err := r.sharedEnd(ctx, p, has.end); err != nil {
		return err
	} else if shared < was.next {
		what = fmt.Sprintf("%s was cut back to offset %d, after it had been read up to offset %d", p.place, shared, was.next)
		p.next = max(shared, has.start)
	}
	if p.incarnation = now; what == "" {
		return nil
	}
	p.lastEpoch = noEpoch
	r.gaps = append(r.gaps, what)
	return nil
}

// sharedEnd returns the offset up to which the leader's log is the one that was read.
func (r *reader) sharedEnd(ctx context.Context, p *partition, end int64) (int64, error) {
	if p.lastEpoch == noEpoch || p.leaderEpoch <= p.lastEpoch {
		return end, nil
	}
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1
	request.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: p.topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{
		{Partition: p.number, CurrentLeaderEpoch: p.leaderEpoch, LeaderEpoch: p.lastEpoch},
	}}}
	response, err := request.RequestWith(ctx, r.client.Broker(int(p.leader)))
	if err != nil {
		return 0, p.failure(err)
	}
	for _, t := range response.Topics {
		for _, answer := range t.Partitions {
			if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
				return 0, p.failure(err)
			}
			if answer.EndOffset >= 0 {
				end = min(end, answer.EndOffset)
			}
		}
	}
	return end, nil
}

// listOffsets returns one end of every partition, by name.
func (r *reader) listOffsets(ctx context.Context, which int64, isolation int8) (map[string]int64, error) {
	requests := map[int32]*kmsg.ListOffsetsRequest{}
	for _, p := range r.places {
		request := requests[p.leader]
		if request == nil {
			request = kmsg.NewPtrListOffsetsRequest()
			request.IsolationLevel, requests[p.leader] = isolation, request
		}
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != p.topic {
			request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: p.topic})
		}
		t := &request.Topics[len(request.Topics)-1]
		t.Partitions = append(t.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p.number, CurrentLeaderEpoch: p.leaderEpoch, Timestamp: which})
	}
	offsets := map[string]int64{}
	for leader, request := range requests {
		response, err := request.RequestWith(ctx, r.client.Broker(int(leader)))
		if err != nil {
			return nil, brokerFailure(leader, err)
		}
		for _, t := range response.Topics {
			for _, answer := range t.Partitions {
				p := place{topic: t.Topic, number: answer.Partition}
				if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
					return nil, p.failure(err)
				}
				offsets[p.markName()] = answer.Offset
			}
		}
	}
	if len(offsets) != len(r.places) {
		return nil, errors.New("the brokers did not give the offsets of every partition")
	}
	return offsets, nil
}

func brokerFailure(id int32, err error) error {
	return fmt.Errorf("cannot read from broker %d: %w", id, err)
}
