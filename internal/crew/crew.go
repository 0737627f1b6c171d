// Package crew lends the engine, which starts no goroutine itself, the other cores for the length of one job.
package crew

import (
	"fmt"
	"runtime/debug"
	"sync"
)

// A Crew is some workers, numbered from 0.
type Crew interface {
	Size() int
	// Run calls job(0) itself, and job(n) at most once for each other worker, if that can start before job(0) ends.
	// It returns when all that started have ended. So a job takes its work from a common pile, until none is left.
	Run(job func(worker int))
}

// Of returns a crew that runs on up to n goroutines, the caller's included. It has none between jobs.
func Of(n int) Crew { return goroutines(max(n, 1)) }

type goroutines int

func (n goroutines) Size() int { return int(n) }

func (n goroutines) Run(job func(int)) {
	if n == 1 {
		job(0)
		return
	}
	s := &shift{job: job}
	for worker := 1; worker < int(n); worker++ {
		go s.join(worker)
	}
	defer s.end()
	job(0)
}

// A shift is one run of a job. Helpers hold its lock for reading while they work.
type shift struct {
	mu    sync.RWMutex
	job   func(int) // nil once it has ended
	once  sync.Once
	fault error
}

func (s *shift) join(worker int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	defer func() {
		if cause := recover(); cause != nil {
			s.once.Do(func() { s.fault = fmt.Errorf("%v\n%s", cause, debug.Stack()) })
		}
	}()
	if s.job != nil {
		s.job(worker)
	}
}

// end waits for the helpers. Their panic becomes the caller's, who may know how to survive it.
func (s *shift) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.job = nil; s.fault != nil {
		panic(s.fault)
	}
}
