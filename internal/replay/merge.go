package replay

import (
	"context"
	"slices"
)

// play reads the files that it is told to pick, until they end or a fault stops the input.
//
// The horizon is the least of the greatest times read from each file, and the file that sets it is read next. After
// every block, each source gives its rows up to the horizon. So about one block of each file is in memory, and no
// stream runs ahead to pile up behind a clock. Each source also gives its first row beyond the horizon, since only
// that row tells the engine that a stream was silent so far.
//
// With a block of a = 1 2 5 9 and one of b = 3 40 41, the horizon is 9: a gives all, b gives 3 and 40, and a is read.
func (r *Replay) play(ctx context.Context, pick func(*file) bool) error {
	for {
		f, horizon := r.choose(pick)
		r.level(min(horizon, r.stop))
		if f == nil {
			return nil
		}
		if err := r.read(ctx, f); err != nil {
			return err
		}
	}
}

// choose returns the file to read next, or nil, and the horizon.
func (r *Replay) choose(pick func(*file) bool) (next *file, horizon int64) {
	var inTurn, lowest *file // files with untimed rows take turns
	for _, f := range r.files {
		if !pick(f) {
			continue
		}
		if f.hasUntimed() {
			if inTurn != nil || r.fault != nil && !f.hasTimed() {
				continue
			}
			inTurn = f
		}
		if f.hasTimed() && f.high <= r.stop && r.stop != never && (lowest == nil || f.high < lowest.high) {
			lowest = f
		}
	}
	switch {
	case lowest == nil && r.fault != nil:
		return nil, forever
	case lowest == nil:
		return inTurn, forever
	case inTurn != nil && !inTurn.live && !inTurn.hasTimed():
		return inTurn, lowest.high // it is sure to end, which the others may not be
	}
	return lowest, lowest.high
}

// level gives the machine the rows up to the horizon, and tells it what follows from that.
func (r *Replay) level(horizon int64) {
	greatest := int64(never)
	if horizon != never {
		r.giveTables(horizon)
	}
	ceiling := r.ceiling()
	for _, s := range r.sources {
		if s.Stream != nil && s.isTimed() && horizon != never {
			r.give(s, horizon, ceiling)
		}
		greatest = max(greatest, s.given)
	}
	if !r.begun && !slices.ContainsFunc(r.sources, r.mayStartEarlier) {
		if r.earliest == forever {
			r.earliest = r.start
		}
		r.begin(r.earliest)
	}
	for _, s := range r.sources {
		if s.Stream != nil && !s.ended && !slices.ContainsFunc(s.lanes, func(l *lane) bool { return !l.isDone() }) {
			s.ended = true
			r.machine.EndStream(s.Stream)
		}
	}
	if reached := min(horizon, greatest); reached > r.reached {
		r.reached = reached
		r.machine.Reach(reached)
	}
}

func (r *Replay) giveTables(horizon int64) {
	for _, s := range r.sources {
		if s.Table != nil && s.isTimed() {
			r.give(s, horizon, r.stop)
		}
	}
}

// ceiling returns the greatest time that a stream may give: one up to which every timed table has been read.
func (r *Replay) ceiling() int64 {
	ceiling := r.stop
	for _, f := range r.files {
		if f.isTable() && f.hasTimed() {
			ceiling = min(ceiling, max(f.high, never+1)-1)
		}
	}
	return ceiling
}

func (r *Replay) begin(first int64) {
	r.begun = true
	r.machine.Begin(first)
}

// mayStartEarlier reports whether a row of s that is not yet given could be on time, and earlier than all so far.
func (r *Replay) mayStartEarlier(s *source) bool {
	if !s.isTimed() || s.given >= r.earliest && uint64(s.given-r.earliest) >= uint64(s.lateness()) {
		return false
	}
	return slices.ContainsFunc(s.lanes, func(l *lane) bool {
		neverSeen := l.file.live && l.file.isMixed() && l.high == never && r.earliest != forever
		return !l.isDone() && !neverSeen && l.floor() <= r.stop
	})
}
