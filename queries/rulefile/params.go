package rulefile

import (
	"encoding/json"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/eddyq/eddyq/internal/literal"
)

const paramsHint = "write the name of a file, or a list such as [{id: u1, level: 12.5}]"

// Expires names the parameter that holds the instant at which an instance retires.
const Expires = "expires"

// RefuseParam returns the message for a name that no row of parameters may have, or "".
func RefuseParam(name string) string {
	if strings.EqualFold(name, "_op") {
		return Quote(name) + " marks a row for removal, and cannot be a parameter"
	}
	return ""
}

func (d *decoder) params(q *Query, e entry) {
	q.Params = &Params{Place: e.key.Place}
	if e.value.Kind == yaml.ScalarNode {
		if name, ok := d.text(e); ok {
			q.Params.File, _ = d.existingFile(name)
		}
		return
	}
	if !d.is(e.value, yaml.SequenceNode, "params", paramsHint) {
		return
	}
	q.Params.Rows = make([]Row, 0, len(e.value.Content))
	for _, item := range e.value.Content {
		if row, ok := d.row(item, "an instance", paramsHint); ok {
			q.Params.Rows = append(q.Params.Rows, row)
		}
	}
}

func (d *decoder) row(item *yaml.Node, what, hint string) (Row, bool) {
	entries, ok := d.mapping(target(item), what, hint)
	if !ok {
		return Row{}, false
	}
	row := Row{Place: d.place(item), Cells: make([]Cell, len(entries))}
	for i, e := range entries {
		row.Cells[i] = d.cell(e)
	}
	return row, true
}

func (d *decoder) cell(e entry) Cell {
	n, before := e.value, d.errors
	cell := Cell{Name: e.key, Value: Text{n.Value, d.place(n)}, Null: isNull(n)}
	switch {
	case isAbsent(n) && !strings.EqualFold(e.key.Value, Expires):
		d.fail(e.key.Place, Quote(e.key.Value)+" has no value", `write null for NULL, or "" for the empty string`)
	case n.Kind == yaml.ScalarNode:
		d.is(n, yaml.ScalarNode, "", "")
	default:
		cell.Value.Value = string(d.appendJSON(nil, n, 0))
	}
	cell.Broken = d.errors > before
	return cell
}

// appendJSON appends a YAML value as JSON. A scalar is a string unless JSON spells it the same way, so NO
// and 007 are strings here too.
func (d *decoder) appendJSON(dst []byte, n *yaml.Node, depth int) []byte {
	switch n = target(n); {
	case !d.is(n, n.Kind, "", ""):
	case depth == maxNesting:
		d.fail(d.place(n), fmt.Sprintf("a parameter is nested more than %d deep", maxNesting), "")
	case n.Kind == yaml.SequenceNode:
		dst = append(dst, '[')
		for i, item := range n.Content {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = d.appendJSON(dst, item, depth+1)
		}
		return append(dst, ']')
	case n.Kind == yaml.MappingNode:
		entries, _ := d.mapping(n, "", "")
		dst = append(dst, '{')
		for i, e := range entries {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = d.appendJSON(append(literal.AppendQuoted(dst, []byte(e.key.Value)), ':'), e.value, depth+1)
		}
		return append(dst, '}')
	case isNull(n):
		return append(dst, "null"...)
	case n.Tag != "!!str" && !strings.ContainsAny(n.Value, `"[{`) && json.Valid([]byte(n.Value)):
		return append(dst, n.Value...)
	}
	return literal.AppendQuoted(dst, []byte(n.Value))
}
