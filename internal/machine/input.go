package machine

import (
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
)

// An Input is some rows for a stream, or changes to a table.
type Input struct {
	Source  *catalog.Source
	Rows    *column.Batch // the declared columns, in order; a stream's time is never NULL
	Deletes []bool        // for a table: empty, or one for each row
	Arrived time.Time     // where [Options.Latency] counts from; zero leaves the rows out of it
}

// Push applies rows as one command, and delivers their results before it returns. It copies what it keeps.
func (m *Machine) Push(in Input) engine.Receipt { return submit[engine.Receipt](m, push(in)) }

func (m *Machine) forgetArrival() { m.arrived = time.Time{} }

// Reject counts bad rows of a source, which is nil if they named none.
func (m *Machine) Reject(source *catalog.Source, rows int) {
	c := reject{rows: rows}
	if source != nil {
		c.source = source.Name
	}
	submit[done](m, c)
}

// Tick reads the clock, delivers the results that the passing of time has caused, and returns the reading.
func (m *Machine) Tick() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.tickNow()
	now.apply(m)
	return int64(now)
}
