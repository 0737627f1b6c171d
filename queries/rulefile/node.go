package rulefile

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/eddyq/eddyq/internal/literal"
)

// An entry is a key of a mapping and its value, which is never an alias.
type entry struct {
	key   Text
	value *yaml.Node
}

func find(entries []entry, name string) (entry, bool) {
	for _, e := range entries {
		if e.key.Value == name {
			return e, true
		}
	}
	return entry{}, false
}

func (d *decoder) place(n *yaml.Node) Place { return Place{d.file, int32(n.Line), int32(n.Column)} }

func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// isAbsent tells a key with nothing after it from one with null.
func isAbsent(n *yaml.Node) bool { return isNull(n) && n.Value == "" }

var (
	kindNames = map[yaml.Kind]string{yaml.ScalarNode: "one value", yaml.SequenceNode: "a list", yaml.MappingNode: "a mapping"}
	coreTags  = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!seq", "!!map"}
)

// is reports whether n is of the wanted kind, and has no tag that would change its meaning.
func (d *decoder) is(n *yaml.Node, want yaml.Kind, what, hint string) bool {
	switch {
	case n.Style&yaml.TaggedStyle != 0 && !slices.Contains(coreTags, n.Tag):
		d.fail(d.place(n), "unknown YAML tag "+Quote(n.Tag), "quote a value that starts with !")
	case n.Kind == want:
		return true
	case isAbsent(n):
		d.fail(d.place(n), what+" is empty", hint)
	case n.Kind == yaml.ScalarNode:
		d.fail(d.place(n), fmt.Sprintf("%s must be %s, not %s", what, kindNames[want], Quote(n.Value)), hint)
	default:
		d.fail(d.place(n), fmt.Sprintf("%s must be %s, not %s", what, kindNames[want], kindNames[n.Kind]), hint)
	}
	return false
}

// mapping returns the entries of n, with those of its merge keys (<<) in their place. The first of two equal
// keys is kept. The result is false if any entry could not be read.
func (d *decoder) mapping(n *yaml.Node, what, hint string) ([]entry, bool) {
	if !d.is(n, yaml.MappingNode, what, hint) {
		return nil, false
	}
	before := d.errors
	entries := d.ownEntries(n)
	if slices.ContainsFunc(entries, isMerge) {
		m := merger{decoder: d, taken: map[string]bool{}, visited: map[*yaml.Node]bool{n: true}}
		m.add(entries, 0)
		entries = m.entries
	}
	return entries, d.errors == before
}

func (d *decoder) ownEntries(n *yaml.Node) []entry {
	const few = 8 // up to here, a scan is quicker than a map
	entries := make([]entry, 0, len(n.Content)/2)
	var seen map[string]entry
	if cap(entries) > few {
		seen = make(map[string]entry, cap(entries))
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key := target(pair[0])
		if key.Tag != "!!merge" && !d.is(key, yaml.ScalarNode, "a key", "") {
			continue
		}
		e := entry{Text{key.Value, d.place(key)}, target(pair[1])}
		first, repeated := seen[key.Value]
		if seen == nil {
			first, repeated = find(entries, key.Value)
		} else if !repeated {
			seen[key.Value] = e
		}
		if repeated {
			d.fail(d.place(pair[0]), fmt.Sprintf("duplicate key %s, first at %s", Quote(key.Value), first.key.Position()), "")
			continue
		}
		entries = append(entries, e)
	}
	return entries
}

func isMerge(e entry) bool { return e.key.Value == "<<" }

// maxNesting bounds the recursion through aliases, which the parser's own bound on depth does not.
const maxNesting = 100

// A merger flattens merge keys. A mapping's own keys win over merged ones, and earlier merges over later.
type merger struct {
	*decoder
	entries []entry
	taken   map[string]bool
	visited map[*yaml.Node]bool // a second visit would add nothing
}

func (m *merger) add(entries []entry, depth int) {
	entries = slices.DeleteFunc(entries, func(e entry) bool { return !isMerge(e) && m.taken[e.key.Value] })
	for _, e := range entries {
		m.taken[e.key.Value] = true
	}
	for _, e := range entries {
		switch {
		case !isMerge(e):
			m.entries = append(m.entries, e)
		case depth == maxNesting:
			m.fail(e.key.Place, fmt.Sprintf(`"<<" is nested more than %d deep`, maxNesting), "")
		default:
			for _, n := range oneOrMany(e.value) {
				if n = target(n); !m.visited[n] && m.is(n, yaml.MappingNode, `what "<<" merges`, "") {
					m.visited[n] = true
					m.add(m.ownEntries(n), depth+1)
				}
			}
		}
	}
}

func oneOrMany(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

// text returns the value of a key that takes one. It is never blank.
func (d *decoder) text(e entry) (Text, bool) {
	switch n := e.value; {
	case !d.is(n, yaml.ScalarNode, e.key.Value, ""):
	case strings.TrimSpace(n.Value) == "":
		d.fail(e.key.Place, e.key.Value+" is empty", "")
	default:
		return Text{n.Value, d.place(n)}, true
	}
	return Text{}, false
}

// texts returns the values of a key that takes a list, for which a single value may stand.
func (d *decoder) texts(e entry) (texts []Text, ok bool) {
	if isAbsent(e.value) {
		d.fail(e.key.Place, e.key.Value+" is empty", "")
		return nil, false
	}
	items := oneOrMany(e.value)
	for _, n := range items {
		if n = target(n); d.is(n, yaml.ScalarNode, "an item of "+e.key.Value, "") {
			texts = append(texts, Text{n.Value, d.place(n)})
		}
	}
	return texts, len(texts) == len(items)
}

// choice returns the value of a key that takes one of a few words, or "".
func (d *decoder) choice(e entry, words ...string) string {
	text, ok := d.text(e)
	if !ok {
		return ""
	}
	return d.among(e.key.Value, text, words...)
}

// among returns the word that a setting's value spells, in any case, or "".
func (d *decoder) among(what string, text Text, words ...string) string {
	if i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text.Value) }); i >= 0 {
		return words[i]
	}
	d.fail(text.Place, fmt.Sprintf("%s cannot be %s", what, Quote(text.Value)), Suggest(text.Value, words))
	return ""
}

// flag returns the value of a key that is true or false.
func (d *decoder) flag(e entry) bool {
	text, ok := d.text(e)
	return ok && d.truth(e.key.Value, text)
}

func (d *decoder) truth(what string, text Text) bool {
	value, err := literal.ParseBool([]byte(text.Value))
	if err != nil {
		d.fail(text.Place, what+" cannot be "+Quote(text.Value), "expected true or false")
	}
	return value
}
