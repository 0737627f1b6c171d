package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster/nodetest"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/service"
)

// A resultLine is a line of results. What must be the same in a cluster is in its outcome.
type resultLine struct {
	outcome
	Query, Cursor, Error string
	Partition            int
}

type outcome struct {
	Seq        int
	ID, TS, Op string
	Row        rawRow
}

type rawRow string

func (r *rawRow) UnmarshalJSON(text []byte) error {
	*r = rawRow(text)
	return nil
}

func parseLine(t *testing.T, text string) (l resultLine) {
	if err := json.Unmarshal([]byte(text), &l); err != nil || l.Seq == 0 && l.Error == "" {
		t.Errorf("got %s in place of a result", text)
	}
	return l
}

// A history is the results of one query in each partition.
type history [trialPartitions][]outcome

func (h *history) add(l resultLine) { h[l.Partition] = append(h[l.Partition], l.outcome) }

func (h *history) count() (n int) {
	for _, results := range h {
		n += len(results)
	}
	return n
}

// awaitResults returns what get gives once that is as much as is wanted, or else after a long time.
func awaitResults(get func() history, want history) history {
	for deadline, pace := time.Now().Add(time.Minute), time.Tick(5*time.Millisecond); ; {
		if got := get(); got.count() >= want.count() || (<-pace).After(deadline) {
			return got
		}
	}
}

// storedResults reads a view from its start, and again if a hand-over cuts that short.
func storedResults(t *testing.T, from *nodetest.Node, view string) (h history) {
	connecttest.Eventually(t, "the results of "+view, func() bool {
		status, text, err := from.Do(http.MethodGet, "/v1/views/"+view+"/results?after=0&follow=false", "")
		if err != nil || status != http.StatusOK || strings.Contains(text, `{"error":`) {
			t.Logf("reading %s gave %d, %v: %s", view, status, err, text[max(len(text)-300, 0):])
			return false
		}
		for line := range strings.Lines(text) {
			h.add(parseLine(t, line))
		}
		return true
	})
	return h
}

// twins are a single machine for each partition, which knows of no cluster and meets no fault.
type twins struct {
	t        *testing.T
	machines [trialPartitions]*connecttest.Client
	applied  int
	read     map[string]*history
}

func newTwins(t *testing.T, rules string) *twins {
	address, err := service.ParseAddress("127.0.0.1:0", false)
	if err != nil {
		t.Fatal(err)
	}
	tw, rules := &twins{t: t, read: map[string]*history{}}, strings.ReplaceAll(rules, "to: [hook]", "to: []")
	folder := t.TempDir() // in memory, the order among a template's instances would follow the eddy's routes
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for p := range tw.machines {
		c := service.Config{Rules: rules, Address: address, Workers: 1, Log: slog.New(slog.DiscardHandler)}
		c.Storage.Path = fmt.Sprint(folder, "/", p)
		s, err := service.Open(c)
		if err != nil {
			t.Fatal(err)
		}
		running.Go(func() {
			if err := s.Run(t.Context()); err != nil {
				t.Error(err)
			}
		})
		tw.machines[p] = connecttest.NewClient(t, s.URL())
	}
	return tw
}

func (tw *twins) catchUp(steps []step) {
	for _, s := range steps[tw.applied:] {
		keys := column.NewBatch(column.String)
		for _, key := range s.keys {
			keys.AppendValues(column.StringValue(key))
		}
		owners := partition.Assign(keys, []int{0}, trialPartitions, nil)
		for p, machine := range tw.machines {
			var rows []string
			for i, row := range s.rows {
				if s.keys == nil || int(owners[i]) == p {
					rows = append(rows, row)
				}
			}
			if rows != nil {
				machine.Post(s.path, s.body(rows))
			}
		}
	}
	tw.applied = len(steps)
}

func (tw *twins) results(kind, name string) history {
	if tw.read[name] == nil {
		tw.read[name] = &history{}
	}
	h := tw.read[name]
	for p, machine := range tw.machines {
		for line := range strings.Lines(machine.Get(fmt.Sprintf("/v1/%s/%s/results?follow=false&after=%d", kind, name, len(h[p])))) {
			h[p] = append(h[p], parseLine(tw.t, line).outcome)
		}
	}
	return *h
}

