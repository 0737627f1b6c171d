package stem

import (
	"slices"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// buildRun builds n rows, whose instant and level are their position, and whose group is its parity.
func buildRun(s *SteM, n int) {
	b, instants := column.NewBatch(types...), make([]int64, n)
	for i := range instants {
		instants[i] = s.Position() + int64(i)
		b.AppendValues(column.StringValue("key"), column.DoubleValue(float64(instants[i])), column.IntValue(instants[i]%2))
	}
	s.Build(column.Selection{Batch: b}, instants, nil)
}

// probeAt returns the positions that a driving tuple with some level joins.
func probeAt(p *Probe, instant int64, level float64) []int {
	given := column.NewBatch(types...)
	given.AppendValues(column.StringValue("key"), column.DoubleValue(level), column.IntValue(0))
	var in eddy.Tuples
	in.Begin(eddy.Driving, 0, 2, column.Selection{Batch: given}, []int64{instant})
	e := lineage.Entry{Word: 1}
	return slices.Sorted(slices.Values(visit(p, &in, []lineage.Entry{e}, 1)[e]))
}

func TestEvictKeepsWhatAReaderCanStillNeed(t *testing.T) {
	const n = 2 * slack
	last100 := window.Spec{Rows: 100, Range: window.NoLimit}
	type reader struct {
		spec   window.Spec
		behind int64
		probed bool
	}
	for name, test := range map[string]struct {
		readers []reader
		want    int
	}{
		"no reader":             {nil, 0},
		"a bounded window":      {[]reader{{last100, 0, false}}, 100},
		"the slowest clock":     {[]reader{{last100, 0, true}, {last100, 50, true}}, 150},
		"the longest window":    {[]reader{{last100, 0, true}, {window.Spec{Rows: window.NoLimit, Range: 300}, 0, true}}, 300},
		"each partition":        {[]reader{{window.Spec{Key: []int{groupColumn}, Rows: 3, Range: window.NoLimit}, 0, true}}, 6},
		"unbounded, not probed": {[]reader{{window.Everything, 7, false}}, 7},
		"unbounded and probed":  {[]reader{{window.Everything, 0, true}}, n},
	} {
		s := New(types, false)
		var readers []*Reader
		for _, r := range test.readers {
			readers = append(readers, s.Open(r.spec, new(n-1-r.behind), r.probed))
		}
		buildRun(s, n)
		for _, r := range readers {
			r.Advance(n - 1)
		}
		s.Evict(new(Eviction))
		if rows, _, evictions := s.Usage(); rows != test.want || evictions != uint64(n-test.want) {
			t.Errorf("%s: %d rows held and %d evicted, want %d held", name, rows, evictions, test.want)
		}
	}
}

func TestDisownedKeysStartAfresh(t *testing.T) {
	s, clock := New(types, false), int64(slack-1)
	r := s.Open(window.Spec{Key: []int{groupColumn}, Rows: 2, Range: window.NoLimit}, &clock, true)
	s.Disown = func(rows *column.Batch, keep []bool) {
		for row := range keep {
			keep[row] = keep[row] && rows.Columns[groupColumn].Int(row) == 1
		}
	}
	buildRun(s, slack)
	r.Advance(clock)
	s.Evict(new(Eviction))
	buildRun(s, 2)
	r.Advance(clock + 2)
	got := probeAt(&Probe{Item: 1, Reader: r, Workspace: new(Workspace)}, clock+2, 0)
	if want := []int{slack - 1, slack, slack + 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARangeOverALongChainUsesTheOrderedIndex(t *testing.T) {
	s, level := New(types, false), plan.NewColumn(0, levelColumn, column.Double)
	p := &Probe{Item: 1, Reader: s.Open(window.Everything, new(int64), true), Workspace: new(Workspace)}
	p.Links = []Link{{level, plan.LessEqual, level}}
	buildRun(s, 5000)
	if got, want := probeAt(p, 5000, 2.5), []int{0, 1, 2}; !slices.Equal(got, want) {
		t.Errorf("the probe offered %d rows, want only %v", len(got), want)
	}
}

func TestACurrentProbeLooksAtItsReadersClock(t *testing.T) {
	s := New(types, false)
	r := s.Open(window.Spec{Rows: 2, Range: window.NoLimit}, new(int64(6)), true)
	buildRun(s, 10)
	if got, want := probeAt(&Probe{Item: 1, Reader: r, Current: true, Workspace: new(Workspace)}, 1, 0), []int{5, 6}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReadersShareAnIndexUntilTheLastCloses(t *testing.T) {
	s, key := New(types, false), plan.NewColumn(0, keyColumn, column.String)
	buildRun(s, 1000)
	size := func() int { _, bytes, _ := s.Usage(); return bytes }
	bare, sizes, readers := size(), []int{}, []*Reader{}
	for _, rows := range []int64{5, 500} {
		r := s.Open(window.Spec{Rows: rows, Range: window.NoLimit}, new(int64), true)
		probeAt(&Probe{Item: 1, Reader: r, Links: []Link{{key, plan.Equal, key}}, Workspace: new(Workspace)}, 1000, 0)
		sizes, readers = append(sizes, size()), append(readers, r)
	}
	for _, r := range readers {
		r.Close()
		sizes = append(sizes, size())
	}
	if indexed := sizes[0]; indexed <= bare || !slices.Equal(sizes, []int{indexed, indexed, indexed, 0}) || s.IsRead() {
		t.Errorf("from %d bytes, two opens and two closes gave %v; IsRead = %v", bare, sizes, s.IsRead())
	}
}
