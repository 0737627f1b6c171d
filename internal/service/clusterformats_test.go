package service_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/store"
)

const (
	samplePartitions = 3
	samplePayload    = "max_payload: 4096" // so that a small sample has groups in several messages, and a large order
)

// TestEveryFormatOfAClusterOpens starts a node on what a killed cluster left in JetStream, for each pair of
// cluster.Format and store.Version that there has been. Each sample has:
//
//	rules.yaml      its rules
//	before.txt      the script that made it
//	orders.txt      a script whose orders had reached the control stream, but no partition
//	streams.ndjson  a [dump]
//	after.txt       a script to go on with
//	answers.txt     what that gave in a cluster that ran all three, and never stopped
//
// Never make a sample again. If this test fails, users' clusters no longer open: see "Changing a format" in docs/storage.md.
func TestEveryFormatOfAClusterOpens(t *testing.T) {
	testdata, err := filepath.Abs("testdata")
	check(t, err)
	present := filepath.Join(testdata, fmt.Sprintf("cluster-%d-%d", cluster.Format, store.Version))
	if _, err := os.Stat(filepath.Join(present, "streams.ndjson")); err != nil && *makeSample {
		makeClusterSample(t, present)
	} else if err != nil {
		t.Fatalf("%v: see \"Changing a format\" in docs/storage.md", err)
	}
	all, _ := filepath.Glob(filepath.Join(testdata, "cluster-*")) // the pattern is sound
	for _, dir := range all {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			s := newClusterSample(t, dir)
			stored := readDump(t, filepath.Join(dir, "streams.ndjson"))
			stored.load(t, s.broker.JetStream())
			s.setClock("2026-03-04 10:01:30")
			s.start(0)
			s.awaitOrders(stored.stream("eddyq_control").Last)
			if expired := s.node.Metric(`eddyq_cluster_hand_overs_total{reason="expired"}`); expired != samplePartitions {
				t.Errorf("%v partitions were taken from the dead node", expired)
			}
			wantAnswers(t, dir, s.play("after.txt"))
		})
	}
}

func makeClusterSample(t *testing.T, dir string) {
	t.Run("unbroken", func(t *testing.T) {
		s := newClusterSample(t, dir, samplePayload)
		s.isUnbroken = true
		s.start(samplePartitions)
		s.play("before.txt")
		s.play("orders.txt")
		check(t, os.WriteFile(filepath.Join(dir, "answers.txt"), []byte(s.play("after.txt")), 0o644))
	})
	t.Run("killed", func(t *testing.T) {
		s := newClusterSample(t, dir, samplePayload)
		s.start(samplePartitions)
		s.play("before.txt")
		js := s.broker.JetStream()
		connecttest.Eventually(t, "a purge", func() bool { return len(takeDump(t, js).stream("eddyq_control").messages) == 0 })
		stored := takeDump(t, js)
		// The node goes on, and will purge these orders too. So they are overheard on their way.
		sent := make(chan *nats.Msg, 1000)
		for _, subject := range []string{"_EDDYQ.eddyq.control.*", "$O.eddyq_objects.>"} {
			_, err := js.Conn().ChanSubscribe(subject, sent)
			check(t, err)
		}
		check(t, js.Conn().Flush())
		s.play("orders.txt")
		check(t, js.Conn().Flush())
		for range len(sent) {
			m, into := <-sent, stored.stream("eddyq_control")
			if strings.HasPrefix(m.Subject, "$O.") {
				into = stored.stream("OBJ_eddyq_objects")
			}
			if bytes.Contains(m.Data, []byte(`"deleted":true`)) {
				t.Fatal("a purge came between the orders: run this again")
			}
			into.add(into.Last+1, m.Subject, m.Header, m.Data)
		}
		text := stored.text(t)
		for i, id := range s.ids { // which begin with the name of the host
			text = strings.ReplaceAll(text, id, fmt.Sprint("node-", i+1))
		}
		check(t, os.WriteFile(filepath.Join(dir, "streams.ndjson"), []byte(text), 0o644))
	})
}

