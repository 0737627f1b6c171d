package rulefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// syntax returns the root of each document, up to the first that is not YAML.
func (d *decoder) syntax() []*yaml.Node {
	roots, parser, err := parseYAML(joinSurrogates(d.file.text))
	if err != nil {
		d.rules.Incomplete = true
		if !d.badCharacter() {
			d.syntaxError(parser, err)
		}
	}
	return roots
}

func parseYAML(text []byte) (roots []*yaml.Node, parser *yaml.Decoder, err error) {
	parser = yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		switch err := decode(parser, &document); {
		case errors.Is(err, io.EOF):
			return roots, parser, nil
		case err != nil:
			return roots, parser, err
		}
		roots = append(roots, document.Content...)
	}
}

// decode reads the next document. The parser answers some states that it does not expect with a panic.
func decode(parser *yaml.Decoder, document *yaml.Node) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return parser.Decode(document)
}

// badCharacter reports the first character that YAML forbids. The parser meets those while it reads ahead,
// and does not say where.
func (d *decoder) badCharacter() bool {
	text := d.file.text
	for offset := 0; len(text) > 0; offset++ {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == utf8.RuneError && size == 1:
			d.fail(d.file.place(offset), fmt.Sprintf("the byte 0x%02X is not UTF-8", text[0]), "save the file as UTF-8")
			return true
		case !isSpace(r) && (r < ' ' || r >= 0x7f && r < 0xa0 || r == 0xfffe || r == 0xffff):
			d.fail(d.file.place(offset), fmt.Sprintf("the control character %U is not allowed in YAML", r),
				fmt.Sprintf(`remove it, or write \u%04X inside double quotes`, r))
			return true
		}
		text = text[size:]
	}
	return false
}

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

const noBreakSpace = '\u00a0'

const quoteHint = `put the whole value in "double quotes", or write it on lines of its own after |`

// syntaxError reports the parser's error, in plain words if it is one of the usual traps.
func (d *decoder) syntaxError(parser *yaml.Decoder, err error) {
	cause := errorPrefix.ReplaceAllString(err.Error(), "")
	at, opened := d.mark(parser, "parser", "problem_mark"), d.mark(parser, "parser", "context_mark")
	rest := d.file.runes[at.offset():]
	word := Quote(firstWord(rest))
	message, hint := "invalid YAML: "+cause, ""
	switch inFlow := strings.HasPrefix(cause, "did not find expected ','"); {
	case strings.HasPrefix(cause, "unknown anchor"):
		at = d.mark(parser, "event", "start_mark")
		message = "unknown anchor " + Quote(firstWord(d.file.runes[at.offset():]))
		hint = "define it above with &, or quote a value that starts with *"
	case len(rest) > 0 && rest[0] == '\t':
		message, hint = "a tab in the indentation", "YAML is indented with spaces"
	case cause == "found unexpected end of stream", cause == "found unexpected document indicator":
		at, message, hint = opened, "this quote is never closed", ""
	case strings.Contains(cause, "escape"), strings.Contains(cause, "hexdecimal"):
		message = `a \ inside double quotes starts an escape, and this one is not valid`
		hint = `write \\, or write the value on lines of its own after |`
	case cause == "could not find expected ':'" && slices.Contains(d.file.line(int(opened.line)), noBreakSpace):
		opened.column = int32(slices.Index(d.file.line(int(opened.line)), noBreakSpace)) + 1
		at, message, hint = opened, "a no-break space, which YAML reads as text", "replace it with an ordinary space"
	case cause == "could not find expected ':'":
		at, message = opened, `expected ":" after `+Quote(firstWord(d.file.runes[opened.offset():]))
		hint = "if this line continues the value above, indent it further"
	case cause == "mapping values are not allowed in this context":
		message, hint = `unexpected ":" in a value`, `YAML reads ": " as the end of a key; `+quoteHint
		if !strings.Contains(string(d.file.line(int(at.line))[:at.column-1]), ": ") {
			hint = `if this is a key, line it up with the others and check the one above for its ": "; otherwise ` + quoteHint
		}
	case cause == "did not find expected node content" && word == `":"`:
		message, hint = `a value inside {…} or […] cannot start with ":"`, `put it in quotes, as in ":name"`
	case inFlow && (len(rest) == 0 || at.line > opened.line && startsLine(at)):
		at, message = opened, fmt.Sprintf("this %s is never closed", Quote(firstWord(d.file.runes[opened.offset():])))
		hint = "close it, or add the comma that is missing inside it"
	case inFlow:
		message = "unexpected " + word + " inside {…} or […]"
		hint = `there, a value with any of , [ ] { } ? or ": " must be in "double quotes"`
	case strings.HasPrefix(word, "\"```"):
		message, hint = "a Markdown fence is not YAML", "remove the lines that start with ```"
	case cause == "found character that cannot start any token":
		message, hint = "a value cannot start with "+word, quoteHint
	case strings.HasPrefix(cause, "did not find expected alphabetic"):
		at, message = opened, "a value cannot start with "+Quote(firstWord(d.file.runes[opened.offset():]))
		hint = quoteHint
	case cause == "did not find expected key", cause == "did not find expected '-' indicator":
		message, hint = "unexpected "+word, "this line is not indented like those that it belongs with"
		if !startsLine(at) {
			hint = `the value ended just before; inside "double quotes" write \" for ", and inside 'single' ones write '' for '`
		}
	}
	if d.file.mayHoldSecret(int(at.line)) {
		message, hint = "invalid YAML, on a line that seems to hold a secret", "secrets belong in files, named by keys such as password_file"
	}
	d.fail(at, message, hint)
}

// mark returns a position that the parser noted. Its errors give only a line, often that of the enclosing
// block, but its private fields have the exact place, and reflection may read them.
func (d *decoder) mark(parser *yaml.Decoder, holder, name string) Place {
	number := func(field string) int32 {
		v := reflect.ValueOf(parser)
		for _, step := range []string{"parser", holder, name, field} {
			if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
				return 1
			}
			v = v.FieldByName(step)
		}
		if !v.CanInt() {
			return 1
		}
		return int32(v.Int()) + 1
	}
	return d.file.place(Place{d.file, number("line"), number("column")}.offset())
}

func startsLine(at Place) bool {
	return !slices.ContainsFunc(at.file.line(int(at.line))[:at.column-1], func(r rune) bool { return !isSpace(r) })
}

// firstWord returns the word or the punctuation mark that text starts with.
func firstWord(text []rune) string {
	end := slices.IndexFunc(text, func(r rune) bool { return isSpace(r) || strings.ContainsRune(`,:[]{}"'`, r) })
	if end < 0 {
		end = len(text)
	}
	return string(text[:min(max(end, 1), len(text))])
}
