package output

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
)

// A layout is the columns of a grid, CSV or a table, that holds the results of some queries.
//
// First come those of _query, _id, _ts and _op that can differ between its rows. The underscore keeps them apart
// from a query's own ts or id, and _op is what a table's input calls it. Then come the queries' columns, those of one
// name sharing a place, and last the tags.
type layout struct {
	named, instances, removals bool
	columns, tags              names
}

// names is a set that remembers the order of its members.
type names struct {
	list   []string
	places map[string]int
}

func (n *names) add(name string) {
	if _, ok := n.places[name]; ok {
		return
	}
	if n.places == nil {
		n.places = map[string]int{}
	}
	n.places[name] = len(n.list)
	n.list = append(n.list, name)
}

// add makes room for q's results.
func (l *layout) add(q *Query) {
	l.instances = l.instances || q.Template
	l.removals = l.removals || q.Relation
	for _, c := range q.Columns {
		l.columns.add(c.Name)
	}
	for _, tag := range q.Tags {
		l.tags.add(tag)
	}
}

func (l *layout) header() []string {
	var header []string
	if l.named {
		header = append(header, "_query")
	}
	if l.instances {
		header = append(header, "_id")
	}
	header = append(header, "_ts")
	if l.removals {
		header = append(header, "_op")
	}
	header = append(header, l.columns.list...)
	for _, tag := range l.tags.list {
		header = append(header, "tags."+tag)
	}
	return header
}

// A cell is one value of a grid. Its text is valid only during the call that it is passed to.
type cell struct {
	text []byte
	kind cellKind
}

type cellKind uint8

const (
	absent cellKind = iota // the query has no such column
	null
	number
	symbol // a timestamp, a boolean or an op: text of our own making
	text   // text from the input or the rules, which may hold anything
)

// A placement turns the results of one query into the cells of a layout.
type placement struct {
	*layout
	name    []byte
	sources []int32 // for each of the layout's columns, the query's column, or -1
	scratch []byte
}

func (l *layout) place(q *engine.Query) *placement {
	p := &placement{layout: l, name: []byte(q.Name), sources: slices.Repeat([]int32{-1}, len(l.columns.list))}
	for i, c := range q.Columns {
		p.sources[l.columns.places[c.Name]] = int32(i)
	}
	return p
}

// cells calls put with each cell of a result, in the order of the header.
func (p *placement) cells(results *engine.Results, r *engine.Result, put func(cell)) {
	q := results.Query(r.Query)
	if p.named {
		put(cell{p.name, text})
	}
	if q.Template {
		put(cell{q.InstanceID(r.Instance), text})
	} else if p.instances {
		put(cell{})
	}
	p.scratch = literal.AppendTimestamp(p.scratch[:0], r.Instant)
	put(cell{p.scratch, symbol})
	if p.removals {
		p.scratch = append(p.scratch[:0], op(r))
		put(cell{p.scratch, symbol})
	}
	for _, source := range p.sources {
		if source < 0 {
			put(cell{})
		} else {
			put(p.value(&results.Rows.Columns[source], int(r.Row)))
		}
	}
	for _, name := range p.tags.list {
		put(tag(q, r.Instance, name))
	}
}

func (p *placement) value(v *column.Vector, row int) cell {
	if v.IsNull(row) {
		return cell{kind: null}
	}
	p.scratch = literal.AppendText(p.scratch[:0], v, row)
	switch {
	case v.Type.HasBytes():
		return cell{p.scratch, text}
	case v.Type.IsNumber() || v.Type == column.Interval:
		return cell{p.scratch, number}
	}
	return cell{p.scratch, symbol}
}

func tag(q *engine.Query, instance uint32, name string) cell {
	if q.Template {
		for tagged, value := range q.Tags(instance) {
			if tagged == name {
				return cell{value, text}
			}
		}
	}
	return cell{}
}
