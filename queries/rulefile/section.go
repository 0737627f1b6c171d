package rulefile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/eddyq/eddyq/queries"
)

// A section is a kind of mapping with a fixed set of keys, which fill a T.
type section[T any] struct {
	name       string // with its article
	keys       []key[T]
	extensions bool // keys that start with x- are allowed, as a home for anchors

	misplaced map[string]string // for the keys of a like section, why this one has no use for them

	// For [section.settings]: how to write it, and what holds among its keys once each has been read well.
	example string
	check   func(d *decoder, read *T, w written)
}

// A key is one setting of a section.
type key[T any] struct {
	name     string
	required bool
	read     func(d *decoder, into *T, e entry)
}

func (s *section[T]) has(name string) bool {
	return slices.ContainsFunc(s.keys, func(k key[T]) bool { return k.name == name })
}

// read fills into from a mapping's entries, in the order of the section's keys, so a key may rely on those
// before it. It returns the entries that it refused. A missing key is reported at owner.
func (s *section[T]) read(d *decoder, entries []entry, into *T, owner Place) (refused []entry) {
	var meant []string // a misspelled key is not also missing
	for _, e := range entries {
		if s.has(e.key.Value) || s.extensions && strings.HasPrefix(e.key.Value, "x-") {
			continue
		}
		refused, meant = append(refused, e), append(meant, s.refuse(d, e))
	}
	for _, k := range s.keys {
		if e, ok := find(entries, k.name); ok {
			k.read(d, into, e)
		} else if k.required && !slices.Contains(meant, k.name) {
			d.fail(owner, fmt.Sprintf("%s needs %q", s.name, k.name), "")
		}
	}
	return refused
}

// refuse reports a key that the section does not take, and returns the key that was likely meant.
func (s *section[T]) refuse(d *decoder, e entry) (meant string) {
	word := e.key.Value
	if why, ok := s.misplaced[word]; ok {
		d.fail(e.key.Place, s.name+" cannot have "+Quote(word), why)
		return word
	}
	names := make([]string, len(s.keys))
	for i, k := range s.keys {
		names[i] = k.name
	}
	hint := "expected " + oneOf(names)
	if before, _, found := strings.Cut(word, ":"); found && slices.Contains(names, before) {
		meant, hint = before, `put a space after the ":"`
	} else if meant = queries.Suggest(word, names); meant != "" {
		hint = didYouMean(meant)
	}
	d.fail(e.key.Place, fmt.Sprintf("unknown key %s in %s", Quote(word), s.name), hint)
	return meant
}

// validName reports whether a text can name a definition or a column.
func (d *decoder) validName(name Text) bool {
	switch {
	case name.Value == "":
		d.fail(name.Place, "a name is empty", "")
	case strings.TrimSpace(name.Value) != name.Value, strings.ContainsFunc(name.Value, unicode.IsControl):
		d.fail(name.Place, "the name "+Quote(name.Value)+" has a control character, or space at an end", "")
	case !utf8.ValidString(name.Value):
		d.fail(name.Place, "the name "+Quote(name.Value)+" is not UTF-8", "save the file as UTF-8")
	default:
		return true
	}
	return false
}
