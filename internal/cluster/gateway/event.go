package gateway

import (
	"bytes"
	"strconv"
)

// An event is one of a partition's server-sent events. Partitions are asked for those whatever the client wants, since
// lines say neither how far a filter has got nor whether an answer is complete. There are three forms:
//
//	id: 7\ndata: LINE\n\n      : keep-alive\nid: 7\n\n      event: end\ndata: {}\n\n
type event struct {
	place uint64
	line  []byte // nil in a keep-alive
	isEnd bool
}

var eventBreak = []byte("\n\n")

// wholeEvents is a [bufio.SplitFunc] that takes all the events that have come whole. A part of one is never given.
func wholeEvents(text []byte, _ bool) (advance int, events []byte, err error) {
	last := bytes.LastIndex(text, eventBreak)
	if last < 0 {
		return 0, nil, nil
	}
	return last + len(eventBreak), text[:last+len(eventBreak)], nil
}

func cutFirstEvent(text []byte) (e event, rest []byte) {
	first, text, _ := bytes.Cut(text, []byte("\n"))
	second, text, _ := bytes.Cut(text, []byte("\n"))
	id, hasID := bytes.CutPrefix(first, []byte("id: "))
	if line, hasData := bytes.CutPrefix(second, []byte("data: ")); hasData {
		e.line, e.isEnd = line, !hasID
	} else {
		id = bytes.TrimPrefix(second, []byte("id: "))
	}
	for _, digit := range id[:digitsIn(id)] {
		e.place = 10*e.place + uint64(digit-'0')
	}
	return e, bytes.TrimPrefix(text, []byte("\n"))
}

func cutLastEvent(text []byte) (before []byte, e event) {
	start := 0
	if at := bytes.LastIndex(text[:len(text)-len(eventBreak)], eventBreak); at >= 0 {
		start = at + len(eventBreak)
	}
	e, _ = cutFirstEvent(text[start:])
	return text[:start], e
}

// digitsIn returns how many digits a text begins with.
func digitsIn(text []byte) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

// A line is a result, a gap or the news of a rewrite, cut where the members partition and cursor go.
type line struct {
	place         uint64
	before, after []byte
	// instant is a result's ts without the Z, in which form the order of texts is that of times. Other lines have none.
	instant []byte
}

func cutLine(e event) line {
	if bytes.HasPrefix(e.line, []byte(`{"query":`)) {
		// Quotes in a string are escaped, so only a tag can look like the member, and its value is no number.
		for rest, found := e.line, true; found; {
			if _, rest, found = bytes.Cut(rest, []byte(`,"seq":`)); digitsIn(rest) > 0 {
				return cutResult(e, len(e.line)-len(rest)+digitsIn(rest))
			}
		}
	}
	return line{place: e.place, before: bytes.TrimSuffix(e.line, []byte("}")), after: []byte("}")}
}

// cutResult cuts a result where its seq ends, and leaves out the partition's own cursor.
func cutResult(e event, at int) line {
	l := line{place: e.place, before: e.line[:at], after: e.line[at:]}
	if own, hasCursor := bytes.CutPrefix(l.after, []byte(`,"cursor":"`)); hasCursor {
		_, l.after, _ = bytes.Cut(own, []byte(`"`))
	}
	l.instant, _, _ = bytes.Cut(bytes.TrimPrefix(l.after, []byte(`,"ts":"`)), []byte("Z"))
	return l
}

func (l *line) isRewrite() bool { return bytes.HasPrefix(l.before, []byte(`{"rewritten":`)) }

// appendTo appends the line as a client gets it.
func (l *line) appendTo(dst []byte, partition int, cursor []byte, asEvent bool) []byte {
	if asEvent {
		dst = append(append(append(dst, "id: "...), cursor...), "\ndata: "...)
	}
	dst = strconv.AppendInt(append(append(dst, l.before...), `,"partition":`...), int64(partition), 10)
	dst = append(append(append(dst, `,"cursor":"`...), cursor...), '"')
	if dst = append(append(dst, l.after...), '\n'); asEvent {
		dst = append(dst, '\n')
	}
	return dst
}
