package kafka

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

const (
	idHeader     = "eddyq-id"
	largestValue = 32 << 20 // with its key. Below this the topic's own limit decides.
	pingEvery    = time.Second
)

// A Sink produces a record for each result.
//
// A broker discards a repeat only if the same producer retries it. So records that are in flight when Send gives up stay
// with the client, and the next Send waits for them rather than producing them again. And since partitions fail
// apart, the sink remembers which results after a failed one were written.
type Sink struct {
	settings   *connectors.KafkaSink
	seat       connect.Seat
	topic, key connect.Template

	client  *kgo.Client
	flights []*flight
	written map[uint64]bool // by number, the results that Kafka has and that Send has not yet reported
}

// A flight is a record that has been given to the client.
type flight struct {
	number uint64
	record kgo.Record
	err    error // may be read once the client has flushed
}

// NewSink returns a sink that has not connected.
func NewSink(s *connectors.KafkaSink, seat connect.Seat) *Sink {
	return &Sink{
		settings: s, seat: seat, topic: connect.NewTemplate(s.Topic, escapeTopic), key: connect.NewTemplate(s.Key, nil), written: map[uint64]bool{},
	}
}

// Send implements [connect.Sink].
func (s *Sink) Send(ctx context.Context, results []connect.Result) (taken int, err error) {
	if err := s.open(ctx); err != nil {
		return 0, err
	}
	var refusal error
	if len(s.flights) == 0 {
		results, refusal = s.produce(results)
	}
	if err := s.flush(ctx); err != nil {
		return 0, err
	}
	failed := s.land()
	for taken < len(results) && s.written[results[taken].Number] {
		taken++
	}
	if taken > 0 {
		maps.DeleteFunc(s.written, func(number uint64, _ bool) bool { return number <= results[taken-1].Number })
	}
	if taken == len(results) {
		return taken, refusal
	}
	if f := failed[results[taken].Number]; f != nil {
		return taken, s.explain(f, len(failed) > 1)
	}
	return taken, nil
}

func (s *Sink) open(ctx context.Context) (err error) {
	if s.client != nil {
		return nil
	}
	// The client is idempotent by default. It sends nothing before a flush, so a partition's records fail together,
	// and none overtakes one that failed.
	s.client, err = newClient(&s.settings.Kafka, s.seat, kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ManualFlushing(),
		kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), kgo.ProducerBatchMaxBytes(2*largestValue),
		kgo.AllowAutoTopicCreation(), kgo.MetadataMinAge(2*retryPause))
	if err != nil {
		return err
	}
	if err = s.ping(ctx); err != nil {
		s.Close()
	}
	return err
}

func (s *Sink) ping(ctx context.Context) error {
	if err := s.client.Ping(ctx); err != nil {
		return unreachable(&s.settings.Kafka, err)
	}
	return nil
}

// produce gives the client the results before the first that can be no record. It returns those, and why not that one.
func (s *Sink) produce(results []connect.Result) ([]connect.Result, error) {
	for i := range results {
		if s.written[results[i].Number] {
			continue
		}
		f, err := s.newFlight(&results[i])
		if err != nil {
			return results[:i], err
		}
		s.flights = append(s.flights, f)
		s.client.Produce(context.Background(), &f.record, func(_ *kgo.Record, err error) { f.err = err })
	}
	return results, nil
}

func (s *Sink) newFlight(r *connect.Result) (*flight, error) {
	fields, err := r.Fields()
	if err != nil {
		return nil, err
	}
	topic, key := s.topic.Fill(fields), fields.Query
	if s.settings.Key != "" {
		key = s.key.Fill(fields)
	}
	if err := checkTopic(topic); err != nil {
		return nil, &connect.Refusal{Err: err}
	}
	if size := len(key) + len(r.Line); size > largestValue {
		return nil, &connect.Refusal{Err: fmt.Errorf("it has %d bytes, and the sink sends at most %d", size, largestValue)}
	}
	return &flight{number: r.Number, record: kgo.Record{
		Topic:   topic,
		Key:     append([]byte{}, key...), // never nil, which would go to any partition
		Value:   bytes.Clone(bytes.TrimSuffix(r.Line, []byte("\n"))),
		Headers: []kgo.RecordHeader{{Key: idHeader, Value: []byte(r.ID(s.seat))}},
	}}, nil
}

// flush waits for the flights to end. The client retries without a word, so meanwhile it asks whether any broker is there.
func (s *Sink) flush(ctx context.Context) error {
	for range answerWait / pingEvery {
		brief, cancel := context.WithTimeout(ctx, pingEvery)
		err := s.client.Flush(brief)
		if cancel(); err == nil {
			return nil
		}
		if err := cmp.Or(ctx.Err(), s.seat.Check(), s.ping(ctx)); err != nil {
			return err
		}
	}
	return fmt.Errorf("the brokers have not acknowledged %d records in %s: check that each partition has a leader and enough replicas in sync",
		s.client.BufferedProduceRecords(), answerWait)
}

// land notes which flights were written, and returns the others by number.
func (s *Sink) land() map[uint64]*flight {
	failed := map[uint64]*flight{}
	for _, f := range s.flights {
		if f.err == nil {
			s.written[f.number] = true
		} else {
			failed[f.number] = f
		}
	}
	s.flights = nil
	return failed
}

// explain words a flight's failure. A broker refuses a whole batch, so if others failed too the fault may be theirs.
func (s *Sink) explain(f *flight, withOthers bool) error {
	err := fmt.Errorf("cannot produce to the topic %s: %w", f.record.Topic, f.err)
	switch code, _ := errors.AsType[*kerr.Error](f.err); {
	case code == kerr.MessageTooLarge, code == kerr.RecordListTooLarge, code == kerr.InvalidRecord,
		code == kerr.InvalidTopicException && !s.topic.IsFixed():
		return &connect.Refusal{Err: err, Vague: withOthers}
	}
	s.Close() // nothing is in flight, and a new client forgets a topic that has since been made again
	return err
}

// Close implements [connect.Sink].
func (s *Sink) Close() {
	if s.client != nil {
		s.client.Close()
	}
	s.client, s.flights = nil, nil
}
