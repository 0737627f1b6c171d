package machine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/snap"
)

// stretchesKept is about how many stretches a full history has. It is let go of a stretch at a time,
// so a stream keeps up to that fraction more than it asks for.
const stretchesKept = 256

// A history tells where in the log a stream's retained rows lie, and how to read them.
type history struct {
	stretches []stretch // oldest first
	bytes     int64     // of them all
	cutAt     int64     // the tick of the last record that it has ever taken
	eras      []era     // oldest first
}

// A stretch is some consecutive records of one stream.
type stretch struct {
	position    uint64 // before the first
	volume      int64  // of the log there
	first, last int64  // their ticks
	bytes       int64
}

// An era is the part of the log in which one declaration of a source was in force.
type era struct {
	position uint64
	serial   uint64
	columns  []string
}

// declare begins the era of a source. Only a stream's history outlasts a change of its columns.
func (m *Machine) declare(s *catalog.Source) {
	h, next := &m.ledgers.of(s.Name).history, era{position: m.place.next, serial: s.Serial}
	if s.Stream == nil || m.log == nil || len(h.eras) > 0 && h.eras[0].columns == nil {
		*h = history{}
	}
	if s.Stream != nil {
		for _, c := range s.Stream.Columns {
			next.columns = append(next.columns, c.Name)
		}
	}
	h.eras = append(h.eras, next)
}

func (h *history) eraAt(position uint64) *era {
	for i, e := range slices.Backward(h.eras) {
		if e.position <= position {
			return &h.eras[i]
		}
	}
	return nil
}

// retain adds the record that is being applied to a stream's history.
func (m *Machine) retain(s *catalog.Source) {
	if m.log == nil || s.Stream == nil {
		return
	}
	s = m.catalog.Source(s.Name) // the request may have been read before the settings changed
	h, size := &m.ledgers.of(s.Name).history, int64(m.place.size)
	age, bytes := m.retention(s)
	m.trim(h, s)
	if n := len(h.stretches); n == 0 || m.now-h.stretches[n-1].first > age/stretchesKept || h.stretches[n-1].bytes > bytes/stretchesKept {
		h.stretches = append(h.stretches, stretch{position: m.place.at, volume: m.place.volume - size, first: m.now})
	}
	last := &h.stretches[len(h.stretches)-1]
	last.last, last.bytes, h.bytes = m.now, last.bytes+size, h.bytes+size
}

func (m *Machine) retention(s *catalog.Source) (age, bytes int64) {
	if age, bytes = s.Retention(); m.options.HistoryBytes > 0 {
		bytes = min(bytes, m.options.HistoryBytes)
	}
	return age, bytes
}

// trim lets go of what a stream no longer retains. Trimming twice does what the second would do alone,
// so it can be done whenever the history is looked at, provided that it is done before the settings change.
func (m *Machine) trim(h *history, s *catalog.Source) {
	age, bytes := m.retention(s)
	gone := 0
	for _, oldest := range h.stretches {
		isFarBack := m.options.HistoryBytes > 0 && m.place.volume-oldest.volume > m.options.HistoryBytes
		if m.now-oldest.last < age && h.bytes <= bytes && !isFarBack {
			break
		}
		gone, h.bytes = gone+1, h.bytes-oldest.bytes
		h.cutAt = oldest.last
	}
	h.stretches = slices.Delete(h.stretches, 0, gone)
}

// truncate drops a stream's retained history. The rows in its queries' windows stay.
func (m *Machine) truncate(s *catalog.Source) {
	h := &m.ledgers.of(s.Name).history
	h.stretches, h.bytes = nil, 0
}

// needed returns the first position that any stream's history needs, and forgets the eras before each one's.
func (m *Machine) needed() uint64 {
	first := m.place.next
	for _, s := range m.catalog.Sources {
		start, _ := m.historyStart(s)
		h := &m.ledgers.of(s.Name).history
		for len(h.eras) > 1 && h.eras[1].position <= start {
			h.eras = h.eras[1:]
		}
		first = min(first, start)
	}
	return first
}

func (h *history) transfer(c *snap.Coder) {
	snap.List(c, &h.stretches, func(s *stretch) {
		snap.Int(c, &s.position)
		snap.Ints(c, &s.volume, &s.first, &s.last, &s.bytes)
	})
	snap.Ints(c, &h.bytes, &h.cutAt)
	snap.List(c, &h.eras, func(e *era) {
		snap.Ints(c, &e.position, &e.serial)
		if transferStrings(c, &e.columns); len(e.columns) == 0 {
			e.columns = nil
		}
	})
}
