package codec

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// store makes a cell the value of a slot in the row that b is building. This is where a value's meaning is decided.
func (d *Decoder) store(b *builder, s *slot, c cell) error {
	if c.form == rawJSON && s.Type == column.JSON && d.arena.text(c)[0] != 'n' {
		c = d.arena.compact(c)
		s.words[b.rows] = column.Span(c.from, c.to-c.from)
		return nil
	}
	c = d.arena.unquote(c)
	text := d.arena.text(c)
	if !s.isColumn() {
		return b.mark(s, bytes.TrimSpace(d.inUTF8(text)))
	}
	if c.form == absent || b.spellsNull(s, text) {
		return s.setNull(b.rows)
	}
	word, err := d.convert(b, s, c)
	switch {
	case err == nil && s.role == roleTime && int64(word) > s.latest:
		return ErrFuture
	case err == nil:
		s.words[b.rows] = word
	case s.Type != column.String && literal.IsNull(text):
		return s.setNull(b.rows)
	case d.isLegacy(text):
		return d.store(b, s, d.arena.keep(appendWindows1252(d.arena.bytes, text)))
	}
	return err
}

// spellsNull reports whether text is one of the schema's own spellings of NULL.
func (t *target) spellsNull(s *slot, text []byte) bool {
	if len(t.Nulls) > 0 && s.Type != column.String {
		text = bytes.TrimSpace(text)
	}
	return slices.Contains(t.Nulls, string(text))
}

// convert returns the word of a cell that is plain, or a JSON value other than a string or null.
func (d *Decoder) convert(b *builder, s *slot, c cell) (uint64, error) {
	text := d.arena.text(c)
	nested := c.form == rawJSON && (text[0] == '{' || text[0] == '[')
	var err error
	switch {
	case s.Type == column.JSON || s.Type.IsArray():
		c, err = d.convertJSON(s, c)
	case nested && b.verbatim:
		c = d.arena.compact(c)
	case nested:
		return 0, errNested
	case s.Type == column.String:
		err = s.checkString(text)
	case c.form == rawJSON:
		syntax := s.syntax
		syntax.Decimal = literal.Point // whatever the setting, as JSON's grammar has it
		return syntax.Word(s.Type, text)
	default:
		return s.syntax.Word(s.Type, text)
	}
	return column.Span(c.from, c.to-c.from), err
}

func (d *Decoder) convertJSON(s *slot, c cell) (cell, error) {
	text := d.arena.text(c)
	if c.form != rawJSON {
		err := rawjson.Check(text, d.parser.limits.Depth)
		switch {
		case errors.Is(err, rawjson.ErrDepth):
			return c, tooDeep(d.parser.limits.Depth)
		case err != nil && s.Type.IsArray():
			return c, literal.ErrArray
		case err != nil:
			return c, err
		case literal.IsNull(text):
			return c, rawjson.ErrValue // the caller makes it NULL
		}
	}
	if s.Type == column.JSON {
		return d.arena.compact(c), nil
	}
	grown, err := s.syntax.AppendArray(d.arena.bytes, s.Type.Elem(), text)
	c = d.arena.keep(grown)
	switch {
	case err != nil:
		return c, err
	case c.to-c.from > column.MaxBytes:
		return c, ErrRowSize
	}
	for array := d.arena.text(c); s.MaxLength > 0 && len(array) > 0 && err == nil; {
		var e column.Element
		e, array = column.NextElement(array, s.Type.Elem())
		err = s.checkString(e.Text)
	}
	return c, err
}

func tooDeep(limit int) error {
	return fmt.Errorf("%w of %d (json_depth)", rawjson.ErrDepth, limit)
}

func (f *field) checkString(text []byte) error {
	switch {
	case !utf8.Valid(text):
		return errEncoding
	case f.MaxLength > 0 && len(text) > f.MaxLength && utf8.RuneCount(text) > f.MaxLength:
		return fmt.Errorf("longer than the limit of %d characters", f.MaxLength)
	}
	return nil
}

// mark takes the `_op` or the `_stream` of the row that b is building. The text is empty if the row has none.
func (b *builder) mark(s *slot, text []byte) error {
	switch {
	case len(text) == 0 && s.required:
		return errNoStream
	case len(text) == 0:
	case s.role == roleStream && !bytes.EqualFold(text, b.name):
		return errStream
	case s.role == roleStream:
	case string(text) == "-" && !b.Table:
		return errStreamOp
	case string(text) == "-":
		b.deletions = append(b.deletions, b.rows)
	case string(text) != "+" && b.Table:
		return errOp
	}
	return nil
}
