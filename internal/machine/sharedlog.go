package machine

import (
	"errors"
	"fmt"

	"github.com/eddyq/eddyq/internal/store"
)

// A SharedLog is a log that machines take turns at, each going on from where the last one stopped. So a machine gives
// only what the next would give again from the log. Once its turn has ended, every error wraps [ErrLogLost].
type SharedLog interface {
	Log
	// Abandon ends the turn for a cause, unless it has ended already, and returns the error that the log now gives.
	Abandon(cause error) error
}

// OpenShared is [Open] for a shared log. The store holds a copy of its latest checkpoint, with the keys.
func OpenShared(from *store.Store, log SharedLog, o Options) (*Machine, error) {
	return open(from, log, o)
}

// lose silences a machine whose state has gone where the log does not lead. The machine is locked.
func (m *Machine) lose(cause error) {
	if m.lost == nil {
		m.lost = notLogged(m.shared.Abandon(cause))
	}
}

func (m *Machine) whyLost() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lost
}

// notLogged returns the error for a command that the log failed.
func notLogged(cause error) error {
	if errors.Is(cause, ErrLogLost) {
		return lostError{cause}
	}
	return fmt.Errorf("%w: %w", ErrNotLogged, cause)
}

// A lostError wraps [ErrNotLogged] without its words, since the next owner may yet apply the command.
type lostError struct{ error }

func (e lostError) Unwrap() []error { return []error{e.error, ErrNotLogged} }
