package results

import "slices"

const pageSize = 64 << 10

// A tape is a sequence of bytes that grows at one end and is released at the other. It is kept in pages,
// so growing copies nothing, and a tape of steady length allocates nothing.
type tape struct {
	pages []*[pageSize]byte // a ring: offset n is in pages[n/pageSize%len(pages)]
	spare []*[pageSize]byte
	first uint64 // the offset of the first page in use
	end   uint64
	lent  uint64 // a frozen tape may still read the pages that begin before this offset
}

// maxSpare is the number of released pages that are kept for reuse.
const maxSpare = 16

func (t *tape) page(offset uint64) **[pageSize]byte {
	return &t.pages[offset/pageSize&uint64(len(t.pages)-1)]
}

func (t *tape) write(text []byte) {
	for len(text) > 0 {
		if t.end%pageSize == 0 {
			t.addPage()
		}
		n := copy((*t.page(t.end))[t.end%pageSize:], text)
		text, t.end = text[n:], t.end+uint64(n)
	}
}

func (t *tape) addPage() {
	if t.end-t.first == uint64(len(t.pages))*pageSize {
		old := *t
		t.pages = make([]*[pageSize]byte, max(2*len(old.pages), 1))
		for offset := t.first; offset < t.end; offset += pageSize {
			*t.page(offset) = *old.page(offset)
		}
	}
	if last := len(t.spare) - 1; last >= 0 {
		*t.page(t.end), t.spare = t.spare[last], t.spare[:last]
	} else {
		*t.page(t.end) = new([pageSize]byte)
	}
}

// read appends the n bytes at an offset to dst.
func (t *tape) read(dst []byte, offset uint64, n uint32) []byte {
	for left := int(n); left > 0; {
		part := (*t.page(offset))[offset%pageSize:]
		part = part[:min(left, len(part))]
		dst, offset, left = append(dst, part...), offset+uint64(len(part)), left-len(part)
	}
	return dst
}

// release gives up the pages that lie wholly before an offset.
func (t *tape) release(offset uint64) {
	for ; t.first+pageSize <= offset; t.first += pageSize {
		page := t.page(t.first)
		if len(t.spare) < maxSpare && t.first >= t.lent {
			t.spare = append(t.spare, *page)
		}
		*page = nil
	}
}

// freeze returns a copy that may be read while t is written.
func (t *tape) freeze() tape {
	t.lent = t.end
	return tape{pages: slices.Clone(t.pages), first: t.first, end: t.end}
}
