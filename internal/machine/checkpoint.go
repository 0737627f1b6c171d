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
	all := []section{
		{"place", m.transferPlace},
		{"ledgers", m.transferLedgers},
		{"files", m.transferFiles},
		{"queries", m.transferQueries},
		{"space", m.transferSpace},
		{"engine", m.transferEngine},
		{"cohorts", m.transferCohorts},
		{"results", m.transferResults},
		{"views", m.transferViews},
		{"sinks", m.transferSinks},
	}
	if m.options.Share.InCluster() {
		all = append(all, section{"orders", m.transferOrders})
	}
	return all
}

// mayCheckpoint reports whether all of the machine's state can be saved as it stands. While it cannot,
// nothing is dropped from the log.
func (m *Machine) mayCheckpoint() bool {
	return !m.cohorts.anyLags() && !m.journal.broken.Load() && m.lost == nil
}

const catalogSection = "catalog"

// A draft is a checkpoint that is being written.
type draft struct {
	names  []string
	bodies []*snap.Coder
	room   []byte
}

func (d *draft) put(name string, write func(*snap.Coder)) {
	body := snap.NewWriter(d.room)
	write(body)
	d.names, d.bodies, d.room = append(d.names, name), append(d.bodies, body), body.Room()
}

// finish returns the checkpoint in pieces, and its size. Each section is its name, its size and its bytes.
func (d *draft) finish() (chunks [][]byte, total int, err error) {
	for i, body := range d.bodies {
		if d.room = body.Finish(d.room); body.Err() != nil {
			return nil, 0, fmt.Errorf("its section %q: %w", d.names[i], body.Err())
		}
		size := 0
		for _, chunk := range body.Chunks() {
			size += len(chunk)
		}
		var head snap.Coder
		head.String(&d.names[i])
		head.Len(size)
		chunks, total = append(append(chunks, head.Data()), body.Chunks()...), total+len(head.Data())+size
	}
	return chunks, total, nil
}

// save copies the state, if a checkpoint may be taken.
func (m *Machine) save() (d draft, taken checkpointed, ok bool) {
	d.room = m.checkpointRoom()
	m.defining.Lock()
	defer m.defining.Unlock()
	if !m.options.Volatile {
		d.put(catalogSection, m.catalog.Save) // while rows flow
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.mayCheckpoint() {
		return d, taken, false
	}
	start := time.Now()
	taken.place, taken.tick, taken.busy, taken.needed = m.place, m.now, m.busy, m.needed()
	taken.discarded = len(m.views.discarded)
	taken.read, m.saves.read = m.saves.read, math.MaxUint64
	for _, l := range m.ledgers.byName {
		m.forgetKeys(&l.keys)
	}
	if !m.options.Volatile {
		for _, s := range m.sections() {
			d.put(s.name, s.transfer)
		}
	}
	taken.pause = time.Since(start)
	return d, taken, true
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
	if err = m.catalog.Enter(m.options.Share); err != nil {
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
