package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/service"
)

// A broker holds a trial's rows, one in each message.
type broker struct {
	source  string // a stream's source that reads them, as YAML on one line
	discard func() // connects, reads them all with the broker's own client, and does nothing with them
}

// compareSource reports a source's rate over the lesser of two: a bare consumer's, and that of durable ingestion over HTTP.
// Fill starts a broker that holds the messages.
func compareSource(b *testing.B, fill func(messages [][]byte) broker) {
	from := fill(slices.Collect(bytes.Lines(newAlerts(1, *rows).Inputs[0].Text))) // the rows do not depend on the instances
	for _, instances := range []int{1000, servedAlerts} {
		b.Run(fmt.Sprintf("instances=%d", instances), func(b *testing.B) {
			t := newAlerts(instances, *rows)
			batches := batchesOf(t)
			want, _ := t.ByHand()()
			check := func(s *served) {
				if got := int(s.Machine().Stats().Results); got != want {
					b.Errorf("counted %d results, and the index by hand %d", got, want)
				}
				s.stop()
			}
			var bare, posted, sourced time.Duration
			for b.Loop() {
				runtime.GC()
				start := time.Now()
				from.discard()
				bare += time.Since(start)

				s := serveFrom(b, t, b.TempDir())
				posted += s.ingest(batches)
				check(s)

				s, took := readSource(b, t, from.source)
				sourced += took
				check(s)
			}
			total := float64(b.N * t.Rows)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(total/sourced.Seconds(), "rows/s")
			b.ReportMetric(total/bare.Seconds(), "bare-rows/s")
			b.ReportMetric(total/posted.Seconds(), "http-rows/s")
			b.ReportMetric(max(bare, posted).Seconds()/sourced.Seconds(), "x-lesser")
		})
	}
}

// readSource starts a durable service, and times it from the reload that gives its stream a source until every row is logged.
func readSource(b *testing.B, t *Trial, source string) (*served, time.Duration) {
	dir := b.TempDir()
	c := service.Config{RulesPath: filepath.Join(dir, "rules.yaml")}
	c.Storage.Path = filepath.Join(dir, "data")
	write := func(rules string) {
		if err := os.WriteFile(c.RulesPath, []byte(rules), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	rules := strings.Replace(t.Rules, "params: params.csv, ", "", 1)
	write(rules)
	s := startService(b, c)
	if !s.post("/v1/queries/q/params", []byte(t.Params)) {
		b.FailNow()
	}
	s.Machine().Tick() // which builds the indexes
	runtime.GC()

	write(strings.Replace(rules, "trades: {", "trades: {source: "+source+", ", 1))
	if _, err := s.Reload(); err != nil {
		b.Fatal(err)
	}
	start := time.Now()
	for range time.Tick(time.Millisecond) {
		status := s.Hub().Sources()[0]
		if status.LastError != "" || time.Since(start) > 5*time.Minute {
			b.Fatalf("the source has read %d messages: %s", status.Messages, status.LastError)
		}
		if int(status.Messages) >= t.Rows {
			break
		}
	}
	return s, time.Since(start)
}
