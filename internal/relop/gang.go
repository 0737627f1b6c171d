package relop

import (
	"sync/atomic"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/window"
)

const (
	leastShared      = 20_000 // rows times tracks in a span, below which waking a helper costs more than it saves
	batchesPerWorker = 8
)

// A hand is the memory with which one worker advances tracks. It only reads the rest of the operator.
type hand struct {
	*Windows
	entries, departures window.Events
	held                []int32
	out                 *emit.Buffer
}

// A gang advances the tracks on several cores, a batch of them at a time. The batches' outputs are joined in the order of
// the tracks, so they are those of one worker.
type gang struct {
	hands   []hand
	outputs []emit.Buffer // by batch
	span    emit.Span
	claimed atomic.Int32
	job     func(worker int)
}

// advanceAll advances every track through a span that has so many rows.
func (w *Windows) advanceAll(span emit.Span, rows int) {
	g, workers := &w.gang, 1
	if c := span.Work.Crew; c != nil && len(w.tracks) > 1 && rows*len(w.tracks) >= leastShared {
		workers = c.Size()
	}
	for len(g.hands) < workers {
		g.hands = append(g.hands, hand{Windows: w})
	}
	if workers == 1 {
		g.hands[0].advanceSome(w.tracks, span, &w.out)
		return
	}
	for len(g.outputs) < batchesPerWorker*workers {
		g.outputs, g.job = append(g.outputs, emit.Buffer{Rows: column.NewBatch(w.spec.Columns...)}), w.work
	}
	g.span = span
	g.claimed.Store(0)
	span.Work.Crew.Run(g.job)
	for i := range g.outputs {
		w.out.Append(&g.outputs[i])
		g.outputs[i].Reset()
	}
}

func (w *Windows) work(worker int) {
	g, n := &w.gang, len(w.tracks)
	for i := int(g.claimed.Add(1) - 1); i < len(g.outputs); i = int(g.claimed.Add(1) - 1) {
		g.hands[worker].advanceSome(w.tracks[i*n/len(g.outputs):(i+1)*n/len(g.outputs)], g.span, &g.outputs[i])
	}
}

func (h *hand) advanceSome(tracks []*track, span emit.Span, out *emit.Buffer) {
	h.out = out
	for _, t := range tracks {
		h.advance(t, span)
	}
}
