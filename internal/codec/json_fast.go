package codec

import (
	"bytes"

	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// prepareJSON lets the layouts learn from another chunk. One that is full starts afresh, since the input may have changed.
func (d *Decoder) prepareJSON() {
	d.json.lessons = maxLessons
	for _, b := range d.builders {
		if b.layout.full {
			b.layout = layout{}
		}
	}
}

// jsonRuns reads good rows that fit some target's layout, from i on. It returns the offset of the first other record.
func (d *Decoder) jsonRuns(i int) int {
	for misses := 0; misses < len(d.builders) && i < d.end; misses++ {
		if next := d.jsonRun(d.builders[d.json.recent], i); next > i {
			i, misses = next, 0
		}
		if d.json.recent++; d.json.recent == len(d.builders) {
			d.json.recent = 0
		}
	}
	return i
}

func (d *Decoder) jsonRun(b *builder, i int) int {
	if b.layout.start == nil {
		return i
	}
	from := b.rows
	for i < d.end {
		b.reserve()
		next := d.jsonRow(b, i)
		if next < 0 || next-i > d.parser.limits.Row {
			b.abandon()
			break
		}
		b.rows++
		i = next
	}
	d.commitRun(b, from)
	return i
}

// jsonRow builds a row from the record at i, and returns the offset of the next. It returns -1 if it gives up.
func (d *Decoder) jsonRow(b *builder, i int) int {
	b.serial++
	b.filled = 0
	for st := b.layout.start; ; st = st.next {
		switch st, i = b.sprint(d.text, st, i); {
		case st == nil:
			return -1
		case st.next != nil:
			if i = d.jsonValue(b, st, i); i < 0 {
				return -1
			}
		case b.filled == b.counted || b.fillAbsent():
			return i
		default:
			return -1
		}
	}
}

// jsonValue checks and stores a value that sprint left, and returns its end. It returns -1 if it gives up.
func (d *Decoder) jsonValue(b *builder, st *step, i int) int {
	if word, end := scanJSON(d.text, i, st); end >= 0 && endsValue[d.text[end]] {
		st.slot.words[b.rows] = word
		return end
	}
	first := d.text[i]
	end, err := rawjson.Value(d.text, i, st.depth)
	switch {
	case err != nil,
		first == '{' && st.branch,
		(first == '{' || first == '[') && bytes.IndexByte(d.text[i:end], '\n') >= 0,
		st.slot != nil && d.store(b, st.slot, cell{i, end, rawJSON}) != nil:
		return -1
	}
	return end
}

// scanJSON runs the kernels for what sprint leaves: signs, long numbers, and timestamps in strings.
func scanJSON(text []byte, i int, st *step) (word uint64, end int) {
	switch {
	case st.kernel == intKernel:
		return scanInt(text, i)
	case st.kernel == doubleKernel:
		return scanDouble(text, i)
	case st.kernel != timeKernel:
		return 0, -1
	case text[i] != '"':
		return st.slot.scanUnix(text, i)
	}
	if word, end = st.slot.parseTime(text, i+1, plainString(text, i)); end >= 0 {
		end++
	}
	return word, end
}

// fillAbsent stores the fields that the record lacks, and reports whether it may lack them.
func (b *builder) fillAbsent() bool {
	for i := range b.slots {
		if s := &b.slots[i]; s.serial != b.serial && s.counts() && s.setNull(b.rows) != nil {
			return false
		}
	}
	return true
}
