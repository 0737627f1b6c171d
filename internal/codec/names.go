package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// maxNames bounds the names of an input in which each object has keys of its own.
const maxNames = 10_000

// ReadNames returns the names of an input's columns, in the order in which they first appear: a CSV header's
// headings, or the outermost keys of the first so many JSON objects (of all, if objects is 0). An empty input has none.
// It does not judge rows; reading them does that. Below title rows, the header is the line with an "id", if there is one.
func ReadNames(source io.Reader, file string, objects int, limits Limits) ([]string, error) {
	s := newSurveyor(source, file, limits)
	s.expected = "id"
	var c Chunk
	set := nameSet{seen: map[string]bool{}}
	for count := 0; ; {
		switch err := s.Next(&c); {
		case s.header != nil:
			return slices.DeleteFunc(s.header.names, func(name string) bool { return name == "" }), nil
		case errors.Is(err, io.EOF):
			return set.names, nil
		case err != nil:
			return nil, err
		}
		for line := range bytes.Lines(c.buf[:c.length]) {
			line = s.inUTF8(line)
			if i := rawjson.Space(line, 0); i < len(line) && line[i] == '{' {
				if set.addKeys(line, i, s.limits.Depth); len(set.names) > maxNames {
					return nil, &Error{File: file, Schema: -1, Reason: errManyNames}
				}
				if count++; count == objects {
					return set.names, nil
				}
			}
		}
	}
}

type nameSet struct {
	names []string
	seen  map[string]bool
	key   []byte
}

// addKeys adds the keys of the object at i, as far as it is well formed.
func (n *nameSet) addKeys(line []byte, i, depth int) {
	i, more := rawjson.Open(line, i)
	for place := 0; more; place++ {
		key, value, err := rawjson.Key(line, i)
		if err != nil {
			return
		}
		n.key = rawjson.AppendUnescaped(n.key[:0], key)
		if usual := place < len(n.names) && n.names[place] == string(n.key); !usual && !n.seen[string(n.key)] {
			n.names, n.seen[string(n.key)] = append(n.names, string(n.key)), true
		}
		if i, err = rawjson.Value(line, value, depth); err != nil {
			return
		}
		i, more, _ = rawjson.Next(line, i, '}')
	}
}

// TextSchema returns a schema that reads each of the named columns as a String. A JSON value that is not a string
// comes as its text. An absent key, a null and an empty cell are NULL.
func TextSchema(name string, columns []string) *Schema {
	s := &Schema{Name: name, Time: -1, verbatim: true}
	for _, c := range columns {
		s.Columns = append(s.Columns, Column{Name: c, Type: column.String})
	}
	return s
}
