package output

import (
	"io"
	"strconv"
	"unique"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
)

// An Encoder writes results as lines of JSON:
//
//	{"query":"alert","id":"u1","tags":{"customer":"c7"},"seq":1,"ts":"2026-03-04T05:06:07.5Z","op":"+","row":{"price":12.75}}
//
// One row often matches many queries at once, so everything from "ts" on is encoded once for each run of
// neighbours that share it. An Encoder is for one goroutine.
type Encoder struct {
	queries perQuery[*jsonQuery]
	results *engine.Results

	stamp   []byte // `,"ts":"…","op":"` for instant
	instant int64

	tail    []byte // the line from stamp on, for the fields below; empty if there is none
	row     int32
	removed bool
	columns unique.Handle[string]
}

// jsonQuery holds the parts of a line that are the same for all of a query's results.
type jsonQuery struct {
	head    []byte                // `{"query":"NAME"`
	keys    [][]byte              // `"NAME":` for each column, with a comma before all but the first
	columns unique.Handle[string] // equal for queries with equal keys
}

// NewEncoder returns an Encoder.
func NewEncoder() *Encoder {
	return &Encoder{queries: perQuery[*jsonQuery]{build: newJSONQuery}}
}

func newJSONQuery(q *engine.Query) *jsonQuery {
	j := &jsonQuery{head: literal.AppendQuoted([]byte(`{"query":`), []byte(q.Name)), keys: make([][]byte, len(q.Columns))}
	var all []byte
	for i, c := range q.Columns {
		from := len(all)
		if i > 0 {
			all = append(all, ',')
		}
		all = append(literal.AppendQuoted(all, []byte(c.Name)), ':')
		j.keys[i] = all[from:]
	}
	j.columns = unique.Make(string(all))
	return j
}

// Reset starts on a batch of results.
func (e *Encoder) Reset(results *engine.Results) {
	e.results, e.tail = results, e.tail[:0]
}

// Append appends the line of the batch's ith result, with its newline. A seq of 0 is left out.
func (e *Encoder) Append(dst []byte, i int, seq uint64) []byte {
	r := &e.results.List[i]
	q := e.results.Query(r.Query)
	j := e.queries.get(q)
	dst = append(dst, j.head...)
	if q.Template {
		dst = appendInstance(dst, q, r.Instance)
	}
	if seq != 0 {
		dst = strconv.AppendUint(append(dst, `,"seq":`...), seq, 10)
	}
	if len(e.tail) == 0 || r.Row != e.row || r.Instant != e.instant || r.Removed != e.removed || j.columns != e.columns {
		e.encodeTail(r, j)
	}
	return append(dst, e.tail...)
}

func appendInstance(dst []byte, q *engine.Query, instance uint32) []byte {
	dst = literal.AppendQuoted(append(dst, `,"id":`...), q.InstanceID(instance))
	bare, before := len(dst), `,"tags":{`
	for name, value := range q.Tags(instance) {
		dst = literal.AppendQuoted(append(dst, before...), []byte(name))
		dst = literal.AppendQuoted(append(dst, ':'), value)
		before = ","
	}
	if len(dst) > bare {
		dst = append(dst, '}')
	}
	return dst
}

func (e *Encoder) encodeTail(r *engine.Result, j *jsonQuery) {
	if len(e.stamp) == 0 || r.Instant != e.instant {
		e.stamp = literal.AppendTimestamp(append(e.stamp[:0], `,"ts":"`...), r.Instant)
		e.stamp = append(e.stamp, `","op":"`...)
	}
	tail := append(e.tail[:0], e.stamp...)
	tail = append(append(tail, op(r)), `","row":{`...)
	for c, key := range j.keys {
		tail = literal.AppendJSON(append(tail, key...), &e.results.Rows.Columns[c], int(r.Row))
	}
	e.tail = append(tail, "}}\n"...)
	e.instant, e.row, e.removed, e.columns = r.Instant, r.Row, r.Removed, j.columns
}

type jsonWriter struct {
	buffer
	encoder *Encoder
}

// NewJSON returns a Writer that prints one JSON object for each result.
func NewJSON(to io.Writer) Writer {
	return &jsonWriter{buffer: buffer{to: to}, encoder: NewEncoder()}
}

func (w *jsonWriter) Write(results *engine.Results) {
	w.encoder.Reset(results)
	for i := range results.List {
		w.text = w.encoder.Append(w.text, i, 0)
		w.spill()
	}
}

func (w *jsonWriter) Close() error { return w.Flush() }
