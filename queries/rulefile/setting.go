package rulefile

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/eddyq/eddyq/queries/connectors"
)

// setting returns a key whose value, as read, goes into a field.
func setting[T, V any](name string, read func(*decoder, entry) V, field func(*T) *V) key[T] {
	return key[T]{name: name, read: func(d *decoder, into *T, e entry) { *field(into) = read(d, e) }}
}

func required[T any](k key[T]) key[T] {
	k.required = true
	return k
}

// within returns, for a whole, the keys that fill a part of it.
func within[T, P any](keys []key[P], part func(*T) *P) (lifted []key[T]) {
	for _, k := range keys {
		lifted = append(lifted, key[T]{k.name, k.required, func(d *decoder, into *T, e entry) { k.read(d, part(into), e) }})
	}
	return lifted
}

// nested returns a key whose value is a section of a connector's settings.
func nested[T, P any](name string, s *section[P], field func(*T) **P) key[T] {
	return setting(name, func(d *decoder, e entry) *P { return s.settings(d, e) }, field)
}

// settings reads a connector's mapping, where a secret may have been written by mistake.
func (s *section[T]) settings(d *decoder, e entry) *T {
	into, before := new(T), d.errors
	entries, ok := d.mapping(e.value, Quote(e.key.Value), "write "+s.example)
	if !ok && len(entries) == 0 {
		return into
	}
	entries = d.dropSecrets(entries, s.has)
	if refused := s.read(d, entries, into, e.key.Place); s.check != nil && len(refused) == 0 && d.errors == before {
		s.check(d, into, written{e.key.Place, entries})
	}
	return into
}

// written is a mapping as its section's check sees it.
type written struct {
	owner   Place
	entries []entry
}

// among returns those of the keys that were written, in their order.
func (w written) among(names ...string) (keys []Text) {
	for _, e := range w.entries {
		if slices.Contains(names, e.key.Value) {
			keys = append(keys, e.key)
		}
	}
	return keys
}

// needs reports a key that is written without another.
func (d *decoder) needs(w written, name, other, hint string) {
	if keys := w.among(name); len(keys) > 0 && len(w.among(other)) == 0 {
		d.fail(keys[0].Place, fmt.Sprintf("%q needs %q", name, other), hint)
	}
}

// atMostOne reports the second of some keys that exclude each other.
func (d *decoder) atMostOne(w written, hint string, names ...string) {
	if keys := w.among(names...); len(keys) > 1 {
		d.fail(keys[1].Place, fmt.Sprintf("%q cannot go with %q", keys[1].Value, keys[0].Value), hint)
	}
}

// exactlyOne is atMostOne, and also reports that what has none of the keys.
func (d *decoder) exactlyOne(w written, what, hint string, names ...string) {
	if d.atMostOne(w, hint, names...); len(w.among(names...)) == 0 {
		d.fail(w.owner, what+" needs "+oneOf(names), "")
	}
}

// line returns the value of a key that takes one line of text.
func (d *decoder) line(e entry) (Text, bool) {
	text, ok := d.text(e)
	return text, ok && d.isLine(e.key.Value, text)
}

func (d *decoder) isLine(what string, text Text) bool {
	at := strings.IndexFunc(text.Value, unicode.IsControl)
	if at >= 0 {
		d.fail(text.At(at), what+" has a line break or another control character", "")
	}
	return at < 0
}

func (d *decoder) word(e entry) string {
	text, _ := d.line(e)
	return text.Value
}

// A flaw says what is wrong with a value, and the way out. Both are empty if nothing is.
type flaw func(value string) (cause, hint string)

func (d *decoder) refuseFlaw(what string, text Text, find flaw) {
	if cause, hint := find(text.Value); cause != "" {
		d.fail(text.Place, fmt.Sprintf("%s cannot be %s: %s", what, Quote(text.Value), cause), hint)
	}
}

// one returns the reader of a value that must have no flaw.
func one(find flaw) func(*decoder, entry) string {
	return func(d *decoder, e entry) string {
		text, ok := d.line(e)
		if ok && !d.refuseSecretURL(text) {
			d.refuseFlaw(e.key.Value, text, find)
		}
		return text.Value
	}
}

