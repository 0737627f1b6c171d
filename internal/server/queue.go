package server

import (
	"net/http"
	"sync"
)

// A queue bounds the requests whose rows are being read or wait for the machine. It holds only their number and size.
//
// A body's size is known only once it is parsed, so it is charged as it grows. The first request to pass the
// capacity may finish, and any other that grows meanwhile is refused. So one request always gets through, however
// large, and the rows never take more than the capacity and one request.
type queue struct {
	mu              sync.Mutex
	limit, capacity int
	requests, bytes int
	overdrawn       bool
}

// A place is one request's share of a queue.
type place struct {
	queue     *queue
	bytes     int
	overdraws bool
}

func (q *queue) describe(s *Stats) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s.Queued, s.QueueLimit, s.Bytes, s.QueueCapacity = q.requests, q.limit, q.bytes, q.capacity
}

// enter returns a place, which the request must leave.
func (q *queue) enter() (place, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.requests >= q.limit {
		return place{}, comeBack(http.StatusTooManyRequests,
			"eddyq is behind, and the queue is at its limit of %d requests: send the rows again shortly, or raise --queue.requests", q.limit)
	}
	if q.bytes > q.capacity {
		return place{}, q.full()
	}
	q.requests++
	return place{queue: q}, nil
}

func (q *queue) full() error {
	return comeBack(http.StatusTooManyRequests,
		"eddyq is behind, and the queue is at its limit of %d bytes: send the rows again shortly, or raise --queue.mib", q.capacity)
}

// grow charges the request for rows that now take so many bytes in all.
func (p *place) grow(bytes int) error {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.bytes+bytes-p.bytes > q.capacity && !p.overdraws {
		if q.overdrawn {
			return q.full()
		}
		q.overdrawn, p.overdraws = true, true
	}
	q.bytes, p.bytes = q.bytes+bytes-p.bytes, bytes
	return nil
}

func (p *place) leave() {
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	q.requests, q.bytes, q.overdrawn = q.requests-1, q.bytes-p.bytes, q.overdrawn && !p.overdraws
}

// comeBack is the refusal of a request that may succeed in a moment. It has Retry-After.
func comeBack(status int, format string, args ...any) *refusal {
	answer := refusalf(status, format, args...)
	answer.retry = true
	return answer
}
