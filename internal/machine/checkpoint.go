package machine

import (
	"github.com/eddyq/eddyq/internal/snap"
)

// A section is one part of a checkpoint. Its function writes or reads it, with the machine locked.
type section struct {
	name     string // stored, so it never changes
	transfer func(*snap.Coder)
}

// sections lists the parts of a checkpoint. They are read in this order, so each may rely on those before it.
// One that an older checkpoint lacks is not called.
func (m *Machine) sections() []section {
	return []section{
		{"place", m.transferPlace},
		{"ledgers", m.transferLedgers},
		{"views", m.transferViews},
	}
}

// mayCheckpoint reports whether all of the machine's state can be saved as it stands. While it cannot,
// nothing is dropped from the log.
func (m *Machine) mayCheckpoint() bool { return true }

func (m *Machine) transferPlace(c *snap.Coder) {
	snap.Int(c, &m.place.next)
	snap.Ints(c, &m.place.volume, &m.now, &m.stamped)
}
