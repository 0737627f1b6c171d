package hub_test

import (
	"context"
	"fmt"
	"net"
	"os/user"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/connect/porttest"
)

const patience = time.Minute

// A broker has a topic for a source to read, and one for a sink to write.
type broker struct {
	source, sink string // their settings
	publish      func(message string)
	next         func() (id, line string) // from the sink
	dropsRepeats bool
}

func eachBroker(t *testing.T, test func(*testing.T, broker)) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) broker{"nats": startNATS, "kafka": startKafka, "mqtt": startMQTT} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func startNATS(t *testing.T) broker {
	server := natstest.Start(t)
	js := server.JetStream()
	for _, name := range []string{"in", "out"} {
		_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: name, Storage: jetstream.MemoryStorage})
		check(t, err)
	}
	out, err := js.CreateConsumer(t.Context(), "out", jetstream.ConsumerConfig{Durable: "test", AckPolicy: jetstream.AckNonePolicy})
	check(t, err)
	return broker{
		source: fmt.Sprintf("nats: {url: %q, stream: in}", server.URL), sink: fmt.Sprintf("nats: {url: %q, subject: out}", server.URL),
		dropsRepeats: true,
		publish: func(message string) {
			_, err := js.Publish(t.Context(), "in", []byte(message))
			check(t, err)
		},
		next: func() (string, string) {
			m, err := out.Next()
			check(t, err)
			return m.Headers().Get(jetstream.MsgIDHeader), string(m.Data())
		},
	}
}

func startKafka(t *testing.T) broker {
	_, b := startFake(t)
	return b
}

func startFake(t *testing.T) (*kfake.Cluster, broker) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in", "out"))
	check(t, err)
	t.Cleanup(fake.Close)
	address := fake.ListenAddrs()[0]
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumeTopics("out"), kgo.ProducerLinger(0))
	check(t, err)
	t.Cleanup(client.Close)
	return fake, broker{
		source: fmt.Sprintf("kafka: {brokers: [%q], topics: [in]}", address), sink: fmt.Sprintf("kafka: {brokers: [%q], topic: out}", address),
		publish: func(message string) {
			check(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "in", Value: []byte(message)}).FirstErr())
		},
		next: func() (string, string) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			fetches := client.PollRecords(ctx, 1)
			check(t, fetches.Err())
			return string(fetches.Records()[0].Headers[0].Value), string(fetches.Records()[0].Value)
		},
	}
}

// startMQTT gives every partition the same id and group, which they must not share.
func startMQTT(t *testing.T) broker {
	me, err := user.Current()
	check(t, err)
	port := porttest.Free(t)
	config := fmt.Sprintf("user %s\nlistener %d 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n", me.Username, port)
	connecttest.Launch(t, "mosquitto", "-c", connecttest.WriteFile(t, t.TempDir(), "config", config)).AwaitLog(" running")
	address := fmt.Sprint("127.0.0.1:", port)
	conn, err := net.Dial("tcp", address)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	call := func(request packets.Packet) packets.Packet {
		check(t, conn.SetDeadline(time.Now().Add(patience)))
		if request != nil {
			_, err := request.WriteTo(conn)
			check(t, err)
		}
		answer, err := packets.ReadPacket(conn)
		check(t, err)
		return answer.Content
	}
	call(&packets.Connect{ProtocolName: "MQTT", ProtocolVersion: 5, CleanStart: true})
	call(&packets.Subscribe{PacketID: 1, Subscriptions: []packets.SubOptions{{Topic: "out"}}})
	return broker{
		source: fmt.Sprintf(`mqtt: {url: "mqtt://%s", topics: [$share/all/in], client_id: reader}`, address),
		sink:   fmt.Sprintf(`mqtt: {url: "mqtt://%s", topic: out, client_id: writer}`, address),
		publish: func(message string) {
			call(&packets.Publish{PacketID: 1, QoS: 1, Topic: "in", Payload: []byte(message)})
		},
		next: func() (string, string) {
			m := call(nil).(*packets.Publish)
			return m.Properties.User[0].Value, string(m.Payload)
		},
	}
}
