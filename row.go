package eddyq

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Row holds values by the names of their columns. Names ignore case, and a column that is left out is NULL.
//
//	Column     Takes                                              Gives
//	int        any integer; a float that is whole; json.Number    int64
//	double     any finite float; any integer; json.Number         float64
//	string     string or []byte, in UTF-8                         string
//	bool       bool                                               bool
//	timestamp  time.Time, in the years 1678 to 2261               time.Time, in UTC
//	interval   time.Duration                                      time.Duration
//	json       json.RawMessage, or whatever json.Marshal takes    json.RawMessage
//	T[]        a slice or an array of what T takes                []any
//
// A nil, a nil pointer and a nil slice are NULL, and NULL comes back as nil. Other pointers are followed, and
// a named type counts as its kind. Text is never parsed: "12" is not an int.
type Row map[string]any

// absent stands for a value that a row left out.
var absent any = leftOut{}

type leftOut struct{}

// A namer puts the values of rows in the order of some names.
type namer struct {
	kind   string // what the names are, for messages
	names  []string
	places map[string]int // by each name as declared, and in lower case
}

func newNamer(kind string, names []string) namer {
	n := namer{kind, slices.Clone(names), make(map[string]int, len(names))}
	for i, name := range names {
		n.places[name], n.places[strings.ToLower(name)] = i, i
	}
	return n
}

// arrange returns one value for each name, in the memory of values. With an error, it returns the name at fault:
// the least of several, so that the message does not depend on the order of the map.
func (n *namer) arrange(row Row, values []any) (_ []any, fault string, err error) {
	values = values[:0]
	for range n.names {
		values = append(values, absent)
	}
	for name, value := range row {
		i, known := n.places[name]
		if !known {
			i, known = n.places[strings.ToLower(name)]
		}
		switch {
		case known && values[i] == absent:
			values[i] = value
		case known && (err == nil || n.names[i] < fault):
			fault, err = n.names[i], errors.New("given twice, as names ignore case")
		case !known && (err == nil || name < fault):
			fault, err = name, fmt.Errorf("no such %s%s", n.kind, suggestion(name, n.names))
		}
	}
	return values, fault, err
}
