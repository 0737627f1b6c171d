package kafka_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/porttest"
)

// With this as its argument, and then a port and a folder, the test binary is a broker that can be killed.
const asBroker = "be-a-broker"

func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != asBroker {
		connecttest.Main(m)
		return
	}
	port, _ := strconv.Atoi(os.Args[2])
	if _, err := kfake.NewCluster(kfake.Ports(port), kfake.DataDir(os.Args[3]), kfake.SyncWrites(), kfake.SeedTopics(3, "in", "out")); err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin) // until the test ends, however it does
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func launchBroker(t *testing.T, port int, dir string) *connecttest.Process {
	self, err := os.Executable()
	check(t, err)
	command := exec.Command(self, asBroker, strconv.Itoa(port), dir)
	_, err = command.StdinPipe()
	check(t, err)
	p := connecttest.LaunchCommand(t, command)
	p.AwaitLog("ready")
	return p
}

func startCluster(t *testing.T, options ...kfake.Opt) (cluster *kfake.Cluster, address string) {
	cluster, err := kfake.NewCluster(options...)
	check(t, err)
	t.Cleanup(cluster.Close)
	return cluster, cluster.ListenAddrs()[0]
}

func newClient(t *testing.T, address string, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MetadataMinAge(50*time.Millisecond), kgo.FetchMaxWait(100*time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }))...)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

func produce(t *testing.T, client *kgo.Client, topic string, values ...string) {
	t.Helper()
	for _, v := range values {
		check(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Key: []byte("k"), Value: []byte(v), Timestamp: time.Unix(60, 0)}).FirstErr())
	}
}

// consume reads a topic until enough reports true.
func consume(t *testing.T, address, topic string, enough func(*kgo.Record) bool) {
	t.Helper()
	client, done := newClient(t, address, kgo.ConsumeTopics(topic)), false
	connecttest.Eventually(t, "the records of "+topic, func() bool {
		client.PollFetches(nil).EachRecord(func(r *kgo.Record) { done = enough(r) || done }) //nolint:staticcheck // with nil it does not wait
		return done
	})
}

func TestKillsInMidFlow(t *testing.T) {
	const kills = 2
	for _, victim := range []string{"eddyq", "the broker"} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			port, dir := porttest.Free(t), t.TempDir()
			address := fmt.Sprint("127.0.0.1:", port)
			s := connecttest.Start(t, fmt.Sprintf(`
streams: {s: {columns: {n: int, _partition: int, _offset: int}, source: {kafka: {brokers: [%[1]q], topics: [in]}}}}
queries: [{name: q, sql: "SELECT n, _partition AS p, _offset AS at FROM s", to: [out]}]
sinks: {out: {kafka: {brokers: [%[1]q], topic: out}}}`, address))
			connecttest.Eventually(t, "a failure", func() bool { return s.Source("s").State == "retrying" })
			broker, producer := launchBroker(t, port, dir), newClient(t, address)

			var sent int
			var produced kgo.FirstErrPromise
			flowUntil := func(what string, holds func() bool) {
				t.Helper()
				connecttest.Eventually(t, what, func() bool {
					for range 100 {
						record := &kgo.Record{Topic: "in", Partition: int32(sent % 3), Value: fmt.Appendf(nil, `{"n":%d}`, sent)}
						producer.Produce(t.Context(), record, produced.Promise())
						sent++
					}
					return holds()
				})
			}
			for range kills {
				before := s.Sink("out").Delivered
				flowUntil("deliveries", func() bool { return s.Sink("out").Delivered > before+500 })
				if victim == "eddyq" {
					s.Restart()
					continue
				}
				broker.Kill()
				connecttest.Eventually(t, "a failure", func() bool { return s.Source("s").State == "retrying" })
				broker = launchBroker(t, port, dir)
			}
			check(t, produced.Err())

			// Results are told apart by their IDs, so a message that counted twice would show as an offset out of turn.
			// A kfake that is killed forgets its producers, so then both the test's and the sink's may repeat a batch.
			ids, numbers, next, repeats := map[string]bool{}, map[int]bool{}, [3]int{}, 0
			consume(t, address, "out", func(r *kgo.Record) bool {
				var result struct{ Row struct{ N, P, At int } }
				check(t, json.Unmarshal(r.Value, &result))
				switch id, row := string(r.Headers[0].Value), result.Row; {
				case ids[id]:
					repeats++
				case row.At != next[row.P]:
					t.Fatalf("got %+v, want offset %d", row, next[row.P])
				default:
					ids[id], numbers[row.N], next[row.P] = true, true, row.At+1
				}
				return len(numbers) == sent
			})
			if repeats > kills*1000 || s.Source("s").Gaps > 0 {
				t.Errorf("%d results were repeated, and the source is %+v", repeats, s.Source("s"))
			}
		})
	}
}

