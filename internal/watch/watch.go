// Package watch keeps the live picture of a machine's eddy, and the last few minutes of it.
//
// The engine only counts, and reads no clock. A watcher takes its counts once a second, and turns them into rates
// and times. Readers share what it has made, so however many there are, they cost the engine nothing.
package watch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/stats"
)

// How often a picture is taken, and how much is remembered.
const (
	Every       = time.Second
	KeptPoints  = 300
	KeptChanges = 100
)

// A Watcher watches one machine, which can have no other. It is safe for concurrent use.
type Watcher struct {
	machine *machine.Machine
	now     func() time.Time

	sampling sync.Mutex // held while waiting for the machine, which readers never do
	last     stats.Picture

	mu     sync.Mutex
	latest Picture // nothing that it points to changes
}

// New returns a watcher whose picture is empty until its first sample.
func New(m *machine.Machine, now func() time.Time) *Watcher {
	return &Watcher{machine: m, now: now, latest: Picture{
		CostRatio: 1, Sources: []Source{}, Routes: []Route{}, Changes: []Change{}, History: []Point{},
	}}
}

// Run takes a sample now and then one each [Every], until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	ticker := time.NewTicker(Every)
	defer ticker.Stop()
	for {
		w.Sample()
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Sample takes a new picture. The first has no rates and no changes, since nothing tells when its counts began.
func (w *Watcher) Sample() {
	w.sampling.Lock()
	defer w.sampling.Unlock()
	counts, before := w.machine.Picture(), w.Picture(0)
	now := w.now().UTC()
	var over span
	if before.Seq > 0 {
		over = span(now.Sub(before.Time).Seconds())
	}
	p := over.picture(&counts, &w.last)
	p.Seq, p.Time, p.Policy = before.Seq+1, now, w.machine.Policy().String()
	p.Changes, p.History = before.Changes, before.History
	if over > 0 {
		p.Changes = keepLast(p.Changes, KeptChanges, p.changes(counts.Changes)...)
		p.History = keepLast(p.History, KeptPoints, p.point())
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last, w.latest = counts, p
}

// Picture returns the latest picture, with the history that is later than the picture of some number.
func (w *Watcher) Picture(after uint64) Picture {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.latest
	if after <= p.Seq { // otherwise the number is from before a restart
		first, _ := slices.BinarySearchFunc(p.History, after+1, func(at Point, seq uint64) int { return cmp.Compare(at.Seq, seq) })
		p.History = p.History[first:]
	}
	return p
}

// keepLast appends to a list, and drops its oldest. It overwrites nothing that a reader may hold.
func keepLast[T any](list []T, most int, more ...T) []T {
	list = append(list, more...)
	return list[max(len(list)-most, 0):]
}
