package rulefile

import (
	"strings"

	"github.com/eddyq/eddyq/internal/literal"
)

// From says where in its streams' history a new query starts. The zero value is now.
type From struct {
	Kind FromKind
	Time int64 // for FromTime
}

// A FromKind is one of the forms of from.
type FromKind uint8

// The forms of from.
const (
	FromNow      FromKind = iota
	FromWarm              // history fills its windows, and gives no results
	FromEarliest          // history gives results
	FromTime              // likewise, less the rows before a time
)

var fromWords = []string{FromNow: "now", FromWarm: "warm", FromEarliest: "earliest"}

// String returns f as a rule file has it.
func (f From) String() string {
	if f.Kind == FromTime {
		return string(literal.AppendTimestamp(nil, f.Time))
	}
	return fromWords[f.Kind]
}

func (d *decoder) queryFrom(q *Query, e entry) {
	text, ok := d.text(e)
	if !ok {
		return
	}
	for kind, word := range fromWords {
		if strings.EqualFold(word, text.Value) {
			q.From.Kind = FromKind(kind)
			return
		}
	}
	if time, err := literal.ParseTimestamp([]byte(text.Value), nil); err == nil {
		q.From = From{FromTime, time}
		return
	}
	d.fail(text.Place, "from cannot be "+Quote(text.Value), "expected now, warm, earliest or a time, such as 2026-03-04T05:06:07Z")
}
