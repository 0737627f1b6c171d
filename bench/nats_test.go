package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

// BenchmarkNATSSource reads a stream in files, from a server in a process of its own.
func BenchmarkNATSSource(b *testing.B) {
	compareSource(b, func(messages [][]byte) broker {
		server := natstest.Start(b)
		js := server.JetStream()
		stream, err := js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "trades"})
		if err != nil {
			b.Fatal(err)
		}
		for _, m := range messages {
			if _, err := js.PublishAsync("trades", m, jetstream.WithStallWait(time.Minute)); err != nil {
				b.Fatal(err)
			}
		}
		<-js.PublishAsyncComplete()
		count := len(messages)
		if info, err := stream.Info(b.Context()); err != nil || int(info.State.Msgs) != count {
			b.Fatalf("the stream lacks some messages: %+v, %v", info, err)
		}
		return broker{
			source:  fmt.Sprintf("{nats: {url: %q, stream: trades}}", server.URL),
			discard: func() { discardStream(b, server.JetStream(), count) },
		}
	})
}

// discardStream wants no acknowledgements and pulls as much at a time as the source, so that it is no straw man.
func discardStream(b *testing.B, js jetstream.JetStream, count int) {
	defer js.Conn().Close()
	consumer, err := js.CreateConsumer(b.Context(), "trades", jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true})
	if err != nil {
		b.Fatal(err)
	}
	done := make(chan struct{})
	reading, err := consumer.Consume(func(jetstream.Msg) {
		if count--; count == 0 {
			close(done)
		}
	}, jetstream.PullMaxMessages(8192))
	if err != nil {
		b.Fatal(err)
	}
	defer reading.Stop()
	<-done
}