func TestSkewedBacklogsMakeNoRowLate(t *testing.T) {
	t.Parallel()
	const rows = 120_000
	_, address := startCluster(t, kfake.NumBrokers(2), kfake.SeedTopics(5, "in"))
	producer := newClient(t, address)
	var produced kgo.FirstErrPromise
	for n := range rows {
		// Partition 0 takes many fetches. One fetch of 1 spans all the time, 2 has only the end, 3 only the start, and 4 nothing.
		var partition int32
		switch {
		case n%1000 == 0:
			partition = 1
		case n > rows*3/4:
			partition = 2
		case n < 500:
			partition = 3
		}
		value := fmt.Appendf(nil, `{"ts":%d,"n":%d,"padding":"%040d"}`, 1_700_000_000_000+n, n, 0)
		producer.Produce(t.Context(), &kgo.Record{Topic: "in", Partition: partition, Value: value}, produced.Promise())
	}
	check(t, produced.Err())
	s := connecttest.Start(t, fmt.Sprintf(`
streams: {s: {columns: {ts: timestamp, n: int}, time: ts, source: {kafka: {brokers: [%q], topics: [in]}}}}
queries: [{name: q, sql: SELECT n FROM s WHERE n %% 499 = 0}]`, address))
	connecttest.Eventually(t, "every message", func() bool { return s.Source("s").Messages == rows })
	if late := s.Rejected("s"); len(late) > 0 {
		t.Fatalf("rejected %+v", late[0])
	}
	var want []string
	for n := 0; n < rows; n += 499 {
		want = append(want, fmt.Sprintf(`{"n":%d}`, n))
	}
	connecttest.Eventually(t, "the results, in order", func() bool { return slices.Equal(s.Results("q"), want) })
	if status := s.Source("s"); status.Lag != 0 || status.Partitions != 5 || status.Failures > 0 {
		t.Errorf("the source is %+v", status)
	}
}

func TestBadMessagesGapsAndRefusalsAreTold(t *testing.T) {
	t.Parallel()
	cluster, address := startCluster(t, kfake.SeedTopics(1, "in", "k"))
	rules := fmt.Sprintf(`
streams:
  s:
    columns: {dest: string, _key: string, _topic: string, _partition: int, _offset: int, _timestamp: timestamp}
    source: {kafka: {brokers: [%[1]q], topics: [in, typo]}, on_gap: stop}
queries: [{name: q, sql: "SELECT dest, _key, _topic, _partition, _offset, _timestamp FROM s", to: [out]}]
sinks: {out: {kafka: {brokers: [%[1]q], topic: "{dest}"}}}`, address)
	producer := newClient(t, address)
	produce(t, producer, "in", `{"dest":`, ``, `{"dest":null}`, `{"dest":"k"}`)
	s := connecttest.Start(t, rules)
	connecttest.Eventually(t, "a delivery", func() bool { return s.Sink("out").Delivered == 1 })
	want := `{"dest":"k","_key":"k","_topic":"in","_partition":0,"_offset":3,"_timestamp":"1970-01-01T00:01:00Z"}`
	if got := s.Results("q"); got[len(got)-1] != want || len(s.Rejected("s")) != 1 || s.Sink("out").Refused != 1 {
		t.Errorf("got %v, rejected %v and refused %v", got, s.Rejected("s"), s.Refused("out"))
	}
	if got := s.Source("s"); got.State != "running" || !strings.Contains(got.LastError, "no topic typo") {
		t.Errorf("the source is %+v", got)
	}

	s.Stop()
	produce(t, producer, "in", `{"dest":"lost"}`, `{"dest":"k"}`)
	check(t, cluster.DeleteRecords("in", 0, 5))
	s.Restart()
	connecttest.Eventually(t, "the gap", func() bool {
		got := s.Source("s")
		return got.State == "stopped" && strings.Contains(got.LastError, "offsets 4 to 4 of partition 0 of the topic in")
	})
	s.Reload(strings.Replace(rules, "on_gap: stop", "on_gap: skip", 1))
	consume(t, address, "k", func(r *kgo.Record) bool { return strings.Contains(string(r.Value), `"_offset":5`) })
}

func TestTheExample(t *testing.T) {
	t.Parallel()
	read := func(name string) string {
		text, err := os.ReadFile("../../../examples/connect-kafka/" + name)
		check(t, err)
		return strings.TrimSpace(string(text))
	}
	_, address := startCluster(t, kfake.SeedTopics(1, "payments", "alerts.large"))
	connecttest.Start(t, strings.ReplaceAll(read("rules.yaml"), "localhost:9092", address))
	produce(t, newClient(t, address), "payments", strings.Split(read("payments.ndjson"), "\n")...)
	var got []string
	consume(t, address, "alerts.large", func(r *kgo.Record) bool {
		var result struct{ Row json.RawMessage }
		check(t, json.Unmarshal(r.Value, &result))
		got = append(got, fmt.Sprintf("%s %s", r.Key, result.Row))
		return len(got) == 2
	})
	if want := []string{`c-23 {"card":"c-23","amount":1800,"position":1}`, `c-40 {"card":"c-40","amount":2500,"position":3}`}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
