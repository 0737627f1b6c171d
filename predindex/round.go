package predindex

import (
	"slices"
	"sync/atomic"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/lineage"
)

// In nanoseconds, at the cost that tuples have had lately.
const (
	leastRound = 60_000 // waking a helper takes a good part of this
	leastPiece = 25_000
)

const (
	piecesPerWorker = 4       // so that workers end at about the same time
	pieceSurge      = 4       // how many times dearer than expected a piece may turn out
	maxPieceEntries = 1 << 16 // of completed lineage
)

// A round is tuples that the crew routes together, a piece at a time.
//
// Each worker has an eddy of its own, over the same modules. Only the caller gives matches to the sink, in the order
// of the pieces, and it prefers that to routing. A piece that turns out too dear or too fruitful is dropped with all after it,
// and the caller routes those tuples alone, which it can stop at any one.
type round struct {
	layout *layout
	in     *eddy.Tuples
	from   int
	size   int // of a piece, in tuples
	pieces []piece
	job    func(worker int)

	claimed atomic.Int32 // pieces
	halted  atomic.Bool

	// The caller's.
	delivered int
	trip      eddy.Trip
}

// A piece is the lineage with which some tuples completed.
type piece struct {
	first int32 // its first tuple
	live  []lineage.Entry
	runs  []pieceRun
	cost  float64
	whole atomic.Bool
}

// A pieceRun is the entries, up to an end, that are of one file.
type pieceRun struct {
	file *file
	end  int
}

// isWorthSharing reports whether the crew should route so many tuples. A probe changes its SteM, so a join is not shared.
// Nor are tuples while the anchors are about to move, since a round cannot stop for that.
func (l *layout) isWorthSharing(tuples int) bool {
	x := l.index
	policy := x.config.Eddy.Policy()
	if x.space.workers() == 1 || len(x.config.Items) > 1 || tuples == 1 || (policy == eddy.Adaptive && l.misfiled > 0) {
		return false
	}
	return l.lately*float64(tuples) >= leastRound || policy == eddy.Random
}

// share routes tuples with the crew, from one on. It may take none.
func (l *layout) share(in *eddy.Tuples, from int, d delivery) eddy.Trip {
	space, n := l.index.space, in.Len-from
	r := &space.round
	count := min(piecesPerWorker*space.workers(), max(int(l.lately*float64(n)/leastPiece), 2))
	r.layout, r.in, r.from, r.size = l, in, from, (n+count-1)/count
	count = (n + r.size - 1) / r.size
	r.pieces = slices.Grow(r.pieces[:0], count)[:count]
	for i := range r.pieces {
		r.pieces[i].whole.Store(false)
	}
	r.claimed.Store(0)
	r.halted.Store(false)
	if r.delivered, r.trip, l.delivery = 0, (eddy.Trip{Next: from}), d; r.job == nil {
		r.job = r.work
	}
	space.crew.Run(r.job)
	r.deliver()
	r.layout, r.in = nil, nil
	return r.trip
}

func (r *round) work(worker int) {
	for !r.halted.Load() {
		next := int(r.claimed.Add(1) - 1)
		if next >= len(r.pieces) {
			return
		}
		if !r.route(worker, &r.pieces[next], r.from+next*r.size) {
			r.halted.Store(true)
		}
		if worker == 0 {
			r.deliver()
		}
	}
}

// route fills a piece, and reports whether it is whole.
func (r *round) route(worker int, p *piece, from int) bool {
	l := r.layout
	e, in := l.index.config.Eddy.Worker(worker), &l.index.space.of(worker).piece
	to := min(from+r.size, r.in.Len)
	in.Begin(r.in.Cause, 0, 1, r.in.Items[0].Slice(from, to), r.in.Instants[from:to])
	p.first, p.live, p.runs, p.cost = int32(from), p.live[:0], p.runs[:0], 0
	e.Misfile(l.misfiled)
	for _, s := range l.segments {
		for _, f := range s.files {
			trip := e.Route(f.flow, in, 0, in.Len, pieceSurge*max(l.lately*float64(in.Len), leastPiece), p)
			if trip.Stopped || trip.Next < in.Len {
				return false
			}
			p.cost, p.runs = p.cost+trip.Cost, append(p.runs, pieceRun{f, len(p.live)})
		}
	}
	p.whole.Store(true)
	return true
}

// Complete implements [eddy.Sink].
func (p *piece) Complete(_ *eddy.Tuples, live []lineage.Entry) bool {
	for _, e := range live {
		e.Tuple += p.first
		p.live = append(p.live, e)
	}
	return len(p.live) <= maxPieceEntries
}

// deliver gives the sink the pieces that are next and whole.
func (r *round) deliver() {
	d := &r.layout.delivery
	for ; r.delivered < len(r.pieces) && r.pieces[r.delivered].whole.Load() && !r.trip.Stopped; r.delivered++ {
		p, from := &r.pieces[r.delivered], 0
		for _, run := range p.runs {
			if d.file = run.file; !d.Complete(r.in, p.live[from:run.end]) {
				r.trip.Stopped = true
				r.halted.Store(true)
				break
			}
			from = run.end
		}
		clear(p.runs)
		r.trip.Next, r.trip.Cost = min(int(p.first)+r.size, r.in.Len), r.trip.Cost+p.cost
	}
}
