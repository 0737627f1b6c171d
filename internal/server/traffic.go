package server

import (
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
)

// traffic counts what a server does.
type traffic struct {
	followers atomic.Int64

	mu      sync.Mutex
	answers map[Answer]uint64
}

// An Answer is a route and a status. The method and the route are "other" for a request that reached no route,
// so that clients cannot add to the kinds of Answer.
type Answer struct {
	Method, Route string
	Code          int
}

// Stats are a copy of the counts.
type Stats struct {
	Answers              map[Answer]uint64 // each is counted as it begins
	Followers            int
	Queued, QueueLimit   int // requests with rows
	Bytes, QueueCapacity int // the memory of their rows
}

// Stats returns the counts as they stand.
func (s *Server) Stats() Stats {
	t := &s.traffic
	stats := Stats{Followers: int(t.followers.Load())}
	s.queue.describe(&stats)
	t.mu.Lock()
	defer t.mu.Unlock()
	stats.Answers = maps.Clone(t.answers)
	return stats
}

func (t *traffic) count(a Answer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.answers == nil {
		t.answers = map[Answer]uint64{}
	}
	t.answers[a]++
}

// An exchange is the answer to one request, as it is counted.
type exchange struct {
	http.ResponseWriter
	traffic   *traffic
	answer    Answer
	following bool
}

func (t *traffic) begin(w http.ResponseWriter) *exchange {
	return &exchange{ResponseWriter: w, traffic: t, answer: Answer{Method: "other", Route: "other"}}
}

// counted returns a handler whose answers count for a route.
func counted(at route, handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		e := w.(*exchange)
		e.answer.Method, e.answer.Route = at.method, at.path
		return handle(w, r)
	}
}

func (e *exchange) note(code int) {
	if e.answer.Code == 0 {
		e.answer.Code = code
		e.traffic.count(e.answer)
	}
}

func (e *exchange) WriteHeader(code int) {
	e.note(code)
	e.ResponseWriter.WriteHeader(code)
}

func (e *exchange) Write(text []byte) (int, error) {
	e.note(http.StatusOK)
	return e.ResponseWriter.Write(text)
}

// FlushError is what [http.ResponseController] flushes with. Of the requests that succeed, only followers flush.
func (e *exchange) FlushError() error {
	if e.note(http.StatusOK); !e.following && e.answer.Code == http.StatusOK {
		e.following = true
		e.traffic.followers.Add(1)
	}
	return http.NewResponseController(e.ResponseWriter).Flush()
}

func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

func (e *exchange) end() {
	if e.note(http.StatusOK); e.following {
		e.traffic.followers.Add(-1)
	}
}
