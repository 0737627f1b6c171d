package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/lease"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/service"
)

const (
	clusterClients    = 8
	clusterPartitions = 4
)

// A fleet is some nodes of one cluster, in this process. They talk to each other only through NATS.
type fleet struct {
	b     *testing.B
	nodes []*sender
	stop  func()
}

func startFleet(b *testing.B, t *Trial, urls []string, name string, nodes int) *fleet {
	rules := strings.NewReplacer("params: params.csv, ", "", "trades: {", "trades: {partition_by: sym, ").Replace(t.Rules)
	join := service.ClusterConfig{Settings: cluster.Settings{Name: name, Partitions: clusterPartitions}, Lease: lease.Default}
	join.NATS.URLs = urls
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	f := &fleet{b: b, stop: func() {
		cancel()
		running.Wait()
	}}
	for range nodes {
		c := service.Config{Rules: rules, Workers: runtime.GOMAXPROCS(0), Log: slog.New(slog.DiscardHandler)}
		c.Storage.Path = b.TempDir()
		c.Address, _ = service.ParseAddress("127.0.0.1:0", false)
		node, err := service.OpenNode(ctx, c, join)
		if err != nil {
			b.Fatal(err)
		}
		running.Go(func() {
			if err := node.Run(ctx); err != nil {
				b.Error(err)
			}
		})
		f.nodes = append(f.nodes, newSender(b, node.URL()))
	}
	connecttest.Eventually(b, "an even spread", f.isEven)
	if !f.nodes[0].post("/v1/queries/q/params", []byte(t.Params)) {
		b.FailNow()
	}
	runtime.GC()
	return f
}

func (f *fleet) get(node *sender, path string) []byte {
	response, err := node.client.Get(node.url + path)
	if err != nil {
		f.b.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		f.b.Fatalf("GET %s: %s %s %v", path, response.Status, text, err)
	}
	return text
}

func (f *fleet) isEven() bool {
	var status struct {
		Partitions []struct{ Owner, State string }
	}
	if err := json.Unmarshal(f.get(f.nodes[0], "/v1/cluster"), &status); err != nil {
		f.b.Fatal(err)
	}
	served := map[string]int{}
	for _, p := range status.Partitions {
		if served[p.Owner]++; p.State != cluster.Serving || served[p.Owner] > clusterPartitions/len(f.nodes) {
			return false
		}
	}
	return true
}

var resultsTotal = regexp.MustCompile(`(?m)^eddyq_results_total\{.*\} (.*)$`)

func (f *fleet) results() (total int) {
	for _, node := range f.nodes {
		for _, match := range resultsTotal.FindAllSubmatch(f.get(node, "/metrics"), -1) {
			n, _ := strconv.ParseFloat(string(match[1]), 64)
			total += int(n)
		}
	}
	return total
}

// BenchmarkCluster times rows over HTTP to one node and to two, in turn with the single machine on disk.
func BenchmarkCluster(b *testing.B) {
	t := newAlerts(servedAlerts, *rows)
	batches := batchesOf(t)
	want, _ := t.ByHand()()
	for _, replicas := range []int{1, 3} {
		b.Run(fmt.Sprint("replicas=", replicas), func(b *testing.B) {
			var urls []string
			if replicas == 1 {
				urls = []string{natstest.Start(b).URL}
			} else {
				urls = natstest.URLs(natstest.Cluster(b))
			}
			var took [3]time.Duration // by the number of nodes
			check := func(got int) {
				if got != want {
					b.Errorf("counted %d results, and the index by hand %d", got, want)
				}
			}
			for round := 0; b.Loop(); round++ {
				s := serveFrom(b, t, b.TempDir())
				took[0] += ingestFrom(clusterClients, batches, s.sender)
				check(int(s.Machine().Stats().Results))
				s.stop()
				for nodes := 1; nodes < len(took); nodes++ {
					f := startFleet(b, t, urls, fmt.Sprintf("bench-%d-%d", round, nodes), nodes)
					took[nodes] += ingestFrom(clusterClients, batches, f.nodes...)
					check(f.results())
					f.stop()
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.N*t.Rows)/took[0].Seconds(), "single-rows/s")
			b.ReportMetric(took[0].Seconds()/took[1].Seconds(), "one-node-x-single")
			b.ReportMetric(took[0].Seconds()/took[2].Seconds(), "two-nodes-x-single")
		})
	}
}
