package machine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/outbox"
	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/internal/views"
)

// Open returns the machine that a store holds, which is empty if the store is new. It loads the latest checkpoint
// and applies the records after that again, so it delivers again the results that came after the checkpoint.
// The caller closes the store, after the machine's last command.
func Open(from *store.Store, o Options) (*Machine, error) { return open(from, storeLog{from}, o) }

func open(from *store.Store, log Log, o Options) (*Machine, error) {
	start := time.Now()
	m := newMachine(catalog.NewStored(), o)
	if err := m.catalog.Enter(o.Share); err != nil {
		return nil, err
	}
	m.store, m.log = from, log
	m.shared, _ = log.(SharedLog)
	if o.Space == nil {
		m.space = spill.In(from)
		m.options.Space = m.space
	}
	m.views.archive, m.sinks.db = views.NewArchive(from.DB()), from.DB()
	m.engine = engine.New(m.engineOptions())
	saved, err := from.ReadCheckpoint()
	if err == nil && saved != nil {
		if err = m.restore(saved); err != nil {
			err = fmt.Errorf("the checkpoint cannot be loaded: %w", err)
		}
	} else if err == nil && m.space != nil {
		err = m.space.Recover(spill.Mark{})
	}
	if err == nil {
		err = outbox.EraseFrom(m.sinks.db, m.sinks.made+1)
	}
	if err != nil {
		return nil, err
	}
	m.saves.last, m.saves.read = checkpointed{place: m.place, size: len(saved), tick: m.now}, math.MaxUint64
	replayStart := time.Now()
	replayed, err := m.replayLog()
	if err != nil {
		return nil, err
	}
	m.busy = time.Since(replayStart)
	m.journal = &journal{log: m.log, turn: make(chan struct{}, 1), clock: max(m.now, m.stamped)}
	m.saves.stats.Recovery, m.saves.stats.Replayed = time.Since(start), replayed
	for _, name := range slices.Sorted(maps.Keys(m.selects)) {
		m.endSelect(name)
	}
	for _, v := range m.views.byName {
		v.isOld = !o.Share.InCluster() // a hand-over is not a restart
	}
	m.recovering = false
	return m, nil
}

func (m *Machine) replayLog() (records int, err error) {
	m.recovering = true
	var fault error
	err = m.log.Read(m.place.next, func(data []byte, next uint64) bool {
		position := m.place.next
		if fault = m.replayRecord(data, next); fault != nil {
			fault = fmt.Errorf("the record at position %d of the log cannot be applied: %w", position, fault)
		}
		records++
		return fault == nil && m.lost == nil
	})
	return records, cmp.Or(m.lost, err, fault)
}

func (m *Machine) replayRecord(data []byte, next uint64) error {
	k, now, body, err := decode(data)
	if err != nil {
		return err
	}
	replayer := replayerOf(k)
	if replayer == nil {
		return errors.New("it is of a kind that this version does not know; use the version that wrote it")
	}
	m.enter(now, len(data), next)
	return replayer(m, body)
}

// withoutSelects leaves out the results of SELECTs, whose clients did not outlast the restart.
func (m *Machine) withoutSelects(results *engine.Results) *engine.Results {
	kept := *results
	kept.List = slices.DeleteFunc(slices.Clone(results.List), func(r engine.Result) bool {
		_, isSelect := m.selects[results.Query(r.Query).Name]
		return isSelect
	})
	return &kept
}
