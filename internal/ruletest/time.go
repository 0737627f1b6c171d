package ruletest

import (
	"errors"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/rulefile"
)

var defaultStart = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC).UnixNano()

// Times keep this far from 1970, so that the distance between any two fits in 64 bits.
const farthest = 1 << 62

const timeHint = "write a time since the start, such as 90s or 1h30m, or a timestamp such as 2026-03-04T05:06:07Z"

var (
	errBareNumber = errors.New("a number with no unit is not a time")
	errNotATime   = errors.New("not a time")
	errTooFar     = errors.New("not a time between the years 1824 and 2115")
)

// parseTime reads a timestamp, or a length of time since start. A bare number could be either, so only 0 is taken.
func parseTime(text string, start int64) (int64, error) {
	if n, err := literal.ParseDouble([]byte(text)); err == nil && n != 0 {
		return 0, errBareNumber
	}
	at, err := literal.ParseInterval([]byte(text))
	if err == nil {
		at = start + min(max(at, -farthest-start), farthest-start)
	} else if at, err = literal.ParseTimestamp([]byte(text), time.UTC); err != nil {
		return 0, errNotATime
	}
	if at <= -farthest || at >= farthest {
		return 0, errTooFar
	}
	return at, nil
}

// isTimestamp reports whether a time does not depend on the start.
func isTimestamp(text string) bool {
	a, _ := parseTime(text, 0)
	b, err := parseTime(text, 1)
	return err == nil && a == b
}

// formatTime writes what parseTime reads, in the form that is easier to find in a test.
func formatTime(at, start int64) string {
	const near = int64(366 * 24 * time.Hour)
	if at < start-near || at > start+near {
		return string(literal.AppendTimestamp(nil, at))
	}
	if at < start {
		return "-" + formatTime(start-at, 0)
	}
	text := time.Duration(at - start).String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, zero) {
			text = text[:len(text)-2]
		}
	}
	return strings.Replace(text, "µ", "u", 1)
}

// time reads the time that a key has.
func (c *checker) time(key string, text rulefile.Text, start int64) (int64, bool) {
	at, err := parseTime(text.Value, start)
	if err != nil {
		c.fail(text.Place, timeHint, "%s: %v: %s", key, err, rulefile.Quote(text.Value))
	}
	return at, err == nil
}

// start returns when a test's clock starts.
func (c *checker) start(file *rulefile.TestFile, t *rulefile.Test) int64 {
	start := defaultStart
	if len(t.Steps) > 0 && isTimestamp(t.Steps[0].At.Value) {
		start, _ = parseTime(t.Steps[0].At.Value, 0)
	}
	for _, text := range []rulefile.Text{file.Start, t.Start} {
		if isTimestamp(text.Value) {
			start, _ = parseTime(text.Value, 0)
		} else if text.Value != "" {
			c.fail(text.Place, "write it as 2026-03-04T05:06:07Z", "start: not a timestamp between the years 1824 and 2115: %s", rulefile.Quote(text.Value))
		}
	}
	return start
}
