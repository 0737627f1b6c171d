package alertmanager_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/alertmanager"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/connectors"
)

type alert struct {
	Labels, Annotations map[string]string
	StartsAt, EndsAt    time.Time
}

// A recorder stands in for a replica, where a test needs to see each request.
type recorder struct {
	url  string
	down atomic.Bool
	mu   sync.Mutex
	got  []alert
}

func newRecorder(t *testing.T) *recorder {
	r := new(recorder)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var alerts []alert
		if r.down.Load() || req.URL.Path != "/api/v2/alerts" || json.NewDecoder(req.Body).Decode(&alerts) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.got = append(r.got, alerts...)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *recorder) take() (got []alert) {
	r.mu.Lock()
	defer r.mu.Unlock()
	got, r.got = r.got, nil
	return got
}

// expect compares what has come since the last call, sorted, as in "+1 -2".
func (r *recorder) expect(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, a := range r.take() {
		op := "-"
		if a.EndsAt.After(time.Now()) {
			op = "+"
		}
		got = append(got, op+a.Labels["k"])
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A rig is a machine with one alert, whose keys are numbers, and the queue of its sink.
type rig struct {
	*testing.T
	sink    *alertmanager.Sink
	rule    *machine.Rule // nil once it is deleted
	firing  []int64
	queue   []connect.Result
	settled uint64
}

func newRig(t *testing.T, to ...*recorder) *rig {
	r := &rig{T: t, rule: &machine.Rule{Name: "q", Columns: []column.Field{{Name: "k", Type: column.Int}}, By: []int{0}}}
	r.restart(to...)
	return r
}

func (r *rig) restart(to ...*recorder) {
	settings := &connectors.AlertmanagerSink{Resend: time.Hour}
	for _, each := range to {
		settings.URLs = append(settings.URLs, each.url)
	}
	r.sink = alertmanager.New("am", settings, connect.Seat{}, r, slog.New(slog.DiscardHandler))
	r.Cleanup(r.sink.Close)
}

func (r *rig) Rule(string) (machine.Rule, bool) {
	if r.rule == nil {
		return machine.Rule{}, false
	}
	return *r.rule, true
}

func (r *rig) Settled(string) uint64 { return r.settled }

func (r *rig) Census(string, int) machine.Census {
	c := machine.Census{Queued: r.settled + uint64(len(r.queue))}
	if r.rule != nil {
		batch, contents := column.NewBatch(column.Int), machine.Contents{Columns: r.rule.Columns}
		for i, k := range r.firing {
			batch.Columns[0].AppendValue(column.IntValue(k))
			contents.Rows = append(contents.Rows, machine.Row{Batch: batch, At: i})
		}
		c.Relations = []machine.Relation{{Rule: *r.rule, Contents: contents}}
	}
	return c
}

// give fires each positive key, and resolves each negative one.
func (r *rig) give(keys ...int64) {
	for _, k := range keys {
		op := "+"
		if k < 0 {
			op, k = "-", -k
			r.firing = slices.DeleteFunc(r.firing, func(other int64) bool { return other == k })
		} else {
			r.firing = append(r.firing, k)
		}
		line := fmt.Appendf(nil, `{"query":"q","op":%q,"row":{"k":%d}}`, op, k)
		r.queue = append(r.queue, connect.Result{Line: line, At: time.Now(), Number: r.settled + uint64(len(r.queue)) + 1})
	}
}

func (r *rig) deliver(most int) {
	r.Helper()
	taken, err := r.sink.Send(r.Context(), r.queue[:most])
	if err != nil {
		r.Fatal(err)
	}
	r.queue, r.settled = r.queue[taken:], r.settled+uint64(taken)
}

func (r *rig) tend() {
	r.Helper()
	if _, err := r.sink.Tend(r.Context()); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) resend() {
	r.Helper()
	r.sink.MakeResendDue()
	r.tend()
}

func TestAResendNeitherOvertakesNorUndoesTheQueue(t *testing.T) {
	to := newRecorder(t)
	r := newRig(t, to)
	r.give(1, 2)
	r.deliver(2)
	to.expect(t, "+1 +2")

	r.give(3, -1)
	r.resend()
	to.expect(t, "+1 +2") // not 3, and 1 has not resolved yet
	r.give(-2, 4)
	r.deliver(4)
	to.expect(t, "+3 -1") // as far as the census, which has 2 and lacks 4
	r.deliver(2)
	to.expect(t, "+4 -2")
	r.tend()
	to.expect(t, "+3 +4 -1 -2")
	r.resend()
	to.expect(t, "+3 +4")
}

func TestARestartResendsThoughTheQueueIsNeverEmpty(t *testing.T) {
	to := newRecorder(t)
	r := newRig(t, to)
	r.give(1, 2)
	r.deliver(1)
	to.expect(t, "+1")
	r.restart(to)
	r.tend()
	r.give(3)
	r.deliver(1)
	r.tend()
	to.expect(t, "+1 +2 +2")
}

func TestWhatVanishesIsResolved(t *testing.T) {
	to := newRecorder(t)
	r := newRig(t, to)
	r.give(1)
	r.deliver(1)
	to.expect(t, "+1")
	r.rule.Labels = map[string]connectors.Pattern{"severity": "page"}
	r.resend()
	to.expect(t, "+1 -1") // new labels make a new alert
	r.give(2)
	r.rule = nil
	r.deliver(1)
	to.expect(t, "+2")
	r.resend()
	to.expect(t, "-1 -2")

	r.give(3)
	if _, err := r.sink.Send(t.Context(), r.queue); !errors.As(err, new(*connect.Refusal)) {
		t.Errorf("a result of a query that is forgotten gave %v", err)
	}
}

func TestAnAlertWithOnceIsLeftToLapse(t *testing.T) {
	to := newRecorder(t)
	r := newRig(t, to)
	r.rule.Once = true
	r.give(1)
	r.firing = nil
	r.deliver(1)
	r.resend()
	to.expect(t, "+1")
}

func TestAReplicaThatWasDownCatchesUp(t *testing.T) {
	a, b := newRecorder(t), newRecorder(t)
	r := newRig(t, a, b)
	r.give(1)
	r.deliver(1)
	b.expect(t, "+1")
	b.down.Store(true)
	r.give(-1, 2)
	r.deliver(2)
	r.resend()
	a.expect(t, "+1 +2 +2 -1 -1")
	b.down.Store(false)
	r.resend()
	b.expect(t, "+2 -1")

	a.down.Store(true)
	b.down.Store(true)
	r.give(3)
	if taken, err := r.sink.Send(t.Context(), r.queue); taken != 0 || err == nil || errors.As(err, new(*connect.Refusal)) {
		t.Errorf("with no replica it took %d, with %v", taken, err)
	}
}

func TestLabelsAndAnnotations(t *testing.T) {
	to := newRecorder(t)
	r := newRig(t, to)
	r.rule = &machine.Rule{
		Name: "q", IsTemplate: true, By: []int{0, 1, 2, 3, 4, 5},
		Labels: map[string]connectors.Pattern{"host": "{host}", "team": "t-{tags.team}"},
	}
	for _, name := range []string{"host", "id", "alertname", "1 é", "__x", "none", "avg(t)", "doc"} {
		r.rule.Columns = append(r.rule.Columns, column.Field{Name: name})
	}
	r.queue = []connect.Result{{Number: 1, At: time.Now(), Line: []byte(`{"query":"q","id":"i","tags":{"team":"a"},"op":"+",` +
		`"row":{"host":"h\n","id":7,"alertname":"n","1 é":true,"__x":"é","none":null,"avg(t)":1.5,"doc":{"a":1}}}`)}}
	r.deliver(1)
	a := to.take()[0]
	want := "map[_1__:true _x:é alertname:q alertname_2:n host:h\n id:i id_2:7 team:t-a] map[avg_t_:1.5 doc:{\"a\":1}]"
	if got := fmt.Sprint(a.Labels, a.Annotations); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
