package expr

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

var (
	errPathRoot    = errors.New("it must start with $")
	errPathStep    = errors.New("each step must be .name, [index] or a quoted name")
	errPathName    = errors.New("a dot must be followed by a name, in double quotes unless it is only letters, digits, _ and -")
	errPathBracket = errors.New("brackets must hold an index from 0 or a quoted name")
)

// CheckJSONPath tells why path is not one that json_value takes: $ and then any number of
// .name, ."any name", ["any name"], ['any name'] and [index], which counts from 0.
func CheckJSONPath(path string) error {
	if err := new(jsonPath).parse([]byte(path)); err != nil {
		return fmt.Errorf("%.60q is not a JSON path, such as $.items[0].sku: %w", path, err)
	}
	return nil
}

// A jsonPath is a parsed path.
type jsonPath struct {
	steps []jsonStep
	names []byte
	key   []byte // a document's key while it is unescaped
}

// A jsonStep goes to an array's element or, if the index is negative, to the member named names[from:to].
type jsonStep struct {
	index, from, to int
}

// parse replaces p, keeping its memory.
func (p *jsonPath) parse(text []byte) error {
	p.steps, p.names = p.steps[:0], p.names[:0]
	text, ok := bytes.CutPrefix(bytes.TrimSpace(text), []byte("$"))
	if !ok {
		return errPathRoot
	}
	for len(text) > 0 {
		step := jsonStep{index: -1, from: len(p.names)}
		switch text[0] {
		case '.':
			if text, ok = p.cutName(text[1:]); !ok {
				return errPathName
			}
		case '[':
			if len(text) > 1 && (text[1] == '"' || text[1] == '\'') {
				text, ok = p.cutName(text[1:])
			} else {
				step.index, text, ok = cutIndex(text[1:])
			}
			if !ok || len(text) == 0 || text[0] != ']' {
				return errPathBracket
			}
			text = text[1:]
		default:
			return errPathStep
		}
		step.to = len(p.names)
		p.steps = append(p.steps, step)
	}
	return nil
}

// cutName moves the name that text begins with to p.names. Double quotes take JSON's escapes, and single quotes none.
func (p *jsonPath) cutName(text []byte) (rest []byte, ok bool) {
	switch {
	case len(text) == 0:
		return nil, false
	case text[0] == '"':
		end, _, err := rawjson.String(text, 0)
		if err != nil {
			return nil, false
		}
		p.names = rawjson.AppendUnescaped(p.names, text[1:end-1])
		return text[end:], true
	case text[0] == '\'':
		name, rest, ok := bytes.Cut(text[1:], []byte("'"))
		p.names = append(p.names, name...)
		return rest, ok
	}
	end := 0
	for end < len(text) && isNameByte(text[end]) {
		end++
	}
	p.names = append(p.names, text[:end]...)
	return text[end:], end > 0
}

func isNameByte(b byte) bool {
	return (b|0x20)-'a' < 26 || isDigit(b) || b == '_' || b == '-' || b >= 0x80
}

func cutIndex(text []byte) (index int, rest []byte, ok bool) {
	const maxDigits = 9
	end := 0
	for ; end < min(len(text), maxDigits) && isDigit(text[end]); end++ {
		index = index*10 + int(text[end]-'0')
	}
	return index, text[end:], end > 0
}

// find returns the text of the value at p in a valid document, or nothing.
func (p *jsonPath) find(doc []byte) []byte {
	value := bytes.TrimSpace(doc)
	for _, step := range p.steps {
		switch {
		case len(value) > 0 && value[0] == '{' && step.index < 0:
			value = p.member(value, p.names[step.from:step.to])
		case len(value) > 0 && value[0] == '[' && step.index >= 0:
			value = nthElement(value, step.index)
		default:
			return nil
		}
	}
	return value
}

// anyDepth suits a document that was held to a limit when it was read.
const anyDepth = math.MaxInt

// member takes the last of several members with one name, as PostgreSQL does.
func (p *jsonPath) member(object, name []byte) (value []byte) {
	for at, more := rawjson.Open(object, 0); more; {
		key, start, err := rawjson.Key(object, at)
		if err != nil {
			return nil
		}
		end, _ := rawjson.Value(object, start, anyDepth)
		if bytes.IndexByte(key, '\\') >= 0 {
			p.key = rawjson.AppendUnescaped(p.key[:0], key)
			key = p.key
		}
		if bytes.Equal(key, name) {
			value = object[start:end]
		}
		at, more, _ = rawjson.Next(object, end, '}')
	}
	return value
}

func nthElement(array []byte, n int) []byte {
	for at, more := rawjson.Open(array, 0); more; n-- {
		end, _ := rawjson.Value(array, at, anyDepth)
		if n == 0 {
			return array[at:end]
		}
		at, more, _ = rawjson.Next(array, end, ']')
	}
	return nil
}

// jsonValue gives a string's contents, and a number or a boolean as it is written.
// As with SQL's JSON_VALUE, anything else is NULL: null, an object, an array, or nothing at the path.
func jsonValue(c call) {
	docs, paths := c.args[0], c.args[1]
	docOK, pathOK := true, true
	c.build(func(dst []byte, i int) ([]byte, bool) {
		if paths.changes(i) {
			pathOK = c.path.parse(paths.text(i)) == nil
		}
		if docs.vec.Type == column.String && docs.changes(i) {
			docOK = rawjson.Check(docs.text(i), rawjson.MaxDepth) == nil
		}
		if !pathOK || !docOK {
			return dst, false
		}
		switch value := c.path.find(docs.text(i)); {
		case len(value) == 0 || value[0] == 'n' || value[0] == '{' || value[0] == '[':
			return dst, false
		case value[0] == '"':
			return rawjson.AppendUnescaped(dst, value[1:len(value)-1]), true
		default:
			return append(dst, value...), true
		}
	})
}
