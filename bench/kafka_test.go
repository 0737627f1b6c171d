package bench

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

func BenchmarkKafkaSource(b *testing.B) {
	for _, partitions := range []int{1, 8} {
		b.Run(fmt.Sprintf("partitions=%d", partitions), func(b *testing.B) {
			compareSource(b, func(messages [][]byte) broker { return fillKafka(b, partitions, messages) })
		})
	}
}

func fillKafka(b *testing.B, partitions int, messages [][]byte) broker {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(int32(partitions), "trades"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(cluster.Close)
	address := cluster.ListenAddrs()[0]
	connect := func(options ...kgo.Opt) *kgo.Client {
		client, err := kgo.NewClient(append(options, kgo.SeedBrokers(address))...)
		if err != nil {
			b.Fatal(err)
		}
		return client
	}
	producer := connect(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	defer producer.Close()
	var produced kgo.FirstErrPromise
	for i, m := range messages {
		producer.Produce(b.Context(), &kgo.Record{Topic: "trades", Partition: int32(i % partitions), Value: m}, produced.Promise())
	}
	if err := produced.Err(); err != nil {
		b.Fatal(err)
	}
	count := len(messages)
	return broker{
		source: fmt.Sprintf("{kafka: {brokers: [%q], topics: [trades]}}", address),
		discard: func() {
			consumer := connect(kgo.ConsumeTopics("trades"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
			defer consumer.Close()
			for left := count; left > 0; {
				fetches := consumer.PollFetches(b.Context())
				if err := fetches.Err(); err != nil {
					b.Fatal(err)
				}
				left -= fetches.NumRecords()
			}
		},
	}
}
