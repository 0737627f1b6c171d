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

// matches reports whether a subscription to a filter takes a topic.
func matches(filter, topic string) bool {
	if shared, ok := strings.CutPrefix(filter, "$share/"); ok {
		_, filter, _ = strings.Cut(shared, "/")
	}
	if strings.HasPrefix(topic, "$") && !strings.HasPrefix(filter, "$") {
		return false
	}
	for {
		want, filterRest, filterGoesOn := strings.Cut(filter, "/")
		level, topicRest, topicGoesOn := strings.Cut(topic, "/")
		switch {
		case want == "#":
			return true
		case want != "+" && want != level:
			return false
		case !topicGoesOn:
			return !filterGoesOn || filterRest == "#"
		case !filterGoesOn:
			return false
		}
		filter, topic = filterRest, topicRest
	}
}
