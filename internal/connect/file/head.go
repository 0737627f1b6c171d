package file

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/eddyq/eddyq/internal/codec"
)

// jsonLine tells NDJSON, in which no quote holds a line open, even below a banner or the end of a line that was cut.
var jsonLine = regexp.MustCompile(`^[\x{FEFF}\s]*\{|\n\{ ?"[^"]`)

func firstLine(text []byte) int { return bytes.IndexByte(text, '\n') + 1 }

// readStart finds the file's first records, until it has as many as a head can use.
func (t *tail) readStart() (err error) {
	if t.settled {
		return nil
	}
	var text []byte
	for {
		if text, err = t.readAt(text[:0], t.origin, headSize); err != nil {
			return err
		}
		zeros := len(text) - len(bytes.TrimLeft(text, "\x00"))
		if zeros < 4 { // fewer may begin UTF-16 or UTF-32
			break
		}
		t.origin += int64(zeros)
	}
	if len(text) == headSize && codec.FirstRecord(text) == 0 {
		if text, err = t.readAt(text[:0], t.origin, maxQuoted); err != nil {
			return err
		}
	}
	if err := checkForm(text); err != nil {
		return err
	}
	if t.firstRecord = codec.FirstRecord; jsonLine.Match(text) {
		t.firstRecord = firstLine
	}
	end, records := 0, 0
	for n := t.firstRecord(text); n > 0 && records < headRecords && end < headSize; n = t.firstRecord(text[end:]) {
		end, records = end+n, records+1
	}
	t.start = append(t.start[:0], text[:end]...)
	t.settled = t.next > t.origin && (records == headRecords || end > 0 && len(text) >= headSize)
	return nil
}

// head returns those of the first records that lie before an offset.
func (t *tail) head(before int64) []byte { return t.start[:min(int64(len(t.start)), before-t.origin)] }

// checkForm refuses a file that does not grow by lines.
func checkForm(text []byte) error {
	begins := func(prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }
	if begins("\x1f\x8b") || begins("\x28\xb5\x2f\xfd") {
		return errors.New("it is compressed: follow the plain file, or post this one")
	}
	if begins("\xff\xfe") || begins("\xfe\xff") || len(text) > 1 && (text[0] == 0) != (text[1] == 0) {
		return errors.New("it is in UTF-16: write it as UTF-8, or post it")
	}
	text = bytes.TrimLeft(text, "\uFEFF \t\r\n")
	line, _, ended := bytes.Cut(text, []byte("\n"))
	if line = bytes.TrimSpace(line); !ended && bytes.IndexByte(line, '\r') >= 0 {
		return errors.New("its lines end in a carriage return alone: end them with newlines, or post it")
	}
	inner := bytes.TrimSpace(bytes.TrimPrefix(text, []byte("[")))
	if begins("[") && bytes.HasPrefix(inner, []byte("{")) || ended && (string(line) == "{" || string(line) == "[") {
		return errors.New("its JSON is not one object to a line: write NDJSON, or post it")
	}
	return nil
}
