package eddyq

import (
	"sync/atomic"
	"time"
)

// patience is how long a handler may stay on one result before those who wait for it give up.
const patience = time.Second

// An outbox holds results between the engine and the handlers.
//
// Whoever posts results to an idle outbox delivers them, and also those that others post meanwhile. So handlers run
// one at a time and in order, and a call from a handler finds the outbox busy and returns, with no recursion.
//
// The only wait is in await, for room or for the end. The engine cannot tell whether the waiter is a handler, or holds
// something that a handler needs, so it waits only while results are being taken. That rules out deadlock.
//
// The engine's lock guards all but the atomic fields.
type outbox struct {
	packets []*packet
	busy    bool // whether some goroutine is delivering
	backlog int  // the results in the packets that are behind

	waiters atomic.Int32
	handled atomic.Uint64 // moves with each result, while there are waiters
	changed chan struct{} // closed when the outbox stops being busy; nil if nobody listens

	packer packer
}

func (o *outbox) add(p *packet) {
	if p.behind = o.busy; p.behind {
		o.backlog += len(p.entries)
	}
	o.packets = append(o.packets, p)
}

// deliver hands results to their handlers, unless another call is doing so. It unlocks the engine while they run.
func (e *Engine) deliver() {
	o := &e.outbox
	if o.busy || len(o.packets) == 0 {
		return
	}
	o.busy = true
	defer func() {
		o.busy = false
		o.wake()
	}()
	for len(o.packets) > 0 {
		p := o.packets[0]
		e.handle(p)
		if o.packets[0], o.packets = nil, o.packets[1:]; p.behind {
			o.backlog -= len(p.entries)
		}
		o.packer.reuse(p)
		if o.waiters.Load() > 0 && len(o.packets) > 0 && o.packets[0].behind {
			return // a waiter takes over, or else others' rows could keep this caller here for ever
		}
	}
}

// handle keeps its place in the packet, so that after a panic no handler gets a result twice or misses one.
func (e *Engine) handle(p *packet) {
	e.mu.Unlock()
	defer e.mu.Lock()
	e.report(p)
	o := &e.outbox
	for ; p.next < len(p.entries); p.next, p.served = p.next+1, 0 {
		en := &p.entries[p.next]
		for p.served < len(en.route.subscriptions) {
			s := en.route.subscriptions[p.served]
			if p.served++; !s.cancelled.Load() {
				s.handler(p.result(en))
			}
		}
		if o.waiters.Load() > 0 {
			o.handled.Add(1)
		}
	}
}

func (o *outbox) wake() {
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

// await returns true once ready does, which it must if the outbox is empty, or false if the handlers are stuck.
// It unlocks the engine while it waits. Its caller must go on to deliver, since the rest may have been left to it.
func (e *Engine) await(ready func() bool) bool {
	o := &e.outbox
	for !ready() {
		if !o.busy {
			e.deliver()
		} else if !e.awaitProgress() && o.busy && !ready() {
			return false
		}
	}
	return true
}

func (e *Engine) awaitProgress() bool {
	o := &e.outbox
	if o.changed == nil {
		o.changed = make(chan struct{})
	}
	changed, handled := o.changed, o.handled.Load()
	timer := time.NewTimer(patience)
	defer timer.Stop()
	o.waiters.Add(1)
	defer o.waiters.Add(-1)
	e.mu.Unlock()
	defer e.mu.Lock()
	select {
	case <-changed:
		return true
	case <-timer.C:
		return o.handled.Load() != handled
	}
}

// drain waits until every result has been handled. If the handlers are stuck, it leaves the rest to their goroutine.
func (e *Engine) drain() { e.await(func() bool { return len(e.outbox.packets) == 0 }) }
