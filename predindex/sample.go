package predindex

import (
	"math/rand/v2"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/lineage"
)

const sampleSize = 32 // tuples

// A sample is a few recent rows of each item, paired up as tuples, by which anchors are judged.
type sample struct {
	recent *column.Batch // rows that began tuples
	tuples eddy.Tuples
	cost   float64 // nanoseconds spent on estimates since it was last reset

	rows     []int32
	instants []int64
	others   [][]int32
	live     []lineage.Entry
	strips   strips
	out      eddy.Output
}

// refresh takes in tuples from next on, or the last ones if few are left. Small batches add up over several calls.
func (s *sample) refresh(in *eddy.Tuples, next int, items []Item) {
	source := &in.Items[in.Start]
	if s.recent == nil {
		s.recent, s.others = column.NewBatch(source.Batch.Types()...), make([][]int32, len(items))
	}
	end := min(next+sampleSize, in.Len)
	fresh := min(end, sampleSize)
	s.rows = s.rows[:0]
	for row := max(s.recent.Len+fresh-sampleSize, 0); row < s.recent.Len; row++ {
		s.rows = append(s.rows, int32(row))
	}
	s.recent.Keep(s.rows)
	for tuple := end - fresh; tuple < end; tuple++ {
		s.recent.AppendRow(source.Batch, int(source.Row(tuple)))
	}
	s.instants = s.instants[:0]
	for range s.recent.Len {
		s.instants = append(s.instants, in.Instants[end-1])
	}
	s.tuples.Begin(in.Cause, in.Start, len(items), column.Selection{Batch: s.recent}, s.instants)
}

// pair gives the sample the newest rows of the other items. They are not copied, so this comes before each use.
func (s *sample) pair(items []Item) {
	if s.recent == nil {
		return
	}
	s.tuples.Sources = lineage.Only(s.tuples.Start)
	for i, item := range items {
		if i == s.tuples.Start || item.Rows == nil || item.Rows.Len == 0 {
			continue
		}
		s.others[i] = s.others[i][:0]
		for tuple := range s.tuples.Len {
			s.others[i] = append(s.others[i], int32(item.Rows.Len-1-tuple%item.Rows.Len))
		}
		s.tuples.Join(i, column.Selection{Batch: item.Rows, Rows: s.others[i]})
	}
}

// estimate returns the selectivity of each test of a part, reusing selectivity. It runs the sample through
// one page of the part's slots. The prior counts as one more trial, so that nothing seems impossible.
func (s *sample) estimate(p part, random *rand.Rand, selectivity []float64) []float64 {
	selectivity = selectivity[:0]
	n := min(p.size(), lineage.PageSize)
	stride := p.size() / n
	first := p.from + random.IntN(p.size()-(n-1)*stride)
	s.live = s.live[:0]
	for tuple := range s.tuples.Len {
		s.live = append(s.live, lineage.Entry{Word: 1<<n - 1, Tuple: int32(tuple)})
	}
	for i, t := range p.shape.tests {
		passed, trials := prior(t.kind), 1.0
		if len(s.live) > 0 && (t.kind.isRange() || t.kind.isPattern()) && s.tuples.Sources.Covers(t.tester.about().needs) {
			s.strips = strips{s.strips.masks[:0], s.strips.starts[:0], s.strips.bounds[:0]}
			for slot := range n {
				s.strips.add(slot, p.shape.bound(first+slot*stride, i))
			}
			s.out.Reset(&s.tuples, len(s.live))
			s.cost += t.tester.filter(&s.tuples, s.live, &s.strips, &s.out).Cost
			_, pairs := lineage.Count(s.out.Live)
			passed, trials = passed+float64(pairs), trials+float64(n*len(s.live))
		}
		selectivity = append(selectivity, passed/trials)
	}
	return selectivity
}
