package why

import (
	"cmp"
	"sort"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
	"github.com/eddyq/eddyq/window"
)

// logs returns the rows of an item's source that the engine has, and those that follow up to the trial's instant.
func (t *trial) logs(it *item) [2]*window.Log {
	if it.stored == nil {
		switch it.stored = it.Source.SteM.Log(); {
		case t.plan.Plain && !it.frozen: // it sees rows as they arrive, and none that is stored
			it.stored, it.coming = &window.Log{Rows: column.NewBatch(it.stored.Rows.Types()...)}, t.rowsToCome(it.Source)
		case it.Track != nil:
			it.stored, it.coming = it.Track, t.fed(it)
		case it.Disk != nil:
			it.stored, it.coming = t.fromDisk(it), t.rowsToCome(it.Source)
		case it.inner != nil:
			it.coming = t.outputToCome(it)
		default:
			it.coming = t.rowsToCome(it.Source)
		}
	}
	return [2]*window.Log{it.stored, it.coming}
}

// rowsToCome returns the rows of a stream that wait for its watermark, and the trial's own among them.
func (t *trial) rowsToCome(s *compile.Source) *window.Log {
	if t.coming[s] != nil {
		return t.coming[s]
	}
	log := &window.Log{Rows: column.NewBatch(s.SteM.Rows().Types()...)}
	if t.coming[s] = log; s.Stream == nil {
		return log
	}
	all := newBuffer(s.Stream.Types())
	if !t.plan.Plain && t.spend(costOfCopy*t.Engine.SourceStatus(s.Stream).Pending) {
		t.Engine.Waiting(s, t.at, func(rows column.Selection, instants []int64) {
			for i, instant := range instants {
				all.Rows.AppendRow(rows.Batch, int(rows.Row(i)))
				all.Add(0, instant, false)
			}
		})
	}
	for _, a := range t.extra {
		if a.stream == s.Stream {
			all.Rows.AppendValues(a.row...)
			all.Add(0, a.instant, false)
		}
	}
	t.work.SortByInstant(all)
	t.record(log, all, s.SteM.Position())
	return log
}

// outputToCome returns what the node that an item reads is still to give.
func (t *trial) outputToCome(it *item) *window.Log {
	log := &window.Log{Rows: column.NewBatch(it.Source.SteM.Rows().Types()...)}
	out := t.output(it.inner)
	for range out.List {
		log.Rows.Columns[it.width()].AppendWord(uint64(it.inner.use.Owner))
	}
	own := column.Batch{Len: out.Rows.Len, Columns: out.Rows.Columns[:it.width()]}
	t.record(log, &emit.Buffer{Rows: &own, List: out.List}, it.Source.SteM.Position())
	return log
}

// record fills an empty log with changes, and numbers them from a position.
func (t *trial) record(log *window.Log, b *emit.Buffer, position int64) {
	t.spend(costOfCopy * len(b.List))
	rows := rowNumbers(b.List)
	for c := range b.Rows.Columns {
		log.Rows.Columns[c].AppendRows(&b.Rows.Columns[c], rows)
	}
	for i, r := range b.List {
		log.Rows.Columns[len(log.Rows.Columns)-1].AppendWord(uint64(position + int64(i)))
		log.Instants, log.Removes = append(log.Instants, r.Instant), append(log.Removes, r.Removed)
	}
	log.Rows.Len = len(b.List)
}

// fed returns the rows that a track is still to get.
func (t *trial) fed(it *item) *window.Log {
	fed := &window.Log{Rows: column.NewBatch(it.Track.Rows.Types()...)}
	for _, log := range []*window.Log{it.Source.SteM.Log(), t.rowsToCome(it.Source)} {
		from, to := countUpTo(log, it.clock), countUpTo(log, t.at)
		if from >= to || !t.spend(costOfCopy*(to-from)) {
			continue
		}
		in, mark := expr.Input{Len: to - from, Items: []column.Selection{{Batch: log.Rows, From: from}}}, t.scratch.Mark()
		for c, e := range it.feed {
			if e.Op == plan.Position {
				e = plan.NewColumn(0, len(log.Rows.Columns)-1, column.Int)
			}
			fed.Rows.Columns[c].AppendRange(expr.Compile(e).Eval(&in, &t.scratch), 0, in.Len)
		}
		t.scratch.Release(mark)
		fed.Rows.Len, fed.Instants = fed.Rows.Len+in.Len, append(fed.Instants, log.Instants[from:to]...)
	}
	return fed
}

// fromDisk returns the rows of a DISK window, and those of its stream that the clock has yet to reach.
func (t *trial) fromDisk(it *item) *window.Log {
	stream := it.Source.SteM.Log()
	log := &window.Log{Rows: column.NewBatch(stream.Rows.Types()...)}
	it.Disk.Remaining(it.clock, func(page *stem.Page) bool {
		log.Rows.AppendRange(&page.Rows, 0, page.Rows.Len)
		log.Instants = append(log.Instants, page.Instants...)
		return t.spend(costOfPage * page.Rows.Len)
	})
	if err := it.Disk.Disk().Err(); err != nil {
		t.doubt = cmp.Or(t.doubt, "a DISK window has failed: "+err.Error())
	}
	if from, to := countUpTo(stream, it.clock), countUpTo(stream, t.at); from < to && t.spend(costOfCopy*(to-from)) {
		log.Rows.AppendRange(stream.Rows, from, to)
		log.Instants = append(log.Instants, stream.Instants[from:to]...)
	}
	return log
}

// countUpTo returns the number of a log's rows that have come by an instant.
func countUpTo(log *window.Log, instant int64) int {
	return sort.Search(len(log.Instants), func(i int) bool { return log.Instants[i] > instant })
}
