package eddyq

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// An Instance is a template with values for its parameters.
type Instance struct {
	// ID is unique within the template, and comes back in each result. In the SQL, :id reads it.
	ID string
	// Params has a value for every parameter, by its name without the colon. A nil is NULL.
	Params Row
	// Tags come back in each result.
	Tags map[string]string
	// Expires, unless zero, is the instant on the query's clock at which the instance retires, before any result there.
	Expires time.Time
}

// AddInstances adds instances to a template: all of them or, if any is wrong, none. One with an ID that exists
// replaces that instance and starts afresh, unless nothing in it has changed.
func (e *Engine) AddInstances(template string, instances ...Instance) error {
	var q *machine.Query
	var bounds bounds
	err := e.change(func() (err error) {
		q, err = e.template(template)
		bounds = boundsOf(e.machine.Limits())
		return err
	})
	if err != nil || len(instances) == 0 {
		return err
	}
	table := newInstanceTable(q.Params(), instances, bounds)
	for i, instance := range instances {
		if name, err := table.add(instance); err != nil {
			return &RowError{Source: q.Name, Row: i + 1, Column: name, Err: err}
		}
	}
	return e.change(func() error {
		if e.machine.Query(q.Name) != q {
			return notFound("query", template, nil) // it was unregistered meanwhile
		}
		return e.machine.AddInstances(q.Name, table.names, table.cells)
	})
}

// RemoveInstances removes instances of a template, and returns how many of the IDs it had.
func (e *Engine) RemoveInstances(template string, ids ...string) (removed int, err error) {
	err = e.change(func() error {
		q, err := e.template(template)
		if err == nil {
			removed, err = e.machine.RemoveInstances(q.Name, ids...)
		}
		return err
	})
	return removed, err
}

func (e *Engine) template(name string) (*machine.Query, error) {
	q, err := e.query(name)
	if err == nil && !q.IsTemplate() {
		return nil, fmt.Errorf("the query %q is not a template: it has no :parameters", q.Name)
	}
	return q, err
}

// An instanceTable holds instances as the catalog takes them, in text: the id, the parameters, the tags,
// and the expiry if any has one.
type instanceTable struct {
	names  []string
	tags   []string
	cells  *column.Batch
	params []queries.Param
	byName namer // of params
	bounds bounds

	values []any
	value  column.Vector
	text   []byte
}

func newInstanceTable(params []queries.Param, instances []Instance, bounds bounds) *instanceTable {
	t := &instanceTable{names: []string{"id"}, bounds: bounds}
	for _, p := range params {
		if !strings.EqualFold(p.Name, "id") {
			t.params, t.names = append(t.params, p), append(t.names, p.Name)
		}
	}
	t.byName = newNamer("parameter", t.names[1:])
	tags := map[string]string{}
	for _, instance := range instances {
		maps.Copy(tags, instance.Tags)
	}
	t.tags = slices.Sorted(maps.Keys(tags))
	t.names = append(t.names, t.tags...)
	if slices.ContainsFunc(instances, func(i Instance) bool { return !i.Expires.IsZero() }) {
		t.names = append(t.names, rulefile.Expires)
	}
	t.cells = column.NewBatch(slices.Repeat([]column.Type{column.String}, len(t.names))...)
	return t
}

// add appends an instance, or returns the name of what is wrong with it.
func (t *instanceTable) add(instance Instance) (name string, err error) {
	if instance.ID == "" {
		return "", errors.New("the instance has no ID")
	}
	if err := t.appendText(0, instance.ID); err != nil {
		return "id", err
	}
	if t.values, name, err = t.byName.arrange(instance.Params, t.values); err != nil {
		return name, err
	}
	for i, p := range t.params {
		if err := t.appendParam(&t.cells.Columns[1+i], p, t.values[i]); err != nil {
			return p.Name, err
		}
	}
	col := 1 + len(t.params)
	for _, name := range t.tags {
		if tag, ok := instance.Tags[name]; !ok {
			t.cells.Columns[col].AppendNull()
		} else if strings.EqualFold(name, rulefile.Expires) {
			return name, errors.New("no tag can have this name (set Instance.Expires)")
		} else if err := t.appendText(col, tag); err != nil {
			return name, err
		}
		col++
	}
	if col < len(t.names) {
		if err := t.appendExpiry(&t.cells.Columns[col], instance.Expires); err != nil {
			return rulefile.Expires, err
		}
	}
	t.cells.Len++
	return "", nil
}

func (t *instanceTable) appendExpiry(cells *column.Vector, expires time.Time) error {
	if expires.IsZero() {
		cells.AppendNull()
		return nil
	}
	nanos, err := nanosOf(expires)
	if err == nil {
		t.text = literal.AppendTimestamp(t.text[:0], nanos)
		cells.AppendText(t.text)
	}
	return err
}

func (t *instanceTable) appendText(col int, text string) error {
	if !utf8.ValidString(t.names[col]) {
		return literal.ErrUTF8
	}
	err := t.bounds.checkString(text)
	if err == nil {
		appendString(&t.cells.Columns[col], text)
	}
	return err
}

func (t *instanceTable) appendParam(cells *column.Vector, p queries.Param, x any) error {
	if x == absent {
		return errors.New("the instance has no value for this parameter (give nil for NULL)")
	}
	kind := p.Type
	if v := indirect(reflect.ValueOf(x)); p.Number && isWrittenAsInt(v) {
		kind = column.Int
	}
	t.value.Reset(kind)
	if err := t.bounds.appendValue(&t.value, x); err != nil {
		return err
	}
	if t.value.IsNull(0) {
		cells.AppendNull()
		return nil
	}
	t.text = literal.AppendText(t.text[:0], &t.value, 0)
	if kind == column.Double && !bytes.ContainsAny(t.text, ".e") {
		t.text = append(t.text, ".0"...) // or it would be read back as an int
	}
	if len(t.text) > column.MaxBytes {
		return t.bounds.tooLarge()
	}
	cells.AppendText(t.text)
	return nil
}
