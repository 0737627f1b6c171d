package codec

import (
	"bytes"
	"encoding/binary"

	"github.com/eddyq/eddyq/internal/column"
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
	d.json.serial++
	text, filled := d.text, 0
	for st := b.layout.start; st != nil; {
		window := (*[16]byte)(text[i : i+16])
		low, high := binary.LittleEndian.Uint64(window[:]), binary.LittleEndian.Uint64(window[8:])
		if low&st.mask[0] != st.head[0] || high&st.mask[1] != st.head[1] || len(st.glue) > 16 && !bytes.HasPrefix(text[i:], st.glue) {
			st = st.other
			continue
		}
		if i += len(st.glue); st.next == nil {
			if filled < b.counted && !d.fillAbsent(b) {
				return -1
			}
			return i
		}
		s := st.slot
		if s != nil {
			if s.serial == d.json.serial {
				return -1
			}
			s.serial = d.json.serial
			filled += st.counts
		}
		var word uint64
		end := -1
		switch st.kernel {
		case intKernel:
			word, end = scanInt(text, i)
		case doubleKernel:
			word, end = scanDouble(text, i)
		case timeKernel:
			if text[i] != '"' {
				word, end = s.scanUnix(text, i)
			} else if word, end = s.parseTime(text, i+1, plainString(text, i)); end >= 0 {
				end++
			}
		case stringKernel:
			if quote := plainString(text, i); quote >= 0 && !s.isSuspect(quote-i-1) {
				word, end = column.Span(i+1, quote-i-1), quote+1
			}
		case noKernel:
		}
		if end >= 0 && endsValue[text[end]] {
			s.words[b.rows] = word
		} else if end = d.jsonValue(b, st, i); end < 0 {
			return -1
		}
		i, st = end, st.next
	}
	return -1
}

var endsValue = [256]bool{',': true, '}': true, ' ': true}

// jsonValue checks and stores a value that no kernel took, and returns its end. It returns -1 if it gives up.
func (d *Decoder) jsonValue(b *builder, st *step, i int) int {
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

// fillAbsent stores the fields that the record lacks, and reports whether it may lack them.
func (d *Decoder) fillAbsent(b *builder) bool {
	for i := range b.slots {
		if s := &b.slots[i]; s.serial != d.json.serial && s.counts() && s.setNull(b.rows) != nil {
			return false
		}
	}
	return true
}
