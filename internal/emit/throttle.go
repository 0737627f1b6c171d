package emit

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/window"
)

// A Throttle drops the results that follow, too soon, one that passed with the same key.
// It takes results in order, with the period as their last column.
type Throttle struct {
	keys    *Keys
	quiet   []int64 // by key: until when
	sweepAt int
	once    bool
}

// NewThrottle returns a throttle by some columns of rows with the given types.
func NewThrottle(types []column.Type, by []int) *Throttle { return &Throttle{keys: NewKeys(types, by)} }

// NewOnce returns a throttle that passes each owner's first result and no other. It needs no period.
func NewOnce() *Throttle { return &Throttle{keys: NewKeys(nil, nil), once: true} }

// Run implements [Operator].
func (t *Throttle) Run(in *Buffer, span Span) *Buffer {
	ids, fresh := t.keys.Intern(in)
	t.quiet = Extend(t.quiet, t.keys.Limit())
	for _, id := range fresh {
		t.quiet[id] = window.Dawn
	}
	passed := in.List[:0]
	for i, r := range in.List {
		quiet := &t.quiet[ids[i]]
		if r.Instant < *quiet {
			continue
		}
		if passed, *quiet = append(passed, r), window.Never; !t.once {
			*quiet = window.Later(r.Instant, period(in, r))
		}
	}
	in.List = passed
	if t.keys.Len() > t.sweepAt && !t.once {
		for id, quiet := range t.quiet {
			if t.keys.Has(int32(id)) && quiet <= span.To {
				t.keys.Delete(int32(id))
			}
		}
		t.sweepAt = t.keys.Len() + t.keys.Limit()/2 + 1024
	}
	return in
}

// period returns a result's last column, an Interval. A NULL or negative one is no time at all.
func period(b *Buffer, r Result) int64 {
	return max(b.Rows.Columns[len(b.Rows.Columns)-1].Int(int(r.Row)), 0)
}

// Close implements [Operator].
func (t *Throttle) Close(owner Owner) {
	for id := range t.keys.Of(owner) {
		t.keys.Delete(id)
	}
}

// Size implements [Operator].
func (t *Throttle) Size() int { return t.keys.Size(8) }

// Weigh implements [Operator].
func (t *Throttle) Weigh(add func(Owner, int)) { t.keys.Weigh(t.Size(), nil, add) }

// Count implements [Operator].
func (t *Throttle) Count(owner Owner) int { return t.keys.Count(owner) }