// A hook is the cluster's sink. Delivery is at least once, so a result may come again, but only as it came before.
type hook struct {
	*httptest.Server
	t *testing.T

	mu        sync.Mutex
	results   map[string]history // by query
	forbidden map[string]history // these may not come again
	gate      chan struct{}      // if not nil, answers wait until it is closed
	waiting   []int              // the partitions whose answers do
}

func newHook(t *testing.T) *hook {
	h := &hook{t: t, results: map[string]history{}}
	h.Server = httptest.NewServer(h)
	t.Cleanup(h.Close)
	return h
}

func (h *hook) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(r.Body)
	if err != nil { // its sender was killed
		return
	}
	if gate := h.take(string(text)); gate != nil {
		select {
		case <-gate:
		case <-h.t.Context().Done():
		}
	}
}

func (h *hook) take(text string) (gate chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for line := range strings.Lines(text) {
		l := parseLine(h.t, line)
		all := h.results[l.Query]
		switch earlier := all[l.Partition]; {
		case l.Seq > len(earlier):
			all.add(l)
		case l.Seq <= len(h.forbidden[l.Query][l.Partition]):
			h.t.Errorf("the sink got %s from a node that had lost the partition", line)
		case l.Seq > 0 && earlier[l.Seq-1] != l.outcome:
			h.t.Errorf("the sink got %s after %v", line, earlier[l.Seq-1])
		}
		if h.results[l.Query] = all; h.gate != nil {
			h.waiting = append(h.waiting, l.Partition)
		}
	}
	return h.gate
}

func (h *hook) received(query string) history { return h.latest()[query] }

func (h *hook) latest() map[string]history {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.results)
}

func (h *hook) forbid(results map[string]history) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.forbidden = results
}

// hold stops answering, and returns once each of some partitions waits for an answer.
func (h *hook) hold(partitions []int) {
	h.mu.Lock()
	h.gate, h.waiting = make(chan struct{}), nil
	h.mu.Unlock()
	connecttest.Eventually(h.t, "a delivery from each partition", func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return !slices.ContainsFunc(partitions, func(p int) bool { return !slices.Contains(h.waiting, p) })
	})
}

func (h *hook) release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	close(h.gate)
	h.gate = nil
}

// checkLogs reads what is new in the partitions' logs. Each message is a fence, or records at some position. An owner
// that wrote after its heir's fence would not know of the heir's records, and so give a position that they have taken.
func (tr *trial) checkLogs() {
	for p := range tr.logs {
		natstest.Retry(tr.t, func(ctx context.Context) error { return tr.logs[p].check(ctx, tr.t, tr.js, logStream(p)) })
	}
}

// A logCheck is how far a log has been read.
type logCheck struct {
	seq uint64
	end int // no later records may begin before this
}

func (c *logCheck) check(ctx context.Context, t *testing.T, js jetstream.JetStream, name string) error {
	stream, err := js.Stream(ctx, name)
	if err != nil {
		return err
	}
	state := stream.CachedInfo().State
	if c.seq == 0 { // a checkpoint may have let go of what came before the first rows
		c.seq = state.FirstSeq - 1
	} else if state.FirstSeq > c.seq+1 {
		return errors.New(name + " was purged, although its streams retain their history")
	}
	for ; c.seq < state.LastSeq; c.seq++ {
		m, err := stream.GetMsg(ctx, c.seq+1)
		if err != nil {
			return err
		}
		var position, size, offset int
		if _, err := fmt.Sscan(m.Header.Get("Eddyq-Chunk"), &position, &size, &offset); err != nil {
			if !strings.HasPrefix(string(m.Data), "fence ") {
				t.Errorf("message %d of %s is neither records nor a fence: %v", m.Sequence, name, m.Header)
			}
			continue
		}
		if position < c.end {
			t.Errorf("message %d of %s has records at position %d, which were written before", m.Sequence, name, position)
		}
		if offset+len(m.Data) == size {
			c.end = position + 1
		}
	}
	return nil
}