// several is [one] for a list that is not empty. An item is called what.
func several(what string, find flaw) func(*decoder, entry) []string {
	return func(d *decoder, e entry) (values []string) {
		texts, ok := d.texts(e)
		if ok && len(texts) == 0 {
			d.fail(e.key.Place, e.key.Value+" is empty", "")
		}
		for _, text := range texts {
			switch {
			case !d.isLine(what, text), d.refuseSecretURL(text):
			case slices.Contains(values, text.Value):
				d.fail(text.Place, fmt.Sprintf("%s is in %s twice", Quote(text.Value), e.key.Value), "")
			default:
				d.refuseFlaw(what, text, find)
			}
			values = append(values, text.Value)
		}
		return values
	}
}

// pattern returns the reader of a pattern. The flaw is looked for in its fixed text, with a letter for each name.
func pattern(find flaw) func(*decoder, entry) connectors.Pattern {
	return func(d *decoder, e entry) connectors.Pattern {
		text, ok := d.pattern(e)
		if ok && find != nil {
			d.refuseFlaw(e.key.Value, text, func(value string) (string, string) { return find(sample(connectors.Pattern(value))) })
		}
		return connectors.Pattern(text.Value)
	}
}

func (d *decoder) pattern(e entry) (Text, bool) {
	if n := e.value; len(n.Content) == 2 && isAbsent(n.Content[1]) { // YAML has read {name} as a mapping
		d.fail(d.place(n), e.key.Value+" starts with a brace, so YAML reads it as a mapping", `put it in "double quotes"`)
		return Text{}, false
	}
	text, ok := d.line(e)
	if _, err := connectors.Pattern(text.Value).Pieces(); ok && err != nil {
		d.fail(text.Place, fmt.Sprintf("%s cannot be %s: %v", e.key.Value, Quote(text.Value), err),
			"write {COLUMN} for a value, and {{ or }} for a brace")
		return text, false
	}
	return text, ok
}

func sample(p connectors.Pattern) string {
	var text strings.Builder
	pieces, _ := p.Pieces()
	for _, piece := range pieces {
		if piece.IsName {
			piece.Text = "x"
		}
		text.WriteString(piece.Text)
	}
	return text.String()
}

// wait reads a length of time above zero.
func (d *decoder) wait(e entry) time.Duration {
	text, ok := d.text(e)
	if !ok {
		return 0
	}
	nanos, ok := d.duration(e.key.Value, text)
	if ok && nanos == 0 {
		d.fail(text.Place, e.key.Value+" cannot be "+Quote(text.Value), "give a time above zero, or leave it out for the default")
	}
	return time.Duration(nanos)
}

// amount returns the reader of a count or a size.
func amount[N int | int64](m measure, most N) func(*decoder, entry) N {
	return func(d *decoder, e entry) N {
		text, ok := d.text(e)
		if !ok {
			return 0
		}
		switch n, ok := m.parse(text.Value); {
		case !ok:
			d.fail(text.Place, e.key.Value+" cannot be "+Quote(text.Value), m.hint)
		case n > float64(most):
			d.fail(text.Place, e.key.Value+" cannot be "+Quote(text.Value), fmt.Sprintf("the most is %d", most))
		default:
			return N(n)
		}
		return 0
	}
}

var (
	count = amount[int](inNumbers, math.MaxInt32)
	size  = amount[int64](inBytes, 1<<60)
)

// either returns the reader of one of two words, which gives true for the second.
func either(usual, other string) func(*decoder, entry) bool {
	return func(d *decoder, e entry) bool { return d.choice(e, usual, other) == other }
}

// secretFile reads the path of a file that must exist, and that is not opened until a connection is made.
func (d *decoder) secretFile(e entry) string {
	name, ok := d.line(e)
	if !ok || d.refuseSecretURL(name) {
		return ""
	}
	file, _ := d.existingFile(name)
	return d.absolute(file)
}

// laterFile reads the path of a file that need not exist yet.
func (d *decoder) laterFile(e entry) string {
	name, ok := d.line(e)
	if !ok {
		return ""
	}
	path := resolve(name.file.dir, name.Value)
	if isDir, _ := d.store.isDir(path); isDir {
		d.fail(name.Place, fmt.Sprintf("%q is a folder, not a file", path), "")
	}
	return d.absolute(Text{path, name.Place})
}

// absolute makes a path mean the same after a restart from another folder. It follows no link, since secrets are
// often rotated by moving one.
func (d *decoder) absolute(path Text) string {
	if path.Value == "" || filepath.IsAbs(path.Value) {
		return path.Value
	}
	dir, err := d.store.workDir()
	if err != nil {
		d.fail(path.Place, fmt.Sprintf("cannot tell where %q is: %v", path.Value, err), "write the whole path")
	}
	return filepath.Join(dir, path.Value)
}
