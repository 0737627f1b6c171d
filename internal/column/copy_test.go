package column

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var testTypes = []Type{Int, String, Double, String}

// randomRows returns n rows of testTypes. Some calls give no NULLs, since vectors then take other paths.
func randomRows(random *rand.Rand, n int) [][]Value {
	text := func() Value {
		return StringValue(strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(4)*random.IntN(9)))
	}
	rows, hasNulls := make([][]Value, n), random.IntN(2) == 0
	for i := range rows {
		rows[i] = []Value{IntValue(int64(random.Uint64())), text(), DoubleValue(random.NormFloat64()), text()}
		if hasNulls {
			c := random.IntN(len(testTypes))
			rows[i][c] = Null(testTypes[c])
		}
	}
	return rows
}

func batchOf(rows [][]Value) *Batch {
	b := NewBatch(testTypes...)
	for _, row := range rows {
		b.AppendValues(row...)
	}
	return b
}

// pick returns some rows, in any order and with padding among them, and their values.
func pick(random *rand.Rand, rows [][]Value) (picked []int32, values [][]Value) {
	for range random.IntN(10) {
		row, value := random.IntN(len(rows)+1)-1, []Value{Null(Int), Null(String), Null(Double), Null(String)}
		if row >= 0 {
			value = rows[row]
		}
		picked, values = append(picked, int32(row)), append(values, value)
	}
	return picked, values
}

func checkBatch(t *testing.T, after string, b *Batch, want [][]Value) {
	t.Helper()
	for c := range b.Columns {
		v := &b.Columns[c]
		if b.Len != len(want) || v.Len() != b.Len || len(v.Nulls) != 0 && len(v.Nulls) != b.Len {
			t.Fatalf("after %s: Len %d, %d words and %d nulls; want %d rows", after, b.Len, v.Len(), len(v.Nulls), len(want))
		}
		for row := range want {
			if got := v.Value(row); got != want[row][c] || got.Null && v.Words[row] != 0 {
				t.Fatalf("after %s: row %d, column %d is %+v with word %d; want %+v", after, row, c, got, v.Words[row], want[row][c])
			}
		}
	}
}

func TestBatchAgreesWithAListOfRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	b := NewBatch(testTypes...)
	var want [][]Value
	for range 5000 {
		rows := randomRows(random, 1+random.IntN(12))
		src, from := batchOf(rows), random.IntN(len(rows))
		to := from + random.IntN(len(rows)-from+1)
		var did string
		switch random.IntN(8) {
		case 0:
			b.AppendRow(src, from)
			did, want = "AppendRow", append(want, rows[from])
		case 1:
			picked, values := pick(random, rows)
			b.AppendRows(src, picked)
			did, want = "AppendRows", append(want, values...)
		case 2, 3:
			b.AppendRange(src, from, to)
			did, want = "AppendRange", append(want, rows[from:to]...)
		case 4:
			var view Batch
			view.ViewOf(src, from, to)
			checkBatch(t, "ViewOf", &view, rows[from:to])
			b.AppendRange(&view, 0, view.Len)
			did, want = "AppendRange of a view", append(want, rows[from:to]...)
		case 5:
			var kept []int32
			for row := range want {
				if random.IntN(3) > 0 {
					want[len(kept)], kept = want[row], append(kept, int32(row))
				}
			}
			b.Keep(kept)
			did, want = "Keep", want[:len(kept)]
		case 6:
			n := random.IntN(len(want) + 1)
			b.Truncate(n)
			did, want = "Truncate", want[:n]
		default:
			b.Reset()
			did, want = "Reset", nil
		}
		// A copy must not depend on its source.
		for c := range src.Columns {
			clear(src.Columns[c].Bytes)
		}
		checkBatch(t, did, b, want)
	}
}

func TestGatherNeverWritesToTheArenaThatItBorrows(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	b := NewBatch(testTypes...)
	for range 500 {
		rows, extra := randomRows(random, 8), randomRows(random, 2)
		src := batchOf(rows)
		picked, want := pick(random, rows)
		b.Len = len(picked)
		for c := range b.Columns {
			b.Columns[c].Gather(&src.Columns[c], picked)
		}
		checkBatch(t, "Gather", b, want)

		src.AppendValues(extra[0]...)
		b.AppendValues(extra[1]...)
		checkBatch(t, "appending to both", b, append(want, extra[1]))
		b.Reset()
		b.AppendValues(extra[1]...)
		checkBatch(t, "reusing the borrower", src, append(rows, extra[0]))
	}
}

func TestPoolKeepsRowsAndReclaimsMemory(t *testing.T) {
	const most = 100
	random := rand.New(rand.NewPCG(3, 1))
	p := NewPool(testTypes...)
	var numbers []int32
	var want [][]Value
	for step := range 30000 {
		switch {
		case step == 500:
			p.Clear()
			numbers, want = nil, nil
		case random.IntN(most) >= len(numbers):
			rows := randomRows(random, 2)
			numbers, want = append(numbers, p.Add(batchOf(rows).Columns, 1)), append(want, rows[1])
		default:
			i := random.IntN(len(numbers))
			p.Free(numbers[i])
			numbers, want = slices.Delete(numbers, i, i+1), slices.Delete(want, i, i+1)
		}
		if p.Live() != len(want) {
			t.Fatalf("step %d: Live = %d, want %d", step, p.Live(), len(want))
		}
		for i := 0; i < len(want) && step%20 == 0; i++ {
			if got := p.Row(int(numbers[i])); !slices.Equal(got, want[i]) {
				t.Fatalf("step %d: row %d is %+v, want %+v", step, numbers[i], got, want[i])
			}
		}
	}
	if p.Len > most || p.Size() > 16<<10 {
		t.Errorf("at most %d live rows take %d rows and %d bytes", most, p.Len, p.Size())
	}
}

func TestSelectionSlice(t *testing.T) {
	for _, s := range []Selection{{From: 5}, {Rows: []int32{7, -1, 2, 2}}} {
		if part := s.Slice(1, 3); part.Row(0) != s.Row(1) || part.Row(1) != s.Row(2) {
			t.Errorf("%+v: Slice(1, 3) = %+v", s, part)
		}
	}
}
