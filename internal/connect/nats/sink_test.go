package nats_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/nats"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/queries/connectors"
)

func (s *stream) sink(subject string) *nats.Sink {
	sink := nats.NewSink(&connectors.NATSSink{NATS: s.at, Subject: connectors.Pattern(subject)}, connect.Seat{})
	s.t.Cleanup(sink.Close)
	return sink
}

func result(n int, query string, value any) connect.Result {
	text, _ := json.Marshal(value)
	return connect.Result{Line: fmt.Appendf(nil, `{"query":%q,"seq":%d,"row":{"v":%s}}`+"\n", query, n, text), At: time.Unix(1, 0), Number: uint64(n)}
}

// resultsOf returns one query's results.
func resultsOf(values ...any) (all []connect.Result) {
	for n, v := range values {
		all = append(all, result(n, "q", v))
	}
	return all
}

// interleaved returns the results of three queries, in short runs.
func interleaved(count int) (all []connect.Result) {
	for n := range count {
		all = append(all, result(n, fmt.Sprint("q", n/4%3), n))
	}
	return all
}

// send sends until all is taken, and allows no error.
func send(t *testing.T, sink *nats.Sink, results []connect.Result) {
	t.Helper()
	for len(results) > 0 {
		taken, err := sink.Send(t.Context(), results)
		check(t, err)
		results = results[taken:]
	}
}

func wantStop(t *testing.T, sink *nats.Sink, results []connect.Result, at int, refused bool, text string) {
	t.Helper()
	taken, err := 0, error(nil)
	for err == nil && taken < len(results) {
		var more int
		more, err = sink.Send(t.Context(), results[taken:])
		taken += more
	}
	wantError(t, err, text)
	if _, ok := errors.AsType[*connect.Refusal](err); taken != at || ok != refused {
		t.Fatalf("took %d, refusal %v; want %d, %v", taken, ok, at, refused)
	}
}

func (s *stream) bodies() (all []string) {
	for _, m := range s.stored() {
		all = append(all, string(m.Data))
	}
	return all
}

// wantInOrder checks that each result came once, and in its query's order.
func wantInOrder(t *testing.T, got []string, results []connect.Result) {
	t.Helper()
	var want []string
	for _, r := range results {
		want = append(want, strings.TrimSpace(string(r.Line)))
	}
	byQuery := func(a, b string) int { return strings.Compare(strings.Split(a, ",")[0], strings.Split(b, ",")[0]) }
	slices.SortStableFunc(got, byQuery)
	slices.SortStableFunc(want, byQuery)
	wantList(t, got, want...)
}

func TestSink(t *testing.T) {
	play(t, []scene{
		{"results sent again are stored once", config{}, func(t *testing.T, s *stream) {
			results := interleaved(600)
			send(t, s.sink(s.name+".x"), results[:300])
			send(t, s.sink(s.name+".x"), results[100:])
			wantInOrder(t, s.bodies(), results)
			if id := s.stored()[0].Header.Get(jetstream.MsgIDHeader); id != results[0].ID(connect.Seat{}) {
				t.Errorf("the first message has the ID %q", id)
			}
		}},
		{"a value is one token", config{}, func(t *testing.T, s *stream) {
			send(t, s.sink(s.name+".{v}.end"), resultsOf("AB-1_x", "a.b", "*", ">", "", nil, "%", "a b\r\nPUB x", "é", "$JS", 1.5))
			var got []string
			for _, m := range s.stored() {
				got = append(got, strings.TrimSuffix(strings.TrimPrefix(m.Subject, s.name+"."), ".end"))
			}
			wantList(t, got, "AB-1_x", "a%2Eb", "%2A", "%3E", "%", "%", "%25", "a%20b%0D%0APUB%20x", "%C3%A9", "%24JS", "1%2E5")
		}},
		{"too long a subject", config{}, func(t *testing.T, s *stream) {
			wantStop(t, s.sink(s.name+".{v}"), resultsOf(strings.Repeat("x", 3060), strings.Repeat(".", 2000), "z"), 1, true, "its subject has")
		}},
		{"too large for the server", config{}, func(t *testing.T, s *stream) {
			wantStop(t, s.sink(s.name+".x"), resultsOf(1, strings.Repeat("x", 1<<20), 3), 1, true, "max_payload of 1048576")
		}},
		{"too large for the stream", config{MaxMsgSize: 200}, func(t *testing.T, s *stream) {
			// The second fits only without the header of a chain.
			results := resultsOf(1, strings.Repeat("x", 110), strings.Repeat("x", 200), 4)
			wantStop(t, s.sink(s.name+".x"), results, 2, true, "max_msg_size")
			wantInOrder(t, s.bodies(), results[:2])
		}},
		{"a subject with no stream holds back what follows", config{}, func(t *testing.T, s *stream) {
			sink, results := s.sink("{v}.x"), resultsOf(s.name, "later", s.name, s.name)
			wantStop(t, sink, results, 1, false, "no JetStream stream takes the subject later.x")
			wantInOrder(t, s.bodies(), results[:1])
			later := &stream{t: t, js: s.js, name: "later"}
			later.create(config{})
			send(t, sink, results[1:])
			wantInOrder(t, later.bodies(), results[1:2])
			wantInOrder(t, s.bodies(), slices.Delete(results, 1, 2))
		}},
		{"another publisher", config{}, func(t *testing.T, s *stream) {
			sink, results := s.sink(s.name+".x"), interleaved(100)
			send(t, sink, results[:10])
			s.publish("other")
			send(t, sink, results[5:])
			wantInOrder(t, slices.Delete(s.bodies(), 10, 11), results)
		}},
	})
}

// A full stream rejects a large message, and would store a small one after it.
func TestFullStreamKeepsOrder(t *testing.T) {
	t.Parallel()
	for name, lines := range map[string]string{"chained": "", "by query": `leafnodes {listen: "127.0.0.1:-1"}, cluster {name: one}`} {
		t.Run(name, func(t *testing.T) {
			s := newStream(t, natstest.Start(t, lines), "s", config{MaxBytes: 2000, Discard: jetstream.DiscardNew})
			results := []connect.Result{
				result(0, "a", 0), result(1, "a", 1), result(2, "b", strings.Repeat("x", 2000)), result(3, "b", 3), result(4, "c", 4), result(5, "a", 5),
			}
			sink := s.sink("s.x")
			wantStop(t, sink, results, 2, false, "maximum bytes exceeded")
			s.create(config{})
			send(t, sink, results[2:])
			wantInOrder(t, s.bodies(), results)
			if chained := s.stored()[1].Header.Get(jetstream.ExpectedLastMsgIDHeader) != ""; chained != (lines == "") {
				t.Errorf("chained is %v", chained)
			}
		})
	}
}
