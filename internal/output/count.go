package output

import (
	"io"
	"strconv"

	"github.com/eddyq/eddyq/internal/engine"
)

type countWriter struct {
	buffer
	queries []Query
	counts  perQuery[uint64]
	byName  map[string]uint64 // of the queries that have been taken out of counts
}

// NewCount returns a Writer that prints `NAME COUNT` for each of the queries, in their order, when it is closed.
func NewCount(to io.Writer, queries []Query) Writer {
	w := &countWriter{buffer: buffer{to: to}, queries: queries, byName: map[string]uint64{}}
	w.counts.build = func(q *engine.Query) uint64 {
		w.settle(q.ID)
		return 0
	}
	return w
}

func (w *countWriter) Write(results *engine.Results) {
	for list := results.List; len(list) > 0; {
		id, run := list[0].Query, 1
		for run < len(list) && list[run].Query == id {
			run++
		}
		*w.counts.get(results, id) += uint64(run)
		list = list[run:]
	}
}

// settle puts the count of the last query to have an id under its name.
func (w *countWriter) settle(id uint32) {
	if e := &w.counts.entries[id]; e.query != nil {
		w.byName[e.query.Name] += e.value
	}
}

func (w *countWriter) Close() error {
	counts := make([]uint64, len(w.queries))
	for id, e := range w.counts.entries {
		if e.query != nil && id < len(counts) && w.queries[id].Name == e.query.Name { // as is usual, and spares the map
			counts[id] = e.value
		} else {
			w.settle(uint32(id))
		}
	}
	w.counts.entries = nil
	for i, q := range w.queries {
		w.text = append(append(w.text, q.Name...), ' ')
		w.text = append(strconv.AppendUint(w.text, counts[i]+w.byName[q.Name], 10), '\n')
		w.spill()
	}
	return w.Flush()
}
