package hub_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
)

func sending(query, sink string) string {
	return fmt.Sprintf(`
streams:
  s: {columns: {k: string, n: int}, partition_by: [k]}
queries:
  - {name: q, to: out, %s}
sinks:
  out: {%s}
`, query, sink)
}

const everyRow = "sql: SELECT k FROM s"

func (p *part) expectLine(line string, seq int) {
	p.t.Helper()
	if want := fmt.Sprintf(`{"query":"q","seq":%d,"partition":%d,"ts":`, seq, p.index); !strings.HasPrefix(line, want) || !json.Valid([]byte(line)) {
		p.t.Fatalf("got %s, want %s…", line, want)
	}
}

func TestResultsKeepTheirIdentity(t *testing.T) {
	eachBroker(t, func(t *testing.T, b broker) {
		all := newParts(t, sending(everyRow, b.sink))
		for _, p := range all {
			p.push(p.own(0), 0)
			id, line := b.next()
			if p.expectLine(line, 1); !strings.HasSuffix(id, fmt.Sprint("-1-", p.index)) {
				t.Errorf("partition %d gave its first result the id %s", p.index, id)
			}
			p.awaitDelivered(1)
		}

		p := all[1]
		p.unsure.Store(true)
		p.push(p.own(0), 0)
		p.awaitRefusals()
		all[0].push(all[0].own(0), 0)
		_, line := b.next()
		all[0].expectLine(line, 2) // and not that of the unsure one

		unsettled := p.disk.Reboot()
		p.unsure.Store(false)
		id, line := b.next()
		p.expectLine(line, 2)
		p.awaitDelivered(2)
		if s := p.hub.Sinks()[0]; s.Failures > 0 {
			t.Errorf("%+v", s)
		}
		if p.handOver(unsettled, func() {}); !b.dropsRepeats {
			againID, again := b.next()
			expect(t, "the next owner's resend", []string{againID, again}, id, line)
		}
		p.push(p.own(0), 0)
		_, line = b.next()
		p.expectLine(line, 3)
	})
}

func TestKafkaRetriesWaitForTheLease(t *testing.T) {
	t.Parallel()
	fake, b := startFake(t)
	p := newParts(t, sending(everyRow, b.sink))[1]
	var whileUnsure atomic.Int64
	var failed atomic.Bool
	fake.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if fake.KeepControl(); p.unsure.Load() {
			whileUnsure.Add(1)
		}
		if failed.Swap(true) {
			return nil, nil, false
		}
		p.unsure.Store(true)
		topic, response := request.(*kmsg.ProduceRequest).Topics[0], request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{
			Topic: topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.NotEnoughReplicas.Code}},
		}}
		return response, nil, true
	})
	p.push(p.own(0), 0)
	p.awaitRefusals()
	if p.unsure.Store(false); whileUnsure.Load() > 0 {
		t.Error("the client retried while the partition was not held")
	}
	p.push(p.own(0), 0)
	for seq := 1; seq <= 2; seq++ {
		_, line := b.next()
		p.expectLine(line, seq)
	}
}

