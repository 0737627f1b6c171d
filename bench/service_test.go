package bench

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/service"
)

const (
	servedAlerts = 100_000
	batchRows    = 1000

	changesPerSecond  = 5000
	changesPerRequest = 100
)

// A served is the service on loopback, with a trial's instances posted to its template.
type served struct {
	*service.Service
	*sender
	stop func()
}

// A sender is a client of a service or a node.
type sender struct {
	b      *testing.B
	url    string
	client *http.Client
}

func newSender(b *testing.B, url string) *sender {
	return &sender{b, url, &http.Client{Transport: &http.Transport{WriteBufferSize: 128 << 10, MaxIdleConnsPerHost: 16}}}
}

var inMemory = flag.Bool("memory", false, "run the service as with --storage.memory")

func serve(b *testing.B, t *Trial) *served {
	if *inMemory {
		return serveFrom(b, t, "")
	}
	return serveFrom(b, t, b.TempDir())
}

// serveFrom keeps the service's data in a folder, or in memory if the path is empty.
func serveFrom(b *testing.B, t *Trial, path string) *served {
	c := service.Config{Rules: strings.Replace(t.Rules, "params: params.csv, ", "", 1)}
	c.Storage.Path = path
	s := startService(b, c)
	if !s.post("/v1/queries/q/params", []byte(t.Params)) {
		b.FailNow()
	}
	s.Machine().Tick() // which builds the indexes
	runtime.GC()
	return s
}

func startService(b *testing.B, c service.Config) *served {
	var err error
	if c.Address, err = service.ParseAddress("127.0.0.1:0", false); err != nil {
		b.Fatal(err)
	}
	c.Workers, c.Log = runtime.GOMAXPROCS(0), slog.New(slog.DiscardHandler)
	s := new(served)
	if s.Service, err = service.Open(c); err != nil {
		b.Fatal(err)
	}
	s.sender = newSender(b, s.URL())
	ctx, cancel := context.WithCancel(b.Context())
	stopped := make(chan error)
	go func() { stopped <- s.Run(ctx) }()
	s.stop = func() {
		s.client.CloseIdleConnections()
		if cancel(); <-stopped != nil {
			b.Error("the service failed")
		}
	}
	return s
}

// post reports whether the request succeeded, and otherwise fails the benchmark.
func (s *sender) post(path string, body []byte) bool {
	response, err := s.client.Post(s.url+path, "", bytes.NewReader(body))
	if err != nil {
		s.b.Error(err)
		return false
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		s.b.Errorf("POST %s: %s %s %v", path, response.Status, answer, err)
		return false
	}
	return true
}

func (s *served) push(batch []byte) {
	if !s.post("/v1/streams/trades", batch) {
		s.b.FailNow()
	}
}

func batchesOf(t *Trial) (batches [][]byte) {
	for rest := t.Inputs[0].Text; len(rest) > 0; {
		var batch []byte
		batch, rest = cutLines(rest, batchRows)
		batches = append(batches, batch)
	}
	return batches
}

// ingest sends each batch once the last is answered.
func (s *served) ingest(batches [][]byte) time.Duration {
	start := time.Now()
	for _, batch := range batches {
		s.push(batch)
	}
	return time.Since(start)
}

// churn removes the oldest instances and adds as many like them, until stop is called, which tells how many changed.
func (s *served) churn(alerts Alerts) (stop func() int) {
	ctx, cancel := context.WithCancel(s.b.Context())
	var changing sync.WaitGroup
	changes, start := 0, time.Now()
	changing.Go(func() {
		for ; ctx.Err() == nil; changes += changesPerRequest {
			body := []byte("_op,id,sym,level\n")
			for i := changes / 2; i < (changes+changesPerRequest)/2; i++ {
				a := alerts[i%len(alerts)]
				body = fmt.Appendf(body, "-,u%d,,\n+,u%d,%s,%s\n", i, i+len(alerts), a.Symbol, a.Level)
			}
			if !s.post("/v1/queries/q/params", body) {
				return
			}
			time.Sleep(time.Until(start.Add(time.Duration(changes+changesPerRequest) * time.Second / changesPerSecond)))
		}
	})
	return func() int {
		cancel()
		changing.Wait()
		return changes
	}
}

// BenchmarkServiceIngest times rows over HTTP, first with the instances left alone and then while they change.
func BenchmarkServiceIngest(b *testing.B) {
	t, sample := newAlerts(servedAlerts, *rows), newAlerts(1, decodedRows)
	batches := batchesOf(t)
	want, _ := t.ByHand()()
	pass := func(churning bool) (took time.Duration, changes int) {
		s := serve(b, t)
		defer s.stop()
		if churning {
			stop := s.churn(t.Queries.(Alerts))
			defer func() { changes = stop() }()
		}
		took = s.ingest(batches)
		// Each instance that goes is replaced by its like in the same request, so the count is the same.
		if got := int(s.Machine().Stats().Results); got != want {
			b.Errorf("counted %d results, and the index by hand %d", got, want)
		}
		return took, 0
	}
	var steady, churned, decoding time.Duration
	var changes int
	for b.Loop() {
		took, _ := pass(false)
		steady += took
		runtime.GC()
		decoding += timeDecode(b, sample)
		took, changed := pass(true)
		churned, changes = churned+took, changes+changed
	}
	total := float64(b.N * t.Rows)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total/steady.Seconds(), "rows/s")
	b.ReportMetric(total/steady.Seconds()/(float64(b.N*sample.Rows)/decoding.Seconds()), "x-decode")
	b.ReportMetric(total/churned.Seconds(), "churned-rows/s")
	b.ReportMetric(float64(changes)/churned.Seconds(), "changes/s")
	b.ReportMetric(100*(1-steady.Seconds()/churned.Seconds()), "churn-cost-%")
}
