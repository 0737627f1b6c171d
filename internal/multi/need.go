package multi

import (
	"math"
	"net/netip"
	"slices"
	"unicode/utf8"
)

// Bytes that no UTF-8 has stand for the two ends of a text, so a prefix or a suffix is a literal like any other.
const (
	textStart = "\xfe"
	textEnd   = "\xff"
)

// A Need is what a text must have for a pattern to match it: keys under AND and OR.
// The zero Need asks for nothing, so it rules out no text.
type Need struct {
	form  form
	key   key
	parts []Need
}

type form uint8

const (
	nothing form = iota
	oneKey
	allParts
	anyPart
)

// A key is a folded literal that occurs in a text, or else a network that holds it.
type key struct {
	literal string
	network netip.Prefix
}

// Literal needs some text to occur, in any case, and perhaps at the start or the end.
func Literal(text []byte, atStart, atEnd bool) Need {
	// Part of a character may match inside a whole one, which folding would change.
	if len(text) == 0 && (!atStart || !atEnd) || !utf8.Valid(text) {
		return Need{}
	}
	literal := string(appendFolded(nil, text))
	if atStart {
		literal = textStart + literal
	}
	if atEnd {
		literal += textEnd
	}
	return Need{form: oneKey, key: key{literal: literal}}
}

// Network needs the text to be an address in a network. None is in an invalid one.
func Network(network netip.Prefix) Need {
	if !network.IsValid() {
		return Any()
	}
	return Need{form: oneKey, key: key{network: network.Masked()}}
}

// All needs each of its parts. It keeps the slice.
func All(parts ...Need) Need {
	switch parts = slices.DeleteFunc(parts, Need.IsNothing); len(parts) {
	case 0:
		return Need{}
	case 1:
		return parts[0]
	}
	return Need{form: allParts, parts: parts}
}

// Any needs one of its parts, so with none it is never met. It keeps the slice.
func Any(parts ...Need) Need {
	switch {
	case slices.ContainsFunc(parts, Need.IsNothing):
		return Need{}
	case len(parts) == 1:
		return parts[0]
	}
	return Need{form: anyPart, parts: parts}
}

// IsNothing reports whether every text meets n.
func (n Need) IsNothing() bool { return n.form == nothing }

// count adds one to each key that n mentions.
func (n Need) count(mentions map[key]int) {
	if n.form == oneKey {
		mentions[n.key]++
	}
	for _, part := range n.parts {
		part.count(mentions)
	}
}

// choose appends keys of which a text that meets n has at least one, and estimates the harm of watching for them.
//
// Of the parts of an AND it takes the least harmful. Nothing is known about the texts, but a short literal is common
// by chance, and one that many patterns mention makes candidates of them all. So a thousand patterns like
// 'Failed password for % from HOST' are each filed under their host, although the other literal is longer.
func (n Need) choose(keys []key, mentions map[key]int) (_ []key, harm float64) {
	switch from := len(keys); n.form {
	case oneKey:
		return append(keys, n.key), float64(mentions[n.key]) * n.key.commonness()
	case anyPart:
		for _, part := range n.parts {
			var more float64
			keys, more = part.choose(keys, mentions)
			harm += more
		}
	default:
		harm = math.Inf(1)
		for _, part := range n.parts {
			longer, other := part.choose(keys, mentions)
			if other < harm {
				keys, harm = slices.Delete(longer, from, len(keys)), other
			}
		}
	}
	return keys, harm
}

// commonness falls steeply with each of the first few bytes. After those, length only breaks ties.
func (k key) commonness() float64 {
	length := float64(len(k.literal))
	if k.network.IsValid() {
		length = float64(k.network.Bits()) / 6
	}
	return math.Pow(8, 5-length) + 1/(1+length/64)
}
