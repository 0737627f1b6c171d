package rulefile

import (
	"bytes"
	"strings"

	"gopkg.in/yaml.v3"
)

// A lister reads the simple items of a list of queries, into the nodes that the YAML parser would make of them.
//
// An item is simple if it is a block mapping, or a {…} on one line, in printable ASCII and with only a query's keys,
// and each value is a literal block, or lies on one line and has no escape.
// The lister never reports an error: whatever it is unsure of is not simple.
type lister struct {
	text     []byte
	at, line int
	start    int  // of the line
	builds   bool // whether the nodes are wanted

	mapping yaml.Node
	scalars [16]yaml.Node
	block   []byte
}

// item reads an item whose dash has the given indent, and the empty lines and comments after it. It starts and ends at
// the start of a line, and stays where it was unless the item is simple.
func (l *lister) item(indent int) bool {
	at, line := l.at, l.line
	if l.start = at; l.spaces() == indent {
		l.at += indent
		l.mapping = yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: line, Column: indent + len("- {"), Content: l.mapping.Content[:0]}
		if l.take("- {") && l.flowEntries() || l.at == at+indent && l.take("- ") && l.blockEntries(indent+len("- ")) {
			// Whatever is indented further might go on with the last value.
			if next := l.spaces(); l.at == len(l.text) || next <= indent && l.peek(next) > ' ' && l.peek(next) <= '~' {
				return true
			}
		}
	}
	l.at, l.line = at, line
	return false
}

func (l *lister) flowEntries() bool {
	l.mapping.Style = yaml.FlowStyle
	for l.at += l.spaces(); l.key() && l.value(endsFlow); l.at += l.spaces() {
		if l.at += l.spaces(); !l.take(",") {
			return l.take("}") && l.endLine()
		}
	}
	return false
}

func (l *lister) blockEntries(indent int) bool {
	for ; l.key(); l.at += indent {
		if l.peek(0) == '|' && !l.literal(indent) || l.at > l.start && (!l.value(endsBlock) || !l.endLine()) {
			return false
		}
		if l.spaces() != indent {
			return true
		}
	}
	return false
}

func (l *lister) key() bool {
	for i := range querySection.keys {
		name := querySection.keys[i].name
		if l.peek(len(name)) == ':' && l.peek(len(name)+1) == ' ' && l.has(name) && len(l.mapping.Content) < len(l.scalars) {
			l.scalar(0).Value = name
			l.at += len(name) + len(":")
			l.at += l.spaces()
			return true
		}
	}
	return false
}

// What a character may end.
const (
	endsAny   = 1 << iota // it is not printable ASCII
	endsBlock             // a plain scalar
	endsFlow              // one inside {…}
	endsSingle
	endsDouble
)

var endings = func() (table [256]uint8) {
	for c := range table {
		if c < ' ' || c > '~' {
			table[c] = 0xff
		}
	}
	for chars, ends := range map[string]uint8{":#": endsBlock | endsFlow, ",?[]{}": endsFlow, "'": endsSingle, `"\`: endsDouble} {
		for _, c := range chars {
			table[c] = ends
		}
	}
	return table
}()

// until passes and returns the characters up to the first that ends the given thing.
func (l *lister) until(ends uint8) []byte {
	rest, n := l.text[l.at:], 0
	for n < len(rest) && endings[rest[n]]&ends == 0 {
		n++
	}
	l.at += n
	return rest[:n]
}

// value reads a scalar that lies on one line.
func (l *lister) value(ends uint8) bool {
	switch c := l.peek(0); {
	case c == '"':
		return l.quoted(`"`, endsDouble, yaml.DoubleQuotedStyle)
	case c == '\'':
		return l.quoted("'", endsSingle, yaml.SingleQuotedStyle)
	case !isLetter(c):
		return false
	}
	n, from := l.scalar(0), l.at
	for l.until(ends); l.peek(0) == ':' && l.peek(1) > ' ' || l.peek(0) == '#' && l.peek(-1) != ' '; l.until(ends) {
		l.at++
	}
	text := bytes.TrimRight(l.text[from:l.at], " ")
	if l.at = from + len(text); l.builds {
		// Of the words, only these can be other than strings.
		if n.Value = string(text); strings.EqualFold(n.Value, "null") || strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false") {
			n.Tag = ""
			n.Tag = n.ShortTag()
		}
	}
	return true
}

func (l *lister) quoted(quote string, ends uint8, style yaml.Style) bool {
	n := l.scalar(style)
	l.at++
	if text := l.until(ends); l.builds {
		n.Value = string(text)
	}
	return l.take(quote)
}

// literal reads the lines after a | or a |-, which belongs to a key with the given indent.
func (l *lister) literal(outer int) bool {
	n, stripped := l.scalar(yaml.LiteralStyle), l.take("|-\n")
	if !stripped && !l.take("|\n") {
		return false
	}
	l.line++
	indent := l.spaces()
	for l.block = l.block[:0]; indent > outer && (l.spaces() >= indent || l.peek(0) == '\n'); l.line++ {
		l.at += min(l.spaces(), indent)
		text := l.until(endsAny)
		if len(l.block) == 0 && len(text) == 0 || !l.take("\n") {
			return false
		}
		l.block = append(append(l.block, text...), '\n')
	}
	// A line of a few spaces would not end the block.
	if len(l.block) == 0 || l.at < len(l.text) && l.peek(l.spaces()) <= ' ' {
		return false
	}
	if text := bytes.TrimRight(l.block, "\n"); l.builds && stripped {
		n.Value = string(text)
	} else if l.builds {
		n.Value = string(l.block[:len(text)+1])
	}
	l.skipComments()
	return true
}

// scalar adds a string that starts here to the mapping.
func (l *lister) scalar(style yaml.Style) *yaml.Node {
	n := &l.scalars[len(l.mapping.Content)]
	n.Kind, n.Tag, n.Style, n.Line, n.Column = yaml.ScalarNode, "!!str", style, l.line, l.at-l.start+1
	l.mapping.Content = append(l.mapping.Content, n)
	return n
}

// endLine passes the rest of a line if it is empty or a comment, and all such lines after it.
func (l *lister) endLine() bool {
	if l.peek(0) == '#' || !l.comment() {
		return false
	}
	l.skipComments()
	return true
}

func (l *lister) skipComments() {
	for l.comment() {
	}
	l.start = l.at
}

func (l *lister) comment() bool {
	from := l.at
	if l.at += l.spaces(); l.peek(0) == '#' {
		l.until(endsAny)
	}
	if !l.take("\n") {
		l.at = from
		return false
	}
	l.line++
	return true
}

// nextLine passes and returns the rest of a line, whatever it holds.
func (l *lister) nextLine() []byte {
	line := l.text[l.at:]
	if end := bytes.IndexByte(line, '\n'); end >= 0 {
		line = line[:end+1]
	}
	for _, r := range string(line) {
		if isBreak(r) {
			l.line++
		}
	}
	l.at += len(line)
	return line
}

func (l *lister) peek(ahead int) byte {
	if l.at+ahead >= len(l.text) {
		return 0
	}
	return l.text[l.at+ahead]
}

func (l *lister) spaces() (n int) {
	for l.peek(n) == ' ' {
		n++
	}
	return n
}

func (l *lister) has(s string) bool {
	return len(l.text)-l.at >= len(s) && string(l.text[l.at:l.at+len(s)]) == s
}

func (l *lister) take(s string) bool {
	found := l.has(s)
	if found {
		l.at += len(s)
	}
	return found
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
