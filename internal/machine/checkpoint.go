package machine

import (
	"fmt"
	"math"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/snap"
)

// A section is one part of a checkpoint. Its function writes or reads it, with the machine locked.
type section struct {
	name     string // stored, so it never changes
	transfer func(*snap.Coder)
}

// sections lists the parts of a checkpoint that follow the catalog. They are read in this order, so each may rely on those before it.
// One that an older checkpoint lacks is not called.
func (m *Machine) sections() []section {
	return []section{
		{"place", m.transferPlace},
		{"ledgers", m.transferLedgers},
		{"files", m.transferFiles},
		{"queries", m.transferQueries},
		{"space", m.transferSpace},
		{"engine", m.transferEngine},
		{"cohorts", m.transferCohorts},
		{"results", m.transferResults},
		{"views", m.transferViews},
	}
}

// mayCheckpoint reports whether all of the machine's state can be saved as it stands. While it cannot,
// nothing is dropped from the log.
func (m *Machine) mayCheckpoint() bool { return !m.cohorts.anyLags() && !m.journal.broken.Load() }

const catalogSection = "catalog"

// save returns a checkpoint, in pieces, if one may be taken. Each section is its name, its size and its bytes.
func (m *Machine) save() (chunks [][]byte, taken checkpointed, ok bool, err error) {
	room := m.checkpointRoom()
	put := func(name string, write func(*snap.Coder)) {
		if m.options.Volatile {
			return
		}
		var head snap.Coder
		body := snap.NewWriter(room)
		write(body)
		if err == nil && body.Err() != nil {
			err = fmt.Errorf("its section %q: %w", name, body.Err())
		}
		size := 0
		for _, chunk := range body.Chunks() {
			size, room = size+len(chunk), chunk[len(chunk):]
		}
		head.String(&name)
		head.Len(size)
		chunks = append(append(chunks, head.Data()), body.Chunks()...)
		taken.size += len(head.Data()) + size
	}
	m.defining.Lock()
	defer m.defining.Unlock()
	put(catalogSection, m.catalog.Save) // while rows flow
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.mayCheckpoint() {
		return nil, taken, false, nil
	}
	start := time.Now()
	taken.place, taken.tick, taken.busy, taken.needed = m.place, m.now, m.busy, m.needed()
	taken.discarded = len(m.views.discarded)
	taken.read, m.saves.read = m.saves.read, math.MaxUint64
	for _, l := range m.ledgers.byName {
		m.forgetKeys(&l.keys)
	}
	for _, s := range m.sections() {
		put(s.name, s.transfer)
	}
	taken.pause = time.Since(start)
	return chunks, taken, true, err
}

// checkpointRoom returns an empty buffer that is a little larger than the last checkpoint. Most of the cost of a copy
// into fresh memory is in its page faults, so those are taken here, before rows have to wait.
func (m *Machine) checkpointRoom() []byte {
	m.mu.Lock()
	size := m.saves.last.size
	m.mu.Unlock()
	room := make([]byte, size+size/4)
	for at := 0; at < len(room); at += 4 << 10 {
		room[at] = 1
	}
	return room[:0]
}

// restore loads a checkpoint into a new machine.
func (m *Machine) restore(saved []byte) (err error) {
	parts := map[string][]byte{}
	for len(saved) > 0 {
		var name string
		head := snap.NewReader(saved)
		head.String(&name)
		size := head.Len(0)
		if head.Err() != nil {
			return head.Err()
		}
		parts[name], saved = head.Data()[:size], head.Data()[size:]
	}
	if m.catalog, err = catalog.Restore(snap.NewReader(parts[catalogSection])); err != nil {
		return err
	}
	for _, s := range m.sections() {
		if part, exists := parts[s.name]; exists {
			c := snap.NewReader(part)
			if s.transfer(c); c.Err() != nil {
				return fmt.Errorf("its section %q: %w", s.name, c.Err())
			}
		}
	}
	for _, q := range m.catalog.Queries {
		q.TakePlan()
	}
	return nil
}
