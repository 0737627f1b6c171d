package keys

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
)

// randomValue favours the values whose fingerprints could be confused.
func randomValue(random *rand.Rand, t column.Type, spread int) column.Value {
	if t == column.Int {
		bases := []uint64{0, hashedMark, nullPrint, 1 << 63, 1<<64 - 2}
		return column.Value{Type: t, Word: bases[random.IntN(len(bases))] + uint64(random.IntN(spread))}
	}
	padding := strings.Repeat([]string{"\x00", "\xa5", "a"}[random.IntN(3)], random.IntN(11))
	if n := random.IntN(spread); n > 0 {
		return column.StringValue(fmt.Sprint(padding, n))
	}
	return column.StringValue(padding)
}

func randomKeys(random *rand.Rand, types []column.Type, n, spread int) *column.Batch {
	b, hasNulls := column.NewBatch(types...), random.IntN(2) == 0
	for b.Len < n {
		row := make([]column.Value, len(types))
		for c, t := range types {
			if row[c] = randomValue(random, t, spread); hasNulls && random.IntN(8) == 0 {
				row[c] = column.Null(t)
			}
		}
		b.AppendValues(row...)
	}
	return b
}

func nameOf(b *column.Batch, row int) string {
	var name []byte
	for _, v := range b.Row(row) {
		name = v.AppendKey(name)
	}
	return string(name)
}

// A model is a table as a map, with the numbering that a table promises.
type model struct {
	ids   map[string]int32
	freed []int32
}

func (m *model) find(name string) int32 {
	if id, found := m.ids[name]; found {
		return id
	}
	return None
}

func (m *model) intern(name string) int32 {
	if m.find(name) == None {
		m.ids[name] = int32(len(m.ids))
		if last := len(m.freed) - 1; last >= 0 {
			m.ids[name], m.freed = m.freed[last], m.freed[:last]
		}
	}
	return m.ids[name]
}

func TestTableAgreesWithAMap(t *testing.T) {
	for _, types := range [][]column.Type{
		{}, {column.Int}, {column.String}, {column.Int, column.Int}, {column.String, column.Int, column.String},
	} {
		for _, spread := range []int{1, 4, 300} {
			t.Run(fmt.Sprintf("%v %d", types, spread), func(t *testing.T) { churn(t, types, spread) })
		}
	}
}

func churn(t *testing.T, types []column.Type, spread int) {
	random := rand.New(rand.NewPCG(uint64(spread), 1))
	table, want := New(types...), model{ids: map[string]int32{}}
	var ids []int32
	for step := range 600 {
		key := randomKeys(random, types, 1+random.IntN(40), spread)
		answer := want.intern
		switch action := random.IntN(4); {
		case step == 200:
			table.Clear()
			want = model{ids: map[string]int32{}}
			continue
		case step == 500:
			key = randomKeys(random, types, 9000, spread)
			table.Reserve(100)
			fallthrough
		case action == 0:
			ids = table.Intern(key.Columns, key.Len, ids)
		case action == 1:
			ids = ids[:0]
			for row := range key.Len {
				ids = append(ids, table.InternRow(key.Columns, row))
			}
		default:
			ids, answer = table.Find(key.Columns, key.Len, ids), want.find
		}
		for row := range key.Len {
			name := nameOf(key, row)
			if id := answer(name); ids[row] != id || id != None && nameOf(table.Keys(), int(id)) != name {
				t.Fatalf("step %d: %+v has number %d, want %d", step, key.Row(row), ids[row], id)
			}
		}
		for row := range random.IntN(key.Len + 1) {
			if name := nameOf(key, row); want.find(name) != None {
				table.Delete(ids[row])
				delete(want.ids, name)
				want.freed = append(want.freed, ids[row])
			}
		}
		if table.Len() != len(want.ids) || table.Limit() != len(want.ids)+len(want.freed) {
			t.Fatalf("step %d: Len = %d, Limit = %d; want %d keys and %d freed", step, table.Len(), table.Limit(), len(want.ids), len(want.freed))
		}
	}
}

func TestSharedDeletesAKeyWithItsLastUser(t *testing.T) {
	b := column.NewBatch(column.String)
	b.AppendValues(column.StringValue("a"))
	b.AppendValues(column.StringValue("b"))
	s := NewShared(column.String)
	acquire := func(row int, wantID int32, wantNew bool) {
		t.Helper()
		if id, isNew := s.Acquire(b.Columns, row); id != wantID || isNew != wantNew || s.IsLast(id) != wantNew {
			t.Fatalf("Acquire = %d, %v; want %d, %v", id, isNew, wantID, wantNew)
		}
	}
	acquire(0, 0, true)
	acquire(0, 0, false)
	for _, want := range [][]int32{{0, None}, {None, None}} {
		s.Release(0)
		if got := s.Find(b.Columns, 2, nil); !slices.Equal(got, want) {
			t.Fatalf("Find = %v, want %v", got, want)
		}
	}
	acquire(1, 0, true)
}
