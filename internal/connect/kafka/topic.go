package kafka

import (
	"fmt"
	"strings"
)

const (
	longestTopic = 249
	hexDigits    = "0123456789ABCDEF"
)

// escapeTopic keeps letters, digits, hyphens and underscores, and writes any other byte as _XX, as a topic cannot hold a
// percent sign. It does the same to an underscore that would read as such an escape, so that different values stay
// different, and to one at the start, where it marks Kafka's own topics.
func escapeTopic(value string) string {
	isHex := func(i int) bool { return i < len(value) && strings.IndexByte(hexDigits, value[i]) >= 0 }
	text := make([]byte, 0, len(value))
	for i, c := range []byte(value) {
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '-',
			c == '_' && i > 0 && (!isHex(i+1) || !isHex(i+2)):
			text = append(text, c)
		default:
			text = append(text, '_', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return string(text)
}

// checkTopic finds what escaping cannot mend.
func checkTopic(name string) error {
	switch {
	case name == "", name == ".", name == "..":
		return fmt.Errorf("its topic would be %q, as a value is empty or NULL: put some text in the pattern", name)
	case len(name) > longestTopic:
		return fmt.Errorf("its topic %.40s… would have %d characters, and Kafka allows %d", name, len(name), longestTopic)
	}
	return nil
}
