package codec

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// jsonState is what a decoder keeps for JSON.
type jsonState struct {
	walker  walker
	lessons int // how many more of this chunk's records the layouts may learn from
	recent  int // the target to try first
}

// jsonRecord is the general path for the line at i. It returns where the next begins.
func (d *Decoder) jsonRecord(i int) (next int, fault *Error) {
	next = indexFrom(d.text, i, '\n') + 1
	record := trimEnding(d.text[i:next])
	text := d.text[:i+len(record)]
	start := rawjson.Space(text, i)
	switch {
	case len(record) > d.parser.limits.Row:
		return next, tooLong(record, d.parser.limits.Row)
	case start == len(text), d.isFence(record):
		return next, nil
	case text[start] != '{':
		return next, &Error{Schema: -1, Reason: errNotObject, Value: clip(record)}
	}
	legacy := d.isLegacy(record)
	if legacy {
		c := d.arena.keep(appendWindows1252(d.arena.bytes, record))
		text, record, start, i = d.arena.bytes, d.arena.text(c), start-i+c.from, c.from
	}
	w, b := &d.json.walker, d.builders[0]
	if len(d.builders) > 1 {
		if at, err := w.walk(d.parser.router, text, start, d.parser.limits.Depth); err != nil {
			return next, d.malformed(record, at-i, err)
		}
		if b, fault = d.route(w.cells[0]); fault != nil {
			return next, fault
		}
	}
	if at, err := w.walk(b.target, text, start, d.parser.limits.Depth); err != nil {
		return next, d.malformed(record, at-i, err)
	}
	if fault = d.commit(b, d.storeRow(b, w.cells)); fault == nil && d.json.lessons > 0 && !w.irregular && !legacy {
		d.json.lessons--
		b.layout.learn(b, w, d.text[:next], i)
	}
	return next, fault
}

// malformed returns the fault of a record that stops being JSON at the given offset.
func (d *Decoder) malformed(record []byte, at int, err error) *Error {
	switch {
	case errors.Is(err, rawjson.ErrDepth):
		err = tooDeep(d.parser.limits.Depth)
	case errors.Is(err, rawjson.ErrEnd):
		err = fmt.Errorf("%w (each object must be on one line if the first is)", err)
	case (errors.Is(err, rawjson.ErrValue) || errors.Is(err, rawjson.ErrNumber)) && isNonFinite(record[at:]):
		err = errNonFinite
	case !d.rewritten:
		err = fmt.Errorf("%w, at byte %d", err, at+1)
	}
	const context = 60
	if at <= context {
		return &Error{Schema: -1, Reason: err, Value: clip(record)}
	}
	from := at - context
	for from < at && !utf8.RuneStart(record[from]) {
		from++
	}
	return &Error{Schema: -1, Reason: err, Value: "…" + clip(record[from:])}
}

// isNonFinite reports whether text begins as Python writes a number that JSON cannot hold.
func isNonFinite(text []byte) bool {
	return bytes.HasPrefix(text, []byte("NaN")) || bytes.HasPrefix(text, []byte("Infinity"))
}