// A receiver is a web server that the test answers for.
type receiver struct {
	t       *testing.T
	url     string
	bodies  chan string
	answers chan int
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t, bodies: make(chan string, 1000), answers: make(chan int, 1)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.bodies <- string(body)
		select {
		case status := <-r.answers:
			w.WriteHeader(max(status, http.StatusOK))
		case <-request.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) next() (body string) {
	r.t.Helper()
	select {
	case body = <-r.bodies:
	case <-time.After(patience):
		r.t.Fatal("no request came")
	}
	return body
}

func (r *receiver) expectNothing() {
	if r.t.Helper(); len(r.bodies) > 0 {
		r.t.Fatalf("got %s", <-r.bodies)
	}
}

func TestWebhookStopsBetweenRequests(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	p := newParts(t, sending(everyRow, fmt.Sprintf(`webhook: {url: %q, headers: {X-Key: "{k}"}}`, r.url)))[2]
	p.unsure.Store(true)
	p.push(p.own(0), 0)
	p.push(p.own(1), 0) // in the same batch, and another request
	for _, step := range []struct{ seq, status int }{{1, http.StatusServiceUnavailable}, {1, http.StatusOK}, {2, http.StatusOK}} {
		p.awaitRefusals()
		r.expectNothing()
		p.unsure.Store(false)
		p.expectLine(r.next(), step.seq)
		p.unsure.Store(true)
		r.answers <- step.status
	}
	p.awaitDelivered(2)
}

func TestCleanHandOverSendsNothingTwice(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	p := newParts(t, sending(everyRow, fmt.Sprintf("webhook: {url: %q}", r.url)))[2]
	p.push(p.own(0), 0)
	p.expectLine(r.next(), 1)
	asked := p.asked.Load()
	go func() { // a stop asks about the lease, and nothing else does while a request is in flight
		connecttest.Eventually(t, "the stop", func() bool { return p.asked.Load() > asked })
		close(r.answers)
	}()
	p.handOver(p.disk, func() {})
	p.push(p.own(0), 0)
	p.expectLine(r.next(), 2)
}

func TestHandOverResolvesNoAlert(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	close(r.answers)
	rules := sending(`sql: "SELECT k FROM s [PARTITION BY k ROWS 1] WHERE n > 0", alert: {}`, fmt.Sprintf("alertmanager: {url: %q, resend: 10s}", r.url))
	all := newParts(t, rules)
	// read looks for an alert in the next request. Every other must fire, and for long enough to outlast a hand-over.
	read := func(key string, fires bool) (found bool) {
		t.Helper()
		var alerts []struct {
			Labels map[string]string
			EndsAt time.Time
		}
		check(t, json.Unmarshal([]byte(r.next()), &alerts))
		for _, a := range alerts {
			isFiring := time.Until(a.EndsAt) > 4*10*time.Second
			if a.Labels["k"] == key && isFiring == fires {
				found = true
			} else if !isFiring {
				t.Fatalf("%v ends at %v", a.Labels, a.EndsAt)
			}
		}
		return found
	}
	await := func(key string, fires bool) {
		for t.Helper(); !read(key, fires); {
		}
	}
	for _, p := range all {
		p.push(p.own(0), 1)
		await(p.own(0), true)
		p.awaitDelivered(1)
	}
	all[0].hub.Close()
	all[2].hub.Close()
	p := all[1]
	p.handOver(p.disk, func() {
		for p.unsure.Store(true); len(r.bodies) > 0; {
			read("", true)
		}
	})
	p.awaitRefusals()
	r.expectNothing()
	p.unsure.Store(false)
	await(p.own(0), true)
	p.push(p.own(0), 0)
	await(p.own(0), false)
}

func TestLostLogStopsAllQuietly(t *testing.T) {
	t.Parallel()
	b, r := startKafka(t), newReceiver(t)
	all := newParts(t, fmt.Sprintf(`
streams: {s: {columns: {k: string, n: int}, partition_by: [k], source: {%s}}}
queries: [{name: q, sql: SELECT k FROM s, to: out}]
sinks: {out: {webhook: {url: %q}}}`, b.source, r.url))
	all.awaitStart(b)
	p := all[1]
	p.push(p.own(0), 0)
	p.expectLine(r.next(), 1)
	p.push(p.own(0), 0)
	p.disk.FailSyncs(machine.ErrLogLost)
	b.publish(rowsOf(p.own(0)))
	connecttest.Eventually(t, "the source to meet the loss", func() bool { return p.LogFault() != nil })
	close(r.answers)
	connecttest.Eventually(t, "the sink to meet it", func() bool { return p.hub.Sinks()[0].State == connect.Running })
	p.hub.Close()
	r.expectNothing()
	if p.disk.FailSyncs(nil); p.log.Len() > 0 {
		t.Error(p.log.String())
	}
}

func TestAlertOnABroadcastIsSentByOnePartition(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	close(r.answers)
	rules := sending(`sql: "SELECT k FROM s [ROWS 1]", alert: {by: [k]}`, fmt.Sprintf("alertmanager: {url: %q, resend: 1h}", r.url))
	all := newParts(t, strings.Replace(rules, "partition_by: [k]", "broadcast: true", 1))
	for _, p := range slices.Backward(all) {
		p.push("a", 1)
		if p.index == partition.Home {
			p.awaitDelivered(1)
		}
		p.handOver(p.disk, func() {})
		connecttest.Eventually(t, "the resend", func() bool { return p.hub.Sinks()[0].State == connect.Running })
		var sent string
		for len(r.bodies) > 0 {
			sent += r.next()
		}
		if strings.Contains(sent, "alertname") != (p.index == partition.Home) {
			t.Errorf("after partition %d: %s", p.index, sent)
		}
	}
}
