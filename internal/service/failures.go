package service

import (
	"log/slog"
	"sync"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
)

// failuresLogged bounds the log lines for one query's instances that fail together, as all of a template's may.
const failuresLogged = 10

// A failureLog holds failures until the next tick, so that a slow log never keeps the machine locked.
type failureLog struct {
	mu     sync.Mutex
	lines  [][]any        // the attributes of each
	counts map[string]int // by query
}

func (f *failureLog) note(r engine.Retirement) {
	if r.Cause != engine.Failed {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.counts == nil {
		f.counts = map[string]int{}
	}
	if f.counts[r.Query.Name]++; f.counts[r.Query.Name] > failuresLogged {
		return
	}
	line := []any{"query", r.Query.Name}
	if r.Query.Template {
		line = append(line, "id", string(r.Query.InstanceID(r.Instance)))
	}
	f.lines = append(f.lines, append(line, "instant", string(literal.AppendTimestamp(nil, r.Instant)), "reason", r.Reason))
}

func (f *failureLog) flush(log *slog.Logger) {
	f.mu.Lock()
	lines, counts := f.lines, f.counts
	f.lines, f.counts = nil, nil
	f.mu.Unlock()
	for _, line := range lines {
		log.Error("A query failed, and gives no more results", line...)
	}
	for query, n := range counts {
		if n > failuresLogged {
			log.Error("More instances failed", "query", query, "count", n-failuresLogged)
		}
	}
}

// forget drops the failures that a recovery met again. They were logged when they first happened.
func (f *failureLog) forget() { f.flush(slog.New(slog.DiscardHandler)) }
