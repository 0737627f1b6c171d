package machine

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// A Log keeps a machine's records, in order. A position lies between two records, and only grows.
// One goroutine at a time appends and syncs, while others may read and drop.
type Log interface {
	// Append adds a record, which it does not keep, and returns the position after it. If it fails, the log lacks the record.
	Append(record []byte) (next uint64, err error)
	// Sync makes the records durable. If it fails, nothing since the last Sync remains.
	Sync() error
	// Read calls visit with each record from a position on and the position after it, until visit returns false.
	// The record is valid only during the call.
	Read(from uint64, visit func(record []byte, next uint64) bool) error
	// Drop lets go of the records before a position, or of some of them.
	Drop(before uint64) error
	// Size returns the bytes that are kept.
	Size() int64
	// WriteCheckpoint keeps the state as of a position, in chunks that it may alter, with the store's keys.
	WriteCheckpoint(at uint64, chunks [][]byte) error
}

// ErrNotLogged is wrapped by the error for a command that was not applied, because the log could not be written.
var ErrNotLogged = errors.New("the log cannot be written, so nothing was applied")

// ErrLogLost is wrapped, beside [ErrNotLogged], once a log that machines take turns at has passed to another, or been
// given up. The command may or may not be in it, so the next owner may yet apply it. This machine gives nothing more.
var ErrLogLost = errors.New("this node no longer runs the partition")

// errBroken is the error for every command after one has panicked. The state then no longer follows from the log,
// so nothing more may come of it.
var errBroken = errors.New("eddyq met an internal fault, which its log shows, and takes no more changes until it is restarted")

// A journal puts commands in the log before they are applied.
//
// It has no goroutine. A caller queues its command, and the first to get the turn to write takes the whole queue as
// a group: it logs them with one sync, passes the turn on, and applies them while the next group is being synced.
// It takes applying before it passes the turn on, so groups are applied in the order of the log.
type journal struct {
	log Log

	queuing sync.Mutex
	queue   []*entry

	turn   chan struct{} // holds a token while someone has the turn, which guards the next two
	clock  int64         // no record may have an earlier tick
	probed int64         // the tick of the last write that failed

	applying sync.Mutex
	broken   atomic.Bool              // see errBroken
	fault    atomic.Pointer[logFault] // nil unless the last write failed

	records, bytes, syncs, failures atomic.Uint64
	syncNanos                       atomic.Int64
}

type logFault struct {
	err  error
	size int // of the write
}

// An entry is a command on its way through the journal.
type entry struct {
	data   []byte
	stamps int64 // the nanoseconds of arrival time that its rows use up
	apply  func()
	ended  chan struct{} // gets one token

	taken bool // into a group; guarded by the turn
	tick  int64
	next  uint64
	err   error
}

var entries = sync.Pool{New: func() any { return &entry{ended: make(chan struct{}, 1)} }}

const maxPooled = 4 << 20 // a larger record is left to the collector

// commit is [submit] for a machine with a log.
func commit[R any, C command[R]](m *Machine, c C) (got R, err error) {
	e := entries.Get().(*entry)
	e.data, e.apply = encode(e.data, any(&c).(record)), func() { got = c.apply(m) }
	if rows, ok := any(&c).(interface{ stamps() int64 }); ok {
		e.stamps = rows.stamps()
	}
	m.journal.pass(m, e)
	if err = e.err; cap(e.data) <= maxPooled {
		*e = entry{data: e.data, ended: e.ended}
		entries.Put(e)
	}
	return got, err
}

// pass returns once an entry has been applied, or has failed.
func (j *journal) pass(m *Machine, e *entry) {
	j.queuing.Lock()
	j.queue = append(j.queue, e)
	j.queuing.Unlock()
	select {
	case <-e.ended:
		return
	case j.turn <- struct{}{}:
	}
	if e.taken {
		<-j.turn
	} else {
		j.lead(m)
	}
	<-e.ended
}

// lead logs and applies what is queued. It is called with the turn, and gives that up.
func (j *journal) lead(m *Machine) {
	j.queuing.Lock()
	group := j.queue
	j.queue = nil
	j.queuing.Unlock()
	j.clock = max(j.clock, int64(m.tickNow()))
	for _, e := range group {
		// Any engine that is given only some of the records then stamps their rows alike.
		e.taken, e.tick = true, j.clock
		j.clock += e.stamps
	}
	if !j.broken.Load() {
		j.write(group)
	}
	j.applying.Lock()
	defer j.applying.Unlock()
	<-j.turn
	defer func() {
		for _, e := range group { // after a panic
			e.err = errBroken
			e.ended <- struct{}{}
		}
	}()
	for ; len(group) > 0; group = group[1:] {
		if e := group[0]; e.err == nil {
			e.err = m.applyLogged(e)
		}
		group[0].ended <- struct{}{}
	}
}

// write makes a group durable, and gives an error to each entry that is not. The caller has the turn.
func (j *journal) write(group []*entry) {
	size, start := 0, time.Now()
	for _, e := range group {
		setTick(e.data, e.tick)
		e.next, e.err = j.log.Append(e.data)
	}
	unsynced, failed := j.log.Sync(), false
	for _, e := range group {
		if err := cmp.Or(e.err, unsynced); err != nil {
			e.err, j.probed, failed = notLogged(err), j.clock, true
			j.fault.Store(&logFault{e.err, len(e.data)})
			j.failures.Add(1)
		} else {
			size += len(e.data)
			j.records.Add(1)
		}
	}
	// That a few bytes fit in the last block of a full disk does not show that there is room.
	if fault := j.fault.Load(); fault != nil && !failed && size >= min(fault.size, maxProbe) {
		j.fault.Store(nil)
	}
	j.bytes.Add(uint64(size))
	j.syncs.Add(1)
	j.syncNanos.Add(int64(time.Since(start)))
}

func (m *Machine) applyLogged(e *entry) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.journal.broken.Load() {
		return errBroken
	} else if m.lost != nil {
		return m.lost
	}
	start, ended := time.Now(), false
	defer func() { m.journal.broken.Store(!ended) }()
	m.enter(e.tick, len(e.data), e.next)
	e.apply()
	m.busy, ended = m.busy+time.Since(start), true
	return m.lost
}

// A place is how far a machine has got in its log.
type place struct {
	at, next uint64 // the positions before and after the record that is being applied, or was last
	size     int    // its bytes
	volume   int64  // the bytes of all records so far
}

// enter moves the machine to the next record, and to its tick.
func (m *Machine) enter(now int64, size int, next uint64) {
	m.place.pass(size, next)
	tick(now).apply(m)
}

func (p *place) pass(size int, next uint64) { *p = place{p.next, next, size, p.volume + int64(size)} }

// LogFault returns why the log cannot be written, or nil if it can.
func (m *Machine) LogFault() error {
	if m.journal != nil {
		if m.journal.broken.Load() {
			return errBroken
		}
		if fault := m.journal.fault.Load(); fault != nil {
			return fault.err
		}
	}
	return nil
}
