package results

import (
	"bytes"
	"slices"

	"github.com/eddyq/eddyq/internal/literal"
)

// Instances picks among a template's instances. One must have one of the ids, if any are given, and for each tag
// one of its values. The zero value picks everything.
type Instances struct {
	IDs  []string
	Tags map[string][]string
}

// All reports whether nothing is left out.
func (want Instances) All() bool { return len(want.IDs) == 0 && len(want.Tags) == 0 }

// A filter tests labels as they are stored, with no decoding: equal strings have equal encodings.
//
//	,"id":"u1","tags":{"customer":"c7","desk":"d2"}
type filter struct {
	ids  map[string]bool   // quoted
	tags []map[string]bool // for each tag, the pairs "NAME":"VALUE" that pass
}

func newFilter(want Instances) *filter {
	if want.All() {
		return nil
	}
	quoted := func(text string) string { return string(literal.AppendQuoted(nil, []byte(text))) }
	f := &filter{ids: map[string]bool{}}
	for _, id := range want.IDs {
		f.ids[quoted(id)] = true
	}
	for name, values := range want.Tags {
		pairs := map[string]bool{}
		for _, value := range values {
			pairs[quoted(name)+":"+quoted(value)] = true
		}
		f.tags = append(f.tags, pairs)
	}
	return f
}

func (f *filter) passes(label []byte) bool {
	label, isInstance := bytes.CutPrefix(label, []byte(`,"id":`))
	if !isInstance {
		return false
	}
	end := stringEnd(label, 0)
	if len(f.ids) > 0 && !f.ids[string(label[:end])] {
		return false
	}
	tags := bytes.TrimPrefix(label[end:], []byte(`,"tags":{`))
	return !slices.ContainsFunc(f.tags, func(pairs map[string]bool) bool { return !hasPair(tags, pairs) })
}

func hasPair(tags []byte, pairs map[string]bool) bool {
	for len(tags) > 0 {
		end := stringEnd(tags, stringEnd(tags, 0)+len(":"))
		if pairs[string(tags[:end])] {
			return true
		}
		tags = tags[end+len(","):] // or the closing brace
	}
	return false
}

// stringEnd returns the offset just after the JSON string that opens at from.
func stringEnd(text []byte, from int) int {
	i := from + 1
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i + 1
}
