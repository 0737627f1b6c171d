package machine

import (
	"errors"
	"sync"
	"time"
)

// A checkpoint is due after this much work, so much log or so much time. Each bound rises with the cost of the last.
const (
	leastWork  = 2 * time.Second // which is about how long the log would take to apply again
	leastBytes = 64 << 20
	leastAge   = time.Minute
)

// saves is what a machine knows of its checkpoints.
type saves struct {
	one   sync.Mutex   // held while one is taken; it comes before defining
	last  checkpointed // guarded by the machine's mu, like stats
	read  uint64       // the first position of history that the records since then have read, and so would read again
	stats StorageStats
}

type checkpointed struct {
	discarded   int // the views' tapes that it lists for erasing
	place       place
	needed      uint64 // the first position that was kept in the log
	read        uint64 // as in saves, until then
	size        int
	tick        int64
	pause, took time.Duration
	busy        time.Duration // the machine's, then
}

// CheckpointIsDue reports whether it is time for [Machine.Checkpoint], to keep a restart short and the log small.
func (m *Machine) CheckpointIsDue() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.log == nil || !m.mayCheckpoint() {
		return false
	}
	last, written := &m.saves.last, m.place.volume-m.saves.last.place.volume
	if m.options.Volatile {
		return written >= m.options.HistoryBytes/4 && written > 0
	}
	if m.busy >= max(leastWork, 5*last.pause) || written >= int64(max(leastBytes, last.size)) {
		return true
	}
	return time.Duration(m.now-last.tick) >= max(leastAge, 100*last.took) && (written > 0 || m.needed() > last.needed)
}

// Checkpoint saves the machine's state, so that a restart need not apply the log so far, and then drops from the log
// what no stream retains. Commands wait while the state is copied, but not while it is written.
// It does nothing with no log, or while a query is catching up with history.
func (m *Machine) Checkpoint() error {
	if m.log == nil {
		return nil
	}
	m.saves.one.Lock()
	defer m.saves.one.Unlock()
	start := time.Now()
	d, taken, ok := m.save()
	if !ok {
		return m.whyLost()
	}
	chunks, size, err := d.finish()
	if taken.size = size; err == nil && !m.options.Volatile {
		err = m.log.WriteCheckpoint(taken.place.next, chunks)
	}
	taken.took = time.Since(start)
	if m.noteCheckpoint(taken, err); err != nil {
		if also := m.log.Drop(m.neededWithout(taken)); !errors.Is(also, err) {
			err = errors.Join(err, also)
		}
		return err
	}
	if m.eraseDiscarded(taken.discarded); m.space != nil {
		err = m.space.Release(m.marked)
	}
	return errors.Join(err, m.log.Drop(taken.needed))
}

// neededWithout returns the first position that is needed after a checkpoint has failed. History that has expired
// can mostly go all the same, or a disk that the log has filled would never have room for a checkpoint again.
func (m *Machine) neededWithout(failed checkpointed) uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return min(failed.needed, m.saves.read, m.saves.last.place.next)
}

func (m *Machine) noteCheckpoint(taken checkpointed, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &m.saves.stats
	if err != nil {
		s.CheckpointFailures++
		m.saves.read = min(m.saves.read, taken.read)
		return
	}
	m.busy -= taken.busy
	if m.saves.last = taken; !m.options.Volatile {
		s.Checkpoints++
		s.CheckpointPause, s.CheckpointTook = taken.pause, taken.took
	}
}

// StorageStats tell of a machine's log and checkpoints.
type StorageStats struct {
	Writable                           bool
	Records, Bytes, Syncs, LogFailures uint64 // since it was opened
	SyncTime                           time.Duration
	LogSize                            int64            // the bytes that are kept
	Unsaved                            int64            // those that a restart would apply again
	History                            map[string]int64 // the bytes that each stream retains

	Checkpoints, CheckpointFailures uint64
	CheckpointSize                  int // of the last, like the next three
	CheckpointTick                  int64
	CheckpointPause, CheckpointTook time.Duration

	Recovery time.Duration // that [Open] took
	Replayed int           // the records that it applied
}

// StorageStats returns zeros for a machine with no log.
func (m *Machine) StorageStats() StorageStats {
	j := m.journal
	if j == nil {
		return StorageStats{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	s, last := m.saves.stats, &m.saves.last
	s.Writable, s.Records, s.Bytes, s.Syncs, s.LogFailures = m.LogFault() == nil, j.records.Load(), j.bytes.Load(), j.syncs.Load(), j.failures.Load()
	s.SyncTime, s.LogSize, s.History = time.Duration(j.syncNanos.Load()), m.log.Size(), map[string]int64{}
	if s.Unsaved = int64(m.place.next - last.place.next); last.size > 0 {
		s.CheckpointSize, s.CheckpointTick = last.size, last.tick
	}
	for _, source := range m.catalog.Sources {
		if h := &m.ledgers.of(source.Name).history; source.Stream != nil {
			m.trim(h, source)
			s.History[source.Name] = h.bytes
		}
	}
	return s
}
