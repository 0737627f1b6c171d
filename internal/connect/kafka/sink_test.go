package kafka

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	mrand "math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/queries/connectors"
)

// resultsOf returns a result for each value of the column v. They take turns among five queries.
func resultsOf(values ...any) (results []connect.Result) {
	for i, v := range values {
		text, _ := json.Marshal(v)
		line := fmt.Appendf(nil, `{"query":"q%d","seq":%d,"row":{"v":%s}}`+"\n", i%5, i, text)
		results = append(results, connect.Result{Line: line, At: time.Unix(1, 0), Number: uint64(i)})
	}
	return results
}

func newTestSink(t *testing.T, k connectors.Kafka, topic, key connectors.Pattern) *Sink {
	s := NewSink(&connectors.KafkaSink{Kafka: k, Topic: topic, Key: key}, connect.Seat{})
	t.Cleanup(s.Close)
	return s
}

// sendAll retries as the hub does, and returns the numbers of the results that were refused.
func sendAll(t *testing.T, s *Sink, results []connect.Result) (refused []uint64) {
	t.Helper()
	for most, failures := len(results), 0; len(results) > 0; {
		batch := results[:min(most, len(results))]
		taken, err := s.Send(t.Context(), batch)
		switch refusal, ok := errors.AsType[*connect.Refusal](err); {
		case ok && refusal.Vague && len(batch)-taken > 1:
			most = (len(batch) - taken) / 2
		case ok:
			refused, taken = append(refused, batch[taken].Number), taken+1
		case err == nil:
			most *= 2
		default:
			if failures++; failures > 10 {
				t.Fatal(err)
			}
		}
		results = results[taken:]
	}
	return refused
}

// holdsOnceInOrder checks that a topic has just these results, and each query's in one partition and in order.
func (c *cluster) holdsOnceInOrder(topic string, results []connect.Result) {
	c.t.Helper()
	got, want, partitions := map[string][]string{}, map[string][]string{}, map[string]int32{}
	for _, r := range c.records(topic) {
		query := string(r.Key)
		if p, seen := partitions[query]; seen && p != r.Partition {
			c.t.Errorf("%s is in partitions %d and %d", query, p, r.Partition)
		}
		got[query], partitions[query] = append(got[query], fmt.Sprintf("%s=%s %s\n", r.Headers[0].Key, r.Headers[0].Value, r.Value)), r.Partition
	}
	for _, r := range results {
		fields, _ := r.Fields()
		want[fields.Query] = append(want[fields.Query], fmt.Sprintf("eddyq-id=%s %s", r.ID(connect.Seat{}), r.Line))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.t.Errorf("got\n%.100v\nwant\n%.100v", got, want)
	}
}

func TestSinkWritesOnceAndInOrderThroughFailures(t *testing.T) {
	for _, code := range []*kerr.Error{kerr.RequestTimedOut, kerr.NotLeaderForPartition, kerr.TopicAuthorizationFailed} {
		t.Run(code.Message, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, kfake.SeedTopics(3, "t"))
			fault := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "t", Partitions: []int32{0, 1}, Err: code, Count: 3})
			weak := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Observe: true, When: func(r kmsg.Request) bool {
				return r.(*kmsg.ProduceRequest).Acks != -1
			}})
			results := resultsOf(make([]any, 40)...)
			if refused := sendAll(t, newTestSink(t, c.settings(), "t", ""), results); refused != nil || fault.Hits() != 3 || weak.Hits() > 0 {
				t.Errorf("refused %v, after %d faults and %d requests without acks=all", refused, fault.Hits(), weak.Hits())
			}
			c.holdsOnceInOrder("t", results)
		})
	}
}

func TestSinkDoesNotRepeatWhatIsInFlight(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.SeedTopics(3, "t"))
	s, results := newTestSink(t, c.settings(), "t", ""), resultsOf(make([]any, 20)...)
	ctx, giveUp := context.WithCancel(t.Context())
	// With this error the records are written all the same.
	fault := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.RequestTimedOut, Count: -1, When: func(kmsg.Request) bool {
		giveUp()
		return true
	}})
	if taken, err := s.Send(ctx, results[:10]); taken != 0 || err == nil {
		t.Fatalf("took %d: %v", taken, err)
	}
	fault.Remove()
	sendAll(t, s, results)
	c.holdsOnceInOrder("t", results)
}

func TestSinkRefusesOnlyWhatIsTooLarge(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	must(t, c.CreateTopic("t", 3, map[string]string{"max.message.bytes": "2000"}))
	values := make([]any, 30)
	for _, i := range []int{0, 17} {
		noise := make([]byte, 3000)
		_, _ = rand.Read(noise)
		values[i] = noise
	}
	results := resultsOf(values...)
	if refused := sendAll(t, newTestSink(t, c.settings(), "t", ""), results); !slices.Equal(refused, []uint64{0, 17}) {
		t.Errorf("refused %v", refused)
	}
	c.holdsOnceInOrder("t", slices.Concat(results[1:17], results[18:]))
}

func TestSinkFillsPatternsIn(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.AllowAutoTopicCreation(), kfake.DefaultNumPartitions(1))
	results := resultsOf("high_price", "", "a.b/*", nil, "é\n", strings.Repeat("x", 250), "__consumer_offsets", "..", 1.5)
	if refused := sendAll(t, newTestSink(t, c.settings(), "{v}", "{query}:{v}"), results); !slices.Equal(refused, []uint64{1, 3, 5}) {
		t.Errorf("refused %v", refused)
	}
	for topic, key := range map[string]string{
		"high_price": "q0:high_price", "a_2Eb_2F_2A": "q2:a.b/*", "_C3_A9_0A": "q4:é\n", "_5F_consumer_offsets": "q1:__consumer_offsets", "_2E_2E": "q2:..", "1_2E5": "q3:1.5",
	} {
		if got := c.records(topic); len(got) != 1 || string(got[0].Key) != key {
			t.Errorf("%s holds %v, want one record with the key %q", topic, got, key)
		}
	}
}

func TestSinkWaitsForItsTopic(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	s, results := newTestSink(t, c.settings(), "t", ""), resultsOf(1, 2)
	taken, err := s.Send(t.Context(), results)
	if _, refused := errors.AsType[*connect.Refusal](err); taken != 0 || refused || !errors.Is(err, kerr.UnknownTopicOrPartition) {
		t.Fatalf("took %d: %v", taken, err)
	}
	for range 2 {
		must(t, c.CreateTopic("t", 1, nil))
		sendAll(t, s, results)
		c.holdsOnceInOrder("t", results)
		must(t, c.DeleteTopic("t"))
	}
}

func TestEscapedValuesAreLegalAndStayDifferent(t *testing.T) {
	t.Parallel()
	random, legal, seen := mrand.New(mrand.NewPCG(1, 2)), regexp.MustCompile(`^[\w-]*$`), map[string]string{}
	for range 20000 {
		var value string
		for range random.IntN(6) {
			value += []string{"_", "2E", "5F", "2", "E", ".", "é", "-"}[random.IntN(8)]
		}
		topic := escapeTopic(value)
		if other, ok := seen[topic]; ok && other != value || !legal.MatchString(topic) || strings.HasPrefix(topic, "__") {
			t.Fatalf("%q gives %q, as does %q", value, topic, other)
		}
		seen[topic] = value
	}
}
