package multi

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

// fold gives one character for all that lower, upper, ILIKE or a regular expression's (?i) could take for one another.
// Those disagree: lower('İ') is 'i' and upper('ı') is 'I', but (?i)i matches neither. Folding more than any of them
// lets one automaton serve them all.
func fold(r rune) rune {
	r = unicode.ToLower(unicode.ToUpper(r))
	least := r
	for other := r; r >= utf8.RuneSelf; {
		if other = unicode.SimpleFold(other); other == r {
			break
		}
		least = min(least, other)
	}
	return least
}

// appendFolded folds each character. A byte that is no UTF-8 counts as U+FFFD, as it does for those functions.
func appendFolded(dst, text []byte) []byte {
	for len(text) > 0 {
		if b := text[0]; b < utf8.RuneSelf {
			dst, text = append(dst, foldASCII(b)), text[1:]
			continue
		}
		r, size := utf8.DecodeRune(text)
		dst, text = utf8.AppendRune(dst, fold(r)), text[size:]
	}
	return dst
}

func foldASCII(b byte) byte {
	if b-'A' < 26 {
		return b + 'a' - 'A'
	}
	return b
}

func isASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= binary.LittleEndian.Uint64(text)
	}
	for _, b := range text {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}
