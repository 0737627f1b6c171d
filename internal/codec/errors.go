package codec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// Reasons that callers may want to tell apart, with [errors.Is].
var (
	ErrRowSize     = errors.New("the row is longer than the limit")
	ErrInputSize   = errors.New("the input is larger than the limit")
	ErrUnsupported = errors.New("cannot read this input")
	ErrFuture      = errors.New("too far in the future")
)

var (
	errNoTime      = errors.New("the row has no timestamp")
	errNoStream    = errors.New("the row must name its stream or table, or the file be given as NAME=FILE")
	errStream      = errors.New("names no stream or table that this input feeds")
	errOp          = errors.New(`must be "+" or "-"`)
	errStreamOp    = errors.New("only a table's rows can be deleted")
	errNested      = errors.New("an object or array where one value is expected (declare it as json, as an array or by a path such as a.b)")
	errNotObject   = errors.New("expected a JSON object")
	errNonFinite   = errors.New("malformed JSON: it has no NaN or Infinity (write null)")
	errEncoding    = fmt.Errorf("%w (save the file as UTF-8)", rawjson.ErrUTF8)
	errUnclosed    = errors.New("a quoted cell is never closed")
	errAfterQuote  = errors.New(`text follows a closing quote (inside quotes, write a quote as "")`)
	errBareReturn  = errors.New("a carriage return in a cell that is not quoted")
	errNoHeading   = errors.New("not in the header")
	errHeadings    = errors.New("in the header more than once")
	errHeaderAgain = errors.New("the header comes again (give each file on its own)")
	errNoCell      = errors.New("the row ends before this column")
	errManyNames   = fmt.Errorf("its objects have more than %d different keys", maxNames)
)

// An Error is a bad row, or a fault in the input as a whole. It shares no memory with the input.
type Error struct {
	File   string
	Line   int    // from 1; 0 if the fault has no line
	Schema int    // the row's place in Options.Schemas, or -1 if that is not known
	Column string // empty if the fault is in no one column
	Reason error
	Value  string // the text at fault, clipped
	Record string // the whole record as it was written; only its beginning if it is too long
}

// Error returns one line, of the form `file:line: column NAME: reason: "VALUE"`.
func (e *Error) Error() string {
	text := printable(e.File)
	if e.Line > 0 {
		text += ":" + strconv.Itoa(e.Line)
	}
	return text + ": " + e.Message()
}

// Message returns what Error says after the place.
func (e *Error) Message() string {
	text := e.Reason.Error()
	if e.Column != "" {
		text = "column " + printable(e.Column) + ": " + text
	}
	if e.Value == "" {
		return text
	}
	if strings.Contains(e.Value, `"`) && printable(e.Value) == e.Value && !strings.Contains(e.Value, "`") {
		return text + ": `" + e.Value + "`" // JSON is hard to read with its quotes escaped
	}
	return text + ": " + strconv.Quote(e.Value)
}

// Unwrap returns the reason.
func (e *Error) Unwrap() error { return e.Reason }

// printable quotes text if it could break the line or drive a terminal.
func printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// clip returns the beginning of text, short enough for a message.
func clip(text []byte) string {
	const most = 100
	if len(text) <= most {
		return string(text)
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return string(text[:end]) + "…"
}

// tooLong is the fault of a record past the limit. Its beginning is enough to make it.
func tooLong(record []byte, limit int) *Error {
	start := clip(record[:min(len(record), limit)])
	return &Error{Schema: -1, Reason: fmt.Errorf("%w of %s (row_size)", ErrRowSize, size(int64(limit))), Value: start, Record: start}
}

func size(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
