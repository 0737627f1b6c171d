package output

import (
	"io"
	"strconv"

	"github.com/eddyq/eddyq/internal/engine"
)

type countWriter struct {
	buffer
	queries []Query
	byName  map[string]*uint64
	counts  perQuery[*uint64]
}

// NewCount returns a Writer that prints `NAME COUNT` for each of the queries, in their order, when it is closed.
func NewCount(to io.Writer, queries []Query) Writer {
	w := &countWriter{buffer: buffer{to: to}, queries: queries, byName: map[string]*uint64{}}
	w.counts.build = func(q *engine.Query) *uint64 {
		if w.byName[q.Name] == nil {
			w.byName[q.Name] = new(uint64)
		}
		return w.byName[q.Name]
	}
	return w
}

func (w *countWriter) Write(results *engine.Results) {
	for list := results.List; len(list) > 0; {
		id, run := list[0].Query, 1
		for run < len(list) && list[run].Query == id {
			run++
		}
		*w.counts.get(results.Query(id)) += uint64(run)
		list = list[run:]
	}
}

func (w *countWriter) Close() error {
	for _, q := range w.queries {
		var count uint64
		if counted := w.byName[q.Name]; counted != nil {
			count = *counted
		}
		w.text = append(append(w.text, q.Name...), ' ')
		w.text = append(strconv.AppendUint(w.text, count, 10), '\n')
		w.spill()
	}
	return w.Flush()
}
