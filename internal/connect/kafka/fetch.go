package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/eddyq/eddyq/internal/connect"
)

// These sizes are before decompression, so they are modest. A broker exceeds them to give the first batch of a response whole.
const (
	partitionBytes = 512 << 10
	fetchBytes     = 4 << 20
)

// How long a broker may hold a fetch for which it has nothing.
const (
	idleWait    = 500 * time.Millisecond
	crowdedWait = 5 * time.Millisecond // while a partition is left out, which may be wanted at any moment
)

// A leader is a broker and the partitions that are fetched from it.
type leader struct {
	id           int32
	broker       *kgo.Broker
	partitions   []*partition
	decompressor kgo.Decompressor
	turn         int
	fetches      [2]fetch // one is in flight while the inlet takes the other
	records      recordPool
}

func leadersOf(client *kgo.Client, partitions []*partition) (leaders []*leader) {
	for _, p := range partitions {
		i := slices.IndexFunc(leaders, func(l *leader) bool { return l.id == p.leader })
		if i < 0 {
			i = len(leaders)
			leaders = append(leaders, &leader{id: p.leader, broker: client.Broker(int(p.leader)), decompressor: kgo.DefaultDecompressor()})
		}
		leaders[i].partitions = append(leaders[i].partitions, p)
	}
	return leaders
}

// A fetch is one request to a leader, and what came of it.
type fetch struct {
	leader   *leader
	parts    []part
	runs     []run
	messages []connect.Message // of all the runs
	err      error
}

// A part is a partition that a fetch asks for, and from where.
type part struct {
	of   *partition
	from position
}

// A run is some messages of a partition that one leader wrote, or none. A mark may be logged anywhere among them,
// and then has the same epoch however the fetches fall after a restart.
type run struct {
	part
	to       position
	messages []connect.Message
	behind   int64
}

// plan returns the leader's next fetch. The partitions take turns to come first, as a response may fill up before the last.
func (l *leader) plan(crowded func(partition string) bool) *fetch {
	l.turn++
	f := &l.fetches[l.turn%len(l.fetches)]
	clear(f.messages)
	clear(f.runs)
	*f = fetch{leader: l, parts: f.parts[:0], runs: f.runs[:0], messages: f.messages[:0]}
	for i := range l.partitions {
		if p := l.partitions[(l.turn+i)%len(l.partitions)]; !crowded(p.name) {
			f.parts = append(f.parts, part{p, p.position})
		}
	}
	return f
}

func (f *fetch) request() *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.SessionEpoch = committed, -1
	request.MinBytes, request.MaxBytes, request.MaxWaitMillis = 1, fetchBytes, int32(idleWait.Milliseconds())
	if len(f.parts) < len(f.leader.partitions) {
		request.MaxWaitMillis = int32(crowdedWait.Milliseconds())
	}
	for _, part := range f.parts {
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != part.of.topic {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: part.of.topic, TopicID: part.of.topicID})
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.FetchOffset, p.PartitionMaxBytes = part.of.number, part.of.leaderEpoch, part.from.next, partitionBytes
		t := &request.Topics[len(request.Topics)-1]
		t.Partitions = append(t.Partitions, p)
	}
	return request
}

// send fills the runs in, or sets err. Of the partitions it reads only their places, which do not change.
func (f *fetch) send(ctx context.Context) {
	if len(f.parts) == 0 {
		connect.Wait(ctx, crowdedWait)
		return
	}
	response, err := f.request().RequestWith(ctx, f.leader.broker)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil {
		f.err = brokerFailure(f.leader.id, err)
		return
	}
	// A response names its topics, or in later versions gives their IDs.
	answers := map[place]*kmsg.FetchResponseTopicPartition{}
	for _, t := range response.Topics {
		if t.TopicID != [16]byte{} {
			t.Topic = ""
		}
		for i := range t.Partitions {
			answers[place{topic: t.Topic, topicID: t.TopicID, number: t.Partitions[i].Partition}] = &t.Partitions[i]
		}
	}
	for i := 0; i < len(f.parts) && f.err == nil; i++ {
		p := f.parts[i].of
		if answer := answers[place{topicID: p.topicID, number: p.number}]; answer != nil {
			f.err = f.unpack(f.parts[i], answer)
		} else if answer := answers[place{topic: p.topic, number: p.number}]; answer != nil {
			f.err = f.unpack(f.parts[i], answer)
		}
	}
}

// unpack goes past aborted records and the markers of transactions too, so that it can reach the stable offset.
func (f *fetch) unpack(part part, answer *kmsg.FetchResponseTopicPartition) error {
	p, l := part.of, f.leader
	defer l.records.reset()
	got, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Offset: part.from.next, IsolationLevel: kgo.ReadCommitted(), Topic: p.topic, Partition: p.number, Pools: []kgo.Pool{&l.records},
	}, answer, l.decompressor, nil)
	if got.Err != nil {
		return p.failure(got.Err)
	}
	first := len(f.messages)
	f.messages = slices.Grow(f.messages, len(got.Records))
	endRun := func(epoch int32, next int64) {
		to := position{part.from.incarnation, epoch, next}
		f.runs = append(f.runs, run{part, to, f.messages[first:], max(got.LastStableOffset-next, 0)})
		part.from, first = to, len(f.messages)
	}
	for i, r := range got.Records {
		f.messages = append(f.messages, connect.Message{
			Data: r.Value, Offset: r.Offset, Key: r.Key, Topic: p.topic, Partition: p.number, Time: nanoseconds(r.Timestamp),
		})
		if i+1 == len(got.Records) || got.Records[i+1].LeaderEpoch != r.LeaderEpoch {
			endRun(r.LeaderEpoch, r.Offset+1)
		}
	}
	if next > part.from.next {
		// A marker's epoch is not given, and that of the record before it could make the marker look like one that was cut off.
		endRun(p.leaderEpoch, next)
	} else if len(got.Records) == 0 {
		endRun(part.from.lastEpoch, next)
	}
	return nil
}

// nanoseconds returns 0 for a record with no time, which Kafka writes as -1, or with one too late to hold.
func nanoseconds(t time.Time) int64 {
	const last = (1<<63 - 1) / int64(time.Second)
	if s := t.Unix(); s < 0 || s >= last {
		return 0
	}
	return t.UnixNano()
}

// A recordPool lends the library the same records for each partition, as they are needed only until they are messages.
type recordPool struct{ lent []kgo.Record }

func (p *recordPool) GetRecords(n int) []kgo.Record {
	if cap(p.lent)-len(p.lent) < n {
		p.lent = make([]kgo.Record, 0, 2*cap(p.lent)+n)
	}
	first := len(p.lent)
	p.lent = p.lent[:first+n]
	return p.lent[first : first+n : first+n]
}

func (*recordPool) PutRecords([]kgo.Record) {}

func (p *recordPool) reset() {
	clear(p.lent)
	p.lent = p.lent[:0]
}
