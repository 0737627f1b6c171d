package output

import (
	"io"
	"slices"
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

	instances []instance // one for each result
	ids       []byte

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

// An instance is what [Encoder.Reset] fetches for a result.
type instance struct {
	id     []byte
	tagged bool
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
//
// Among many instances, a result's id and tags are seldom in a cache. Here they are fetched in short loops whose
// turns do not depend on each other, so the processor waits for many at once.
func (e *Encoder) Reset(results *engine.Results) {
	e.results, e.tail = results, e.tail[:0]
	instances := slices.Grow(e.instances[:0], len(results.List))[:len(results.List)]
	for i, r := range results.List {
		q := results.Query(r.Query)
		instances[i] = instance{id: q.InstanceID(r.Instance)}
		for range q.Tags(r.Instance) {
			instances[i].tagged = true
		}
	}
	ids := e.ids[:0]
	for i := range instances {
		ids = append(ids, instances[i].id...)
		instances[i].id = ids[len(ids)-len(instances[i].id):]
	}
	e.instances, e.ids = instances, ids
}

// Append appends the line of the batch's ith result, with its newline. A seq of 0 is left out.
func (e *Encoder) Append(dst []byte, i int, seq uint64) []byte {
	r := &e.results.List[i]
	j := e.queries.get(e.results.Query(r.Query))
	dst = e.AppendInstance(append(dst, j.head...), i)
	if seq != 0 {
		dst = strconv.AppendUint(append(dst, `,"seq":`...), seq, 10)
	}
	if !e.hasTail(r, j) {
		e.encodeTail(r, j)
	}
	return append(dst, e.tail...)
}

// AppendInstance appends the part of the ith result's line between the query and the seq: its id and tags, if any.
func (e *Encoder) AppendInstance(dst []byte, i int) []byte {
	r := &e.results.List[i]
	q := e.results.Query(r.Query)
	if q.Template {
		dst = literal.AppendQuoted(append(dst, `,"id":`...), e.instances[i].id)
	}
	if e.instances[i].tagged {
		dst = appendTags(dst, q, r.Instance)
	}
	return dst
}

// Tail returns the part of the ith result's line after the seq, which is valid until the next call,
// and whether it is that of the batch's last result to be encoded.
func (e *Encoder) Tail(i int) (tail []byte, repeated bool) {
	r := &e.results.List[i]
	j := e.queries.get(e.results.Query(r.Query))
	if repeated = e.hasTail(r, j); !repeated {
		e.encodeTail(r, j)
	}
	return e.tail, repeated
}

func (e *Encoder) hasTail(r *engine.Result, j *jsonQuery) bool {
	return len(e.tail) > 0 && r.Row == e.row && r.Instant == e.instant && r.Removed == e.removed && j.columns == e.columns
}

func appendTags(dst []byte, q *engine.Query, instance uint32) []byte {
	before := `,"tags":{`
	for name, value := range q.Tags(instance) {
		dst = literal.AppendQuoted(append(dst, before...), []byte(name))
		dst = literal.AppendQuoted(append(dst, ':'), value)
		before = ","
	}
	return append(dst, '}')
}

func (e *Encoder) encodeTail(r *engine.Result, j *jsonQuery) {
	if len(e.stamp) == 0 || r.Instant != e.instant {
		e.stamp = literal.AppendTimestamp(append(e.stamp[:0], `,"ts":"`...), r.Instant)
		e.stamp = append(e.stamp, `","op":"`...)
	}
	e.tail = append(e.tail[:0], e.stamp...)
	e.tail = append(append(e.tail, op(r)), `","row":{`...)
	for c, key := range j.keys {
		e.tail = literal.AppendJSON(append(e.tail, key...), &e.results.Rows.Columns[c], int(r.Row))
	}
	e.tail = append(e.tail, "}}\n"...)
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
