package codec

import "bytes"

// A framer finds where records end, in text that it is shown piece by piece. A record ends at a newline, unless that
// is inside a quoted CSV cell. It must agree with cutCell on which quotes open a cell. The zero framer is for JSON.
type framer struct {
	// moves[c] holds the state that follows each state on byte c, at the bit offset which that state is.
	// A move is then one shift, and no load waits for the one before.
	moves *[256]uint64
	state uint64
}

const (
	atRecord   = 6 * iota // a record has just ended
	atCell                // nothing but spaces so far, so a quote opens the cell
	inCell                // a quote is only a character, as in 5" disk
	inQuotes              // a quote closes the cell
	afterQuote            // a second quote undoes the closing
)

func csvFramer(separators ...byte) framer {
	move := func(fromStart, fromCell, fromQuotes, fromAfter uint64) uint64 {
		return fromStart<<atRecord | fromStart<<atCell | fromCell<<inCell | fromQuotes<<inQuotes | fromAfter<<afterQuote
	}
	moves := new([256]uint64)
	for c := range moves {
		moves[c] = move(inCell, inCell, inQuotes, inCell)
	}
	moves[' '] = move(atCell, inCell, inQuotes, inCell)
	moves['"'] = move(inQuotes, inCell, afterQuote, inQuotes)
	moves['\n'] = move(atRecord, atRecord, inQuotes, atRecord)
	for _, c := range separators {
		moves[c] = move(atCell, atCell, inQuotes, atCell)
	}
	return framer{moves: moves}
}

// first reads to the end of the first record, and returns that offset. It returns 0 if no record ends in text.
func (f *framer) first(text []byte) int {
	if f.moves == nil {
		return bytes.IndexByte(text, '\n') + 1
	}
	for i, c := range text {
		if f.state = f.moves[c] >> f.state & 63; f.state == atRecord {
			return i + 1
		}
	}
	return 0
}

// last reads all of text, and returns the end of its last whole record, or 0.
func (f *framer) last(text []byte) (end int) {
	if f.moves == nil {
		return bytes.LastIndexByte(text, '\n') + 1
	}
	moves, state := f.moves, f.state
	if state != inQuotes { // up to the first quote, every newline ends a record
		if end = bytes.LastIndexByte(text[:indexFrom(text, 0, '"')], '\n') + 1; end > 0 {
			state = atRecord
		}
	}
	for i := end; i < len(text); i++ {
		if state = moves[text[i]] >> (state & 63); state&63 == atRecord {
			end = i + 1
		}
	}
	f.state = state & 63
	return end
}

// indexFrom returns the offset of the first c from i on, or the length of text.
func indexFrom(text []byte, i int, c byte) int {
	if n := bytes.IndexByte(text[i:], c); n >= 0 {
		return i + n
	}
	return len(text)
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

// trimEnding returns a record without its line ending.
func trimEnding(record []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(record, []byte{'\n'}), []byte{'\r'})
}

// FirstRecord returns the length of the first record of CSV, with its newline, or 0 if that has not ended.
func FirstRecord(text []byte) int {
	if line := text[:bytes.IndexByte(text, '\n')+1]; bytes.IndexByte(line, '"') < 0 {
		return len(line)
	}
	f := anyFramer
	rest := bytes.TrimPrefix(text, []byte(byteOrderMark))
	if end := f.first(rest); end > 0 {
		return len(text) - len(rest) + end
	}
	return 0
}
