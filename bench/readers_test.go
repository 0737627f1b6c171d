package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// follow returns the results of the template once the service has placed the reader, and the connection to close.
// It has a connection of its own and no goroutine, so a thousand cost little beside the service.
func (s *served) follow(parameters string) (*bufio.Reader, io.Closer) {
	host := strings.TrimPrefix(s.URL(), "http://")
	conn, err := net.Dial("tcp", host)
	if err != nil {
		s.b.Fatal(err)
	}
	_ = conn.SetDeadline(time.Now().Add(5 * time.Minute)) // so that a lost result is a failure, and no hang
	fmt.Fprintf(conn, "GET /v1/queries/q/results?%s HTTP/1.1\r\nHost: %s\r\n\r\n", parameters, host)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // that would wait for its end
	if err != nil || response.StatusCode != http.StatusOK {
		s.b.Fatal(response, err)
	}
	return bufio.NewReader(response.Body), conn
}

// A schedule tells when each of a series of requests is due. Latency counts from then, and not from when it was sent,
// so a pause counts against every request that it holds up.
type schedule struct {
	start time.Time
	every time.Duration
}

func (s schedule) due(request int) time.Time { return s.start.Add(time.Duration(request) * s.every) }

func (s schedule) run(requests int, send func(request int)) {
	for i := range requests {
		time.Sleep(time.Until(s.due(i)))
		send(i)
	}
}

// percentile returns milliseconds, and sorts the waits.
func percentile(waits []time.Duration, p int) float64 {
	slices.Sort(waits)
	return waits[len(waits)*p/100].Seconds() * 1000
}

// rowOf returns the number of the market's row that a result came from.
func rowOf(line []byte) (int, error) {
	_, stamp, _ := bytes.Cut(line, []byte(`"ts":"`))
	stamp, _, _ = bytes.Cut(stamp, []byte(`"`))
	var instant time.Time
	err := instant.UnmarshalText(stamp)
	return int(instant.UnixMilli() - opening), err
}

// BenchmarkServiceLatency times each result from its row's request to a reader, at 100,000 rows a second.
func BenchmarkServiceLatency(b *testing.B) {
	b.Run("instances=steady", func(b *testing.B) { timeLatency(b, false) })
	b.Run("instances=changing", func(b *testing.B) { timeLatency(b, true) })
}

func timeLatency(b *testing.B, churning bool) {
	// Long enough for the kept results to reach their limit, and for a changing index to be filed again whole.
	const perSecond, seconds = 100_000, 20
	t := newAlerts(servedAlerts, perSecond*seconds)
	batches := batchesOf(t)
	results, _ := t.ByHand()()
	var waits []time.Duration
	var took time.Duration
	for b.Loop() {
		s := serve(b, t)
		lines, conn := s.follow("")
		waits = slices.Grow(waits, results)
		stopChurn := func() int { return 0 }
		if churning {
			stopChurn = s.churn(t.Queries.(Alerts))
		}
		plan := schedule{time.Now(), time.Second * batchRows / perSecond}
		var reading sync.WaitGroup
		reading.Go(func() {
			for range results {
				line, _ := lines.ReadSlice('\n')
				row, err := rowOf(line)
				if err != nil {
					b.Errorf("expected a result, but read %q", line)
					return
				}
				waits = append(waits, time.Since(plan.due(row/batchRows)))
			}
		})
		plan.run(len(batches), func(i int) { s.push(batches[i]) })
		reading.Wait()
		took += time.Since(plan.start)
		stopChurn()
		conn.Close()
		s.stop()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N*t.Rows)/took.Seconds(), "rows/s")
	b.ReportMetric(percentile(waits, 50), "p50-ms")
	b.ReportMetric(percentile(waits, 99), "p99-ms")
	b.ReportMetric(slices.Max(waits).Seconds()*1000, "max-ms")
}

// BenchmarkServiceReaders times 100 results a second to each of 1,000 readers, in rounds with and without one more
// that never reads.
func BenchmarkServiceReaders(b *testing.B) {
	const readers, perSecond, perRound = 1000, 100, 50
	t := newAlerts(servedAlerts, 300_000)
	t.Params += "probe,PROBE,0.00\n"
	s := serve(b, t)
	defer s.stop()
	s.ingest(batchesOf(t)) // far more than a socket holds, so the service blocks on one who asks for it all
	followers := make([]*bufio.Reader, readers)
	for i := range followers {
		var conn io.Closer
		followers[i], conn = s.follow("")
		defer conn.Close()
	}

	row := t.Rows
	round := func() []time.Duration {
		waits := make([]time.Duration, readers*perRound)
		plan := schedule{time.Now().Add(50 * time.Millisecond), time.Second / perSecond} // once all are waiting, or blocked
		var reading sync.WaitGroup
		for reader, lines := range followers {
			reading.Go(func() {
				for i := range perRound {
					if line, _ := lines.ReadSlice('\n'); !bytes.Contains(line, []byte(`"id":"probe"`)) {
						b.Errorf("expected a result, but read %q", line)
						return
					}
					waits[reader*perRound+i] = time.Since(plan.due(i))
				}
			})
		}
		plan.run(perRound, func(int) {
			row++
			s.push(fmt.Appendf(nil, `{"ts":%d,"sym":"PROBE","price":1}`, opening+row))
		})
		reading.Wait()
		return waits
	}
	round() // which grows the stacks
	var alone, beside []time.Duration
	for b.Loop() {
		for _, stalls := range []bool{false, true, true, false, true, false, false, true} { // so that a drift favours neither
			if !stalls {
				alone = append(alone, round()...)
				continue
			}
			_, conn := s.follow("after=0")
			beside = append(beside, round()...)
			conn.Close()
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(alone, 50), "p50-ms")
	b.ReportMetric(percentile(alone, 99), "p99-ms")
	b.ReportMetric(percentile(beside, 50)/percentile(alone, 50), "p50-x-base")
	b.ReportMetric(percentile(beside, 99)/percentile(alone, 99), "p99-x-base")
}
