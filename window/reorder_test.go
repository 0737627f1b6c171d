package window

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
)

// A slowReorder keeps every row that was on time, and works the watermark out from all of them.
type slowReorder struct {
	lateness int64
	admitted []event
}

func (s *slowReorder) watermark(now int64) (mark int64, started bool) {
	mark = math.MinInt64
	for _, e := range s.admitted {
		if e.instant <= now {
			mark, started = max(mark, e.instant-s.lateness), true
		}
	}
	return mark, started
}

func (s *slowReorder) push(instants []int64, firstID int, now int64) Lateness {
	late := Lateness{Earliest: Never}
	for row, t := range instants {
		if mark, _ := s.watermark(now); t >= mark {
			s.admitted, late.Earliest = append(s.admitted, event{t, firstID + row}), min(late.Earliest, t)
		} else {
			late.Rows, late.Needed = append(late.Rows, int32(row)), max(late.Needed, mark+s.lateness-t)
		}
	}
	return late
}

func (s *slowReorder) upTo(mark int64) []event {
	rows := slices.DeleteFunc(slices.Clone(s.admitted), func(e event) bool { return e.instant > mark })
	slices.SortStableFunc(rows, func(a, b event) int { return cmp.Compare(a.instant, b.instant) })
	return rows
}

func TestReorderAgreesWithSorting(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		slow := slowReorder{lateness: random.Int64N(2) * random.Int64N(12)}
		r := NewReorder(slow.lateness, []column.Type{column.Int, column.String})
		var got []event
		receive := func(rows column.Selection, instants []int64) {
			for i, instant := range instants {
				row := rows.Batch.Row(int(rows.Row(i)))
				if got = append(got, event{instant, int(row[0].Int())}); row[1].Text != fmt.Sprint("row ", row[0].Int()) {
					t.Fatalf("seed %d: received %+v", seed, row)
				}
			}
		}
		// On odd seeds some rows are ahead of the wall clock.
		for id, present := 0, int64(-30); present < 30; present += random.Int64N(5) {
			now := present + 100*int64(1-seed%2)
			rows, instants := column.NewBatch(column.Int, column.String), make([]int64, random.IntN(8))
			for i := range instants {
				instants[i] = present + random.Int64N(14) - 7
				rows.AppendValues(column.IntValue(int64(id+i)), column.StringValue(fmt.Sprint("row ", id+i)))
			}
			r.Tick(now, receive)
			if late, want := r.Push(rows, instants, now, receive), slow.push(instants, id, now); !slices.Equal(late.Rows, want.Rows) ||
				late.Needed != want.Needed || late.Earliest != want.Earliest {
				t.Fatalf("seed %d: Push(%v) = %+v, want %+v", seed, instants, late, want)
			}
			id += rows.Len
			want, wantStarted := slow.watermark(now)
			if mark, started := r.Watermark(); started != wantStarted || started && mark != want {
				t.Fatalf("seed %d: Watermark = %d, %v; want %d, %v", seed, mark, started, want, wantStarted)
			}
			if !slices.Equal(got, slow.upTo(want)) || r.Waiting() != len(slow.admitted)-len(got) {
				t.Fatalf("seed %d: %d waiting\n got %v\nwant %v", seed, r.Waiting(), got, slow.upTo(want))
			}
		}
		if r.Flush(receive); !slices.Equal(got, slow.upTo(Never)) {
			t.Fatalf("seed %d: after Flush\n got %v\nwant %v", seed, got, slow.upTo(Never))
		}
	}
}

func TestLatenessAcrossAllOfTimeDoesNotOverflow(t *testing.T) {
	instants := []int64{Clamp(math.MaxInt64), Clamp(math.MinInt64)}
	late := NewReorder(0, nil).Push(&column.Batch{Len: 2}, instants, Never, func(column.Selection, []int64) {})
	if want := (Lateness{Rows: []int32{1}, Needed: Never, Earliest: instants[0]}); !reflect.DeepEqual(late, want) {
		t.Errorf("got %+v, want %+v", late, want)
	}
}
