package rulefile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
)

var surrogatePair = regexp.MustCompile(`^(?i:\\ud[89ab]..\\ud[c-f]..)`)

// joinSurrogates respells the pairs of escapes by which JSON writes a character past U+FFFF, and which YAML
// refuses. Spaces after the string make up for the shorter spelling, so that every value stays in its column.
func joinSurrogates(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\u`)) || !json.Valid(text) {
		return text
	}
	joined, owed := make([]byte, 0, len(text)), 0
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			joined, owed = fmt.Appendf(joined, `"%*s`, owed, ""), 0
		case c != '\\':
			joined = append(joined, c)
		case surrogatePair.Match(text[at:min(at+12, len(text))]):
			var character string
			_ = json.Unmarshal(fmt.Appendf(nil, `"%s"`, text[at:at+12]), &character) // the text is valid
			joined, owed, at = fmt.Appendf(joined, `\U%08X`, []rune(character)[0]), owed+2, at+11
		default:
			joined, at = append(joined, c, text[at+1]), at+1
		}
	}
	return joined
}
