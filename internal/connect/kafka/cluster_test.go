package kafka

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/eddyq/eddyq/queries/connectors"
)

const patience = 30 * time.Second

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A cluster is kfake on loopback, with a client.
type cluster struct {
	*kfake.Cluster
	t       *testing.T
	brokers []string
	client  *kgo.Client
}

func newCluster(t *testing.T, options ...kfake.Opt) *cluster {
	t.Helper()
	fake, err := kfake.NewCluster(options...)
	must(t, err)
	t.Cleanup(fake.Close)
	c := &cluster{Cluster: fake, t: t, brokers: fake.ListenAddrs()}
	c.client = c.connect()
	return c
}

func (c *cluster) settings() connectors.Kafka { return connectors.Kafka{Brokers: c.brokers} }

func (c *cluster) connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(10*time.Millisecond), kgo.FetchMaxWait(100*time.Millisecond))...)
	must(c.t, err)
	c.t.Cleanup(client.Close)
	return client
}

func (c *cluster) produce(topic string, partition int32, values ...string) {
	c.t.Helper()
	client := c.connect() // a new one, as the topic may have grown or been made again
	defer client.Close()
	produceWith(c.t, client, topic, partition, values...)
}

func produceWith(t *testing.T, client *kgo.Client, topic string, partition int32, values ...string) {
	t.Helper()
	var records []*kgo.Record
	for _, v := range values {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Key: []byte("k"), Value: []byte(v)})
	}
	must(t, client.ProduceSync(t.Context(), records...).FirstErr())
}

func (c *cluster) grow(topic string, partitions int32) {
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: partitions}}
	response, err := request.RequestWith(c.t.Context(), c.client)
	must(c.t, err)
	must(c.t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

func (c *cluster) count(topic string) (n int) {
	for _, p := range c.PartitionInfos(topic) {
		n += int(p.HighWatermark)
	}
	return n
}

// records returns all that a topic holds.
func (c *cluster) records(topic string) (all []*kgo.Record) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	client := c.connect(kgo.ConsumeTopics(topic))
	for want := c.count(topic); len(all) < want; {
		fetches := client.PollFetches(ctx)
		must(c.t, fetches.Err())
		all = append(all, fetches.Records()...)
	}
	return all
}
