package mqtt

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/connect"
)

var escapeAll = connect.Percent(func(byte) bool { return false })

// escapeLevel keeps a value within its level of a topic. Brokers hang up on control characters and on non-characters.
func escapeLevel(value string) string {
	var text strings.Builder
	for value != "" {
		r, size := utf8.DecodeRuneInString(value)
		if strings.ContainsRune("/+#%", r) || unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r) {
			text.WriteString(escapeAll(value[:size]))
		} else {
			text.WriteRune(r)
		}
		value = value[size:]
	}
	return text.String()
}
