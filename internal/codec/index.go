package codec

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// An index finds the fields that a name in the input feeds: a CSV heading, or the dotted path of a JSON key.
// A name matches exactly or, failing that, loosely: in another case, with padding, or with spaces for underscores.
type index struct {
	exact    map[string][]int
	loose    map[string][]int // by folded name; empty where two different names fold alike
	branches map[string]bool  // the folded paths of objects that hold fields
	longest  int              // of the fields' names
}

// A match is how well a name fits a field. A better one takes the field from a worse.
type match uint8

const (
	noMatch match = iota
	looseMatch
	exactMatch
)

// maxPadding bounds the work that a long key can cause, which would recur for every key inside it.
const maxPadding = 100

func newIndex(fields []field) index {
	x := index{exact: map[string][]int{}, loose: map[string][]int{}, branches: map[string]bool{}}
	for i := range fields {
		x.exact[fields[i].source()] = append(x.exact[fields[i].source()], i)
	}
	for name, found := range x.exact {
		x.longest = max(x.longest, len(name))
		folded := appendFolded(nil, []byte(name))
		if _, taken := x.loose[string(folded)]; taken {
			found = nil
		}
		x.loose[string(folded)] = found
		for i := range len(name) {
			if name[i] == '.' {
				x.branches[string(appendFolded(nil, []byte(name[:i])))] = true
			}
		}
	}
	return x
}

// find returns the fields that name feeds, and whether others lie inside it.
func (x *index) find(name []byte) (fields []int, how match, branch bool) {
	if len(name) > x.longest+maxPadding {
		return nil, noMatch, false
	}
	fields = x.exact[string(name)]
	if fields != nil && len(x.branches) == 0 {
		return fields, exactMatch, false
	}
	var buf [128]byte
	folded := appendFolded(buf[:0], name)
	branch = x.branches[string(folded)]
	if fields != nil {
		return fields, exactMatch, branch
	}
	return x.loose[string(folded)], looseMatch, branch
}

// appendFolded appends name in lower case, without padding, and with an underscore for each gap between words.
func appendFolded(dst, name []byte) []byte {
	gap := false
	for name = bytes.TrimSpace(name); len(name) > 0; {
		r, size := utf8.DecodeRune(name)
		name = name[size:]
		switch {
		case r != '_' && r != '-' && !unicode.IsSpace(r):
			dst, gap = utf8.AppendRune(dst, unicode.ToLower(r)), false
		case !gap:
			dst, gap = append(dst, '_'), true
		}
	}
	return dst
}
