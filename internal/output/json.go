package output

import (
	"io"
	"slices"
	"strconv"
	"strings"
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
	queries perQuery[jsonQuery]
	results *engine.Results

	lines []line // one for each result
	texts []byte // what they refer to

	stamp   []byte // `,"ts":"…","op":"` for instant
	instant int64

	tail    []byte // the line from stamp on, for the fields below; empty if there is none
	row     int32
	removed bool
	columns unique.Handle[string]
	keys    []string // their lines
}

// jsonQuery holds the parts of a line that are the same for all of a query's results.
type jsonQuery struct {
	head     []byte                // `{"query":"NAME"`
	columns  unique.Handle[string] // for each column `"NAME":` and a newline, with a comma before all but the first
	template bool
}

// A line is what [Encoder.Reset] fetches for a result.
type line struct {
	own      []byte // a template's id, or another query's head
	template bool
	tagged   bool
}

// NewEncoder returns an Encoder.
func NewEncoder() *Encoder {
	return &Encoder{queries: perQuery[jsonQuery]{build: newJSONQuery}}
}

func newJSONQuery(q *engine.Query) jsonQuery {
	keys := make([]byte, 0, 128)
	for i, c := range q.Columns {
		if i > 0 {
			keys = append(keys, ',')
		}
		keys = append(literal.AppendQuoted(keys, []byte(c.Name)), ":\n"...)
	}
	head := append(make([]byte, 0, len(`{"query":""`)+len(q.Name)), `{"query":`...)
	return jsonQuery{literal.AppendQuoted(head, []byte(q.Name)), unique.Make(string(keys)), q.Template}
}

// Reset starts on a batch of results.
//
// Among many queries or instances, a result's name, id and tags are seldom in a cache. Here they are fetched in short
// loops whose turns do not depend on each other, so the processor waits for many at once.
func (e *Encoder) Reset(results *engine.Results) {
	e.results, e.tail = results, e.tail[:0]
	lines := slices.Grow(e.lines[:0], len(results.List))[:len(results.List)]
	for i := range results.List {
		r, l := &results.List[i], &lines[i]
		j := e.queries.get(results, r.Query)
		if l.template, l.tagged = j.template, false; !j.template {
			l.own = j.head
			continue
		}
		q := results.Query(r.Query)
		l.own, l.tagged = q.InstanceID(r.Instance), q.HasTags(r.Instance)
	}
	texts := e.texts[:0]
	for i := range lines {
		texts = append(texts, lines[i].own...)
		lines[i].own = texts[len(texts)-len(lines[i].own):]
	}
	e.lines, e.texts = lines, texts
}

// Append appends the line of the batch's ith result, with its newline. A seq of 0 is left out.
func (e *Encoder) Append(dst []byte, i int, seq uint64) []byte {
	r := &e.results.List[i]
	j := &e.queries.entries[r.Query].value
	if j.template {
		dst = e.AppendInstance(append(dst, j.head...), i)
	} else {
		dst = append(dst, e.lines[i].own...)
	}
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
	l := &e.lines[i]
	if l.template {
		dst = literal.AppendQuoted(append(dst, `,"id":`...), l.own)
	}
	if r := &e.results.List[i]; l.tagged {
		dst = appendTags(dst, e.results.Query(r.Query), r.Instance)
	}
	return dst
}

// Tail returns the part of the ith result's line after the seq, which is valid until the next call,
// and whether it is that of the batch's last result to be encoded.
func (e *Encoder) Tail(i int) (tail []byte, repeated bool) {
	r := &e.results.List[i]
	j := &e.queries.entries[r.Query].value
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
	if j.columns != e.columns {
		e.keys = slices.AppendSeq(e.keys[:0], strings.Lines(j.columns.Value()))
	}
	for c, key := range e.keys {
		e.tail = literal.AppendJSON(append(e.tail, key[:len(key)-1]...), &e.results.Rows.Columns[c], int(r.Row))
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
