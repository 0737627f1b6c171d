package rulefile

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/rivo/uniseg"
)

// A file is the text of one rule file, kept for showing where a problem lies.
type file struct {
	name string
	dir  string // what its paths are relative to
	text []byte // UTF-8, with no BOM and no CR

	script bool // it holds SQL statements, not YAML

	// YAML counts columns in characters. Most files have no problem, so this index waits for the first.
	once   sync.Once
	runes  []rune
	starts []int // of each line, in runes

	connects    bool         // it seems to declare a source or a sink; set with the index
	secretLines map[int]bool // where a secret has been refused
}

func newFile(name, dir string, raw []byte) *file {
	text := bytes.TrimPrefix(toUTF8(raw), []byte("\uFEFF"))
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return &file{name: name, dir: dir, text: text, script: strings.EqualFold(filepath.Ext(name), ".sql")}
}

// toUTF8 converts UTF-16, which it tells by a BOM or by the zero half of the first character.
func toUTF8(raw []byte) []byte {
	var order binary.ByteOrder
	switch {
	case len(raw) < 2 || len(raw)%2 != 0:
		return raw
	case raw[0] == 0xff && raw[1] == 0xfe, raw[0] != 0 && raw[1] == 0:
		order = binary.LittleEndian
	case raw[0] == 0xfe && raw[1] == 0xff, raw[0] == 0 && raw[1] != 0:
		order = binary.BigEndian
	default:
		return raw
	}
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = order.Uint16(raw[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

// isBreak reports whether YAML ends a line at r.
func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

func isSpace(r rune) bool { return r == ' ' || r == '\t' || isBreak(r) }

func (f *file) index() {
	f.once.Do(func() {
		f.runes, f.starts = bytes.Runes(f.text), []int{0}
		f.connects = !f.script && hasConnectors(f.text)
		for i, r := range f.runes {
			if isBreak(r) {
				f.starts = append(f.starts, i+1)
			}
		}
	})
}

// line returns line n, without its break. A line past the end is empty.
func (f *file) line(n int) []rune {
	f.index()
	switch {
	case n < 1 || n > len(f.starts):
		return nil
	case n == len(f.starts):
		return f.runes[f.starts[n-1]:]
	}
	return f.runes[f.starts[n-1] : f.starts[n]-1]
}

const excerptLength = 200

// excerpt returns the part of a line around a column, and how far to indent a caret below it.
func excerpt(line []rune, column int) (text string, caret int) {
	at := min(max(column-1, 0), len(line))
	from := max(0, min(at-excerptLength/2, len(line)-excerptLength))
	to := min(from+excerptLength, len(line))
	shown := []rune(printable(string(line[from:to])))
	if from > 0 {
		shown[0] = '…'
	}
	if to < len(line) {
		shown[len(shown)-1] = '…'
	}
	return strings.TrimRight(string(shown), " "), uniseg.StringWidth(string(shown[:at-from]))
}

// printable replaces, one for one, the characters that would move a terminal's cursor or command it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case isSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