// A clusterSample is a cluster of one node, whose machines' clock stands still until a script moves it.
type clusterSample struct {
	*testing.T
	dir        string
	broker     *natstest.Server
	node       *node
	ids        []string // of all the nodes that it has had
	now        atomic.Int64
	isUnbroken bool
}

// newClusterSample also moves the test to a new folder, which lacks the file with the sink's URL, so the sink's queue only grows.
func newClusterSample(t *testing.T, dir string, brokerConfig ...string) *clusterSample {
	s := &clusterSample{T: t, dir: dir, broker: natstest.Start(t, brokerConfig...)}
	t.Chdir(t.TempDir())
	s.setClock("2026-03-04 10:00:00")
	return s
}

func (s *clusterSample) setClock(to string) {
	now, err := time.Parse(time.DateTime, to)
	check(s.T, err)
	s.now.Store(now.UnixNano())
}

// start brings the rules only to a new cluster. Any later node must find them stored.
func (s *clusterSample) start(partitions int) {
	c := config(s.T, "", anyPort)
	if partitions > 0 {
		c.Rules = s.read("rules.yaml")
	}
	c.Tuning.Now = func() time.Time { return time.Unix(0, s.now.Load()) }
	s.node = startNode(s.T, c, joining(s.broker, partitions))
	s.node.owners()
	s.ids = append(s.ids, s.node.id)
}

func (s *clusterSample) read(name string) string {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	check(s.T, err)
	return string(text)
}

// awaitOrders returns once every partition has applied an order, which only a purge of the control stream shows for sure.
func (s *clusterSample) awaitOrders(last uint64) {
	stream, err := s.broker.JetStream().Stream(s.Context(), "eddyq_control")
	check(s.T, err)
	connecttest.Eventually(s.T, "the stored orders", func() bool {
		info, err := stream.Info(s.Context())
		return err == nil && info.State.FirstSeq > last
	})
}

// play is [sample.play] for a cluster. It also returns the answer to each request that has an idempotency key.
func (s *clusterSample) play(script string) string {
	var answers strings.Builder
	for paragraph := range strings.SplitSeq(strings.TrimSpace(s.read(script)), "\n\n") {
		command, body, _ := strings.Cut(paragraph, "\n")
		switch words := strings.Fields(command); words[0] {
		case "at":
			s.setClock(strings.TrimPrefix(command, "at "))
		case "checkpoint": // as each partition takes one when it is handed over
			if !s.isUnbroken {
				s.node.stop()
				s.start(0)
			}
		case "results":
			for name := range strings.FieldsSeq(body) {
				answers.WriteString(s.node.Get("/v1/" + name + "/results?after=0&follow=false"))
			}
		case "deliver":
			answers.WriteString("deliver\n" + s.deliver(words[1]))
		default:
			var headers []string
			if len(words) > 2 {
				headers = []string{"Idempotency-Key: " + words[2]}
			}
			switch got := s.node.send(words[0]+" "+words[1], body, headers...); {
			case got.status != http.StatusOK:
				s.Fatalf("%s: %s", command, got.text)
			case headers != nil:
				fmt.Fprintf(&answers, "%s, replayed: %s\n%s", command, got.replayed, got.text)
			case words[0] == http.MethodGet:
				fmt.Fprintf(&answers, "%s\n%s", command, got.text)
			}
		}
	}
	return answers.String()
}

// deliver gives a sink somewhere to post, and returns its lines. They are sorted, as partitions deliver in no order.
func (s *clusterSample) deliver(sink string) string {
	batches := make(chan []byte, 1000)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		batch, _ := io.ReadAll(r.Body) // what is missing shows in the answers
		batches <- batch
	}))
	defer hook.Close()
	check(s.T, os.Rename(connecttest.WriteFile(s.T, ".", "hook.tmp", hook.URL), "hook"))
	connecttest.Eventually(s.T, "an empty queue", func() bool { return s.node.Sink(sink).Backlog == 0 })
	var lines []string
	for range len(batches) {
		lines = slices.AppendSeq(lines, strings.Lines(string(<-batches)))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
