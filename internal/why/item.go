package why

import (
	"cmp"
	"hash/fnv"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// An item is an entry of a block's FROM. Its rows have the columns that the engine stores, which end in a position,
// and then the instant at which each came.
type item struct {
	compile.Read
	written *plan.Item
	inner   *part
	on      []*plan.Expr
	feed    []*plan.Expr // for a track: its columns, in terms of the stream's
	types   []column.Type
	names   []string // of its own columns; empty for one that the text does not speak of
	clock   int64    // of its reader

	// The engine hides the groups that no reader would keep, and those are what a HAVING has to be told by.
	// So a relation is worked out afresh from what it reads, if all that is kept.
	afresh bool
	frozen bool // a plain filter's table, which is read as it stands

	stored, coming *window.Log
	found          map[search]*column.Batch
}

type search struct {
	at    int64
	terms string
}

func (t *trial) item(reader *part, written *plan.Item, r compile.Read) *item {
	it := &item{Read: r, written: written, clock: reader.clock, found: map[search]*column.Batch{}}
	it.types = r.Source.SteM.Rows().Types()
	if r.Track != nil {
		it.types = r.Track.Rows.Types()
	}
	it.types = append(it.types, column.Timestamp)
	if r.Inner != nil {
		it.inner = t.part(r.Inner)
		it.afresh = !it.inner.IsStream() && it.inner.clock == it.clock && it.inner.keepsAll()
	}
	if it.frozen = reader.use.Clock == nil && r.Source.Table != nil; it.frozen {
		it.Reader, it.clock = r.Source.Current, r.Source.Version
	}
	return it
}

// keepsAll reports whether the engine keeps every row that p's contents depend on.
func (p *part) keepsAll() bool {
	return !p.isHeld() && !slices.ContainsFunc(p.blocks, func(b *block) bool {
		return len(b.items) == 1 && !b.items[0].Window.Bounded() && b.items[0].Disk == nil
	})
}

func (it *item) positionColumn() int { return len(it.types) - 2 }
func (it *item) instantColumn() int  { return len(it.types) - 1 }

// width returns the number of its own columns.
func (it *item) width() int {
	if it.inner != nil {
		return len(it.inner.Columns)
	}
	return it.positionColumn()
}

// rows returns those that an item holds at an instant and that pass some terms, which read it as item 0.
func (t *trial) rows(it *item, at int64, terms []*plan.Expr) *column.Batch {
	key := search{at, termsKey(terms)}
	if it.found[key] != nil {
		return it.found[key]
	}
	rows := column.NewBatch(it.types...)
	switch {
	case !t.spend(costOfLookup):
	case it.afresh:
		all := it.number(t.contents(it.inner, at, it.inner.pushable(terms)))
		rows.AppendRows(all, t.passing(all, 0, all.Len, terms))
	case it.isTimed():
		t.copyBetween(rows, it, it.Window.Gone(at), it.Window.Edge(at), terms)
	default:
		rows = t.held(it, at, terms)
	}
	it.found[key] = rows
	return rows
}

// number gives the rows of a relation the item's further columns. A position has only to tell them apart, and to be
// the same in every search, so it is a hash of the row and of how many like it came before.
func (it *item) number(rows *column.Batch) *column.Batch {
	numbered := &column.Batch{Len: rows.Len, Columns: slices.Concat(rows.Columns, column.NewBatch(it.types[it.width():]...).Columns)}
	seen := map[uint64]uint64{}
	var key []byte
	for row := range rows.Len {
		hash := fnv.New64a()
		key = rowKey(key[:0], rows, row, it.width())
		hash.Write(key)
		seen[hash.Sum64()]++
		for c, word := range [...]uint64{0, hash.Sum64()>>2 + seen[hash.Sum64()], 0} {
			numbered.Columns[it.width()+c].AppendWord(word)
		}
	}
	return numbered
}

// passing returns those of rows [from, to) that pass some terms.
func (t *trial) passing(rows *column.Batch, from, to int, terms []*plan.Expr) (passed []int32) {
	if from >= to || !t.spend(costOfTest*(to-from)*max(len(terms), 1)) {
		return nil
	}
	program := expr.Compile(cmp.Or(plan.Conjoin(terms), plan.NewConst(column.BoolValue(true))))
	for ; from < to; from += chunk {
		mark := t.scratch.Mark()
		in := expr.Input{Len: min(chunk, to-from), Items: []column.Selection{{Batch: rows, From: from}}}
		truth := program.Eval(&in, &t.scratch)
		for i, word := range truth.Words {
			if word != 0 && !truth.IsNull(i) {
				passed = append(passed, int32(from+i))
			}
		}
		t.scratch.Release(mark)
	}
	return passed
}

// chunk bounds the scratch of an evaluation.
const chunk = 4096
