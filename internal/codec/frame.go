package codec

import "bytes"

// A framer finds where records end, in text that it is shown piece by piece. A record ends at a newline,
// unless that is inside a quoted CSV cell. It must agree with cutCell on which quotes open a cell.
type framer struct {
	separator byte // 0 for JSON, in which a newline always ends the record
	state     frameState
}

type frameState uint8

const (
	atCell     frameState = iota // nothing but spaces so far, so a quote opens the cell
	inCell                       // a quote is only a character, as in 5" disk
	inQuotes                     // a quote closes the cell
	afterQuote                   // a second quote undoes the closing
)

// first reads to the end of the first record, and returns that offset. It returns 0 if no record ends in text.
func (f *framer) first(text []byte) int { return f.scan(text, true) }

// last reads all of text, and returns the end of its last whole record, or 0.
func (f *framer) last(text []byte) int { return f.scan(text, false) }

func (f *framer) scan(text []byte, stop bool) (end int) {
	for i := 0; i < len(text); i++ {
		quote := len(text)
		if f.separator != 0 {
			quote = indexFrom(text, i, '"')
		}
		if f.state != inQuotes {
			if newline := bytes.IndexByte(text[i:quote], '\n'); newline >= 0 && stop {
				f.state = atCell
				return i + newline + 1
			} else if newline >= 0 {
				end = i + bytes.LastIndexByte(text[i:quote], '\n') + 1
			}
			f.pass(text[i:quote])
		}
		if i = quote; i < len(text) {
			f.state = [...]frameState{atCell: inQuotes, inCell: inCell, inQuotes: afterQuote, afterQuote: inQuotes}[f.state]
		}
	}
	return end
}

// pass moves over unquoted text that has no quote.
func (f *framer) pass(text []byte) {
	last := len(text) - 1
	for last >= 0 && text[last] == ' ' {
		last--
	}
	switch {
	case last >= 0 && (text[last] == f.separator || text[last] == '\n'):
		f.state = atCell
	case last >= 0, len(text) > 0 && f.state == afterQuote:
		f.state = inCell
	}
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
