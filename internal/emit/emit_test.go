package emit

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
)

// A line is a result with its value written out. The greatest value stands for NULL, which sorts last.
type line struct {
	instant         int64
	query, instance uint32
	sign, value     int
	cause           int64
}

const null = 3

func compareLines(a, b line) int {
	return cmp.Or(cmp.Compare(a.instant, b.instant), cmp.Compare(a.cause, b.cause), cmp.Compare(a.query, b.query),
		cmp.Compare(a.instance, b.instance), cmp.Compare(a.sign, b.sign), cmp.Compare(a.value, b.value))
}

func randomLines(random *rand.Rand) []line {
	lines := make([]line, random.IntN(1<<random.IntN(9)))
	for i := range lines {
		lines[i] = line{random.Int64N(5) - 2, random.Uint32N(2), random.Uint32N(2), 1, random.IntN(null + 1), 0}
	}
	return lines
}

// fill gives b some lines. Neighbours with one value and cause share a row.
func fill(b *Buffer, lines []line) {
	b.Reset()
	for i, l := range lines {
		if i == 0 || l.value != lines[i-1].value || l.cause != lines[i-1].cause {
			value := column.IntValue(int64(l.value))
			if l.value == null {
				value = column.Null(column.Int)
			}
			b.Rows.AppendValues(column.StringValue("same"), value)
			b.Causes = append(b.Causes, uint64(l.cause))
		}
		b.List = append(b.List, Result{l.instant, l.query, l.instance, int32(b.Rows.Len - 1), l.sign < 0})
	}
}

func read(b *Buffer) (lines []line) {
	for _, r := range b.List {
		l := line{r.Instant, r.Query, r.Instance, 1, null, int64(b.Causes[r.Row])}
		if r.Removed {
			l.sign = -1
		}
		if v := b.Rows.Columns[1].Value(int(r.Row)); !v.Null {
			l.value = int(v.Int())
		}
		lines = append(lines, l)
	}
	return lines
}

// forSeeds runs a check many times with one workspace and buffer, as the engine does.
func forSeeds(t *testing.T, check func(*rand.Rand, *Workspace, *Buffer) (got, want []line)) {
	t.Helper()
	w, b := new(Workspace), &Buffer{Rows: column.NewBatch(column.String, column.Int)}
	for seed := range uint64(1000) {
		if got, want := check(rand.New(rand.NewPCG(seed, 1)), w, b); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}

func TestNetAgreesWithCounting(t *testing.T) {
	forSeeds(t, func(random *rand.Rand, w *Workspace, b *Buffer) (got, want []line) {
		lines, weights, changes := randomLines(random), map[line]int{}, Changes(random.IntN(3))
		for i, l := range lines {
			lines[i].sign = 2*random.IntN(2) - 1
			weights[l] += lines[i].sign
		}
		for l, weight := range weights {
			switch {
			case changes == Deletions:
				weight = -weight
			case changes == Both && weight < 0:
				l.sign, weight = -1, -weight
			}
			want = append(want, slices.Repeat([]line{l}, max(weight, 0))...)
		}
		slices.SortFunc(want, compareLines)
		fill(b, lines)
		w.Net(b, changes)
		return read(b), want
	})
}

func TestOrderDrivenSortsByInstantCauseAndValue(t *testing.T) {
	forSeeds(t, func(random *rand.Rand, w *Workspace, b *Buffer) (got, want []line) {
		lines, how := randomLines(random), Driven{Merged: random.IntN(2) == 0, Joined: random.IntN(2) == 0}
		for i := range lines {
			// A cause belongs to one instant. Within a block, causes follow time.
			if lines[i].cause = 10*(lines[i].instant+2) + random.Int64N(3); how.Merged {
				lines[i].cause += 1000 * random.Int64N(2)
			}
		}
		fill(b, lines)
		w.OrderDriven(b, how)
		slices.SortStableFunc(lines, func(a, b line) int {
			if how.Joined {
				return compareLines(a, b)
			}
			return cmp.Or(cmp.Compare(a.instant, b.instant), cmp.Compare(a.cause, b.cause))
		})
		return read(b), lines
	})
}

func TestTicksLeavesOneResultPerInstantAndInstance(t *testing.T) {
	forSeeds(t, func(random *rand.Rand, w *Workspace, b *Buffer) (got, want []line) {
		lines, distinct := randomLines(random), map[line]bool{}
		for i := range lines {
			lines[i].value = 0
			distinct[lines[i]] = true
		}
		fill(b, lines)
		w.Ticks(b)
		return read(b), slices.SortedFunc(maps.Keys(distinct), compareLines)
	})
}
