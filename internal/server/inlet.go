package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eddyq/eddyq/internal/machine"
)

const sweepEvery = 5 * time.Second

// An inlet is what the server keeps for a stream or table until that is deleted. Its keys outlast a new
// declaration, so that a retry is not applied twice across a reload. Its intake does not.
type inlet struct {
	name       string
	inProgress sync.Map // the idempotency keys of the requests that are under way
	current    atomic.Pointer[intake]
}

func (s *Server) inlet(t machine.Target) *inlet {
	in, found := s.inlets.Load(t.Serial)
	if !found {
		in, _ = s.inlets.LoadOrStore(t.Serial, &inlet{name: t.Source.Name})
	}
	return in.(*inlet)
}

// intake returns the intake for the declaration and the limits in t.
func (i *inlet) intake(t machine.Target) (*intake, error) {
	if in := i.current.Load(); in != nil && in.source == t.Source && in.limits == t.Limits {
		return in, nil
	}
	in, err := newIntake(t.Source, t.Limits)
	i.current.Store(in)
	return in, err
}

// SweepUntil sweeps every few seconds, until ctx ends.
func (s *Server) SweepUntil(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.sweep()
		case <-ctx.Done():
			return
		}
	}
}

// sweep frees what was kept for sources that have been deleted or replaced.
// No answer depends on when it is called.
func (s *Server) sweep() {
	for serial, value := range s.inlets.Range {
		i := value.(*inlet)
		t := s.options.Machine.Target(i.name)
		if t.Serial != serial {
			s.inlets.Delete(serial)
			continue
		}
		if in := i.current.Load(); in != nil && in.source != t.Source {
			i.current.CompareAndSwap(in, nil)
		}
	}
}
