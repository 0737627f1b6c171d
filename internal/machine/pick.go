package machine

import (
	"bytes"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
)

// A Pick chooses among a template's instances, which must pass all that it has. The zero Pick takes every instance,
// and the queries that are no templates too.
type Pick struct {
	IDs    []string            // one of these
	Tags   map[string][]string // for each name, one of its values
	Params map[string][]string // likewise, each read as the parameter's type
	Search string              // a part of the id, or the whole value of a tag or a parameter
	State  *engine.Cause       // why it has retired, or 0 if it runs
}

// A picker tests instances where they lie, with no allocation, since a search may pass a million while rows wait.
type picker struct {
	all          bool
	ids          map[string]bool
	tags, params []wantedValues
	search       *term
	state        *engine.Cause
}

type wantedValues struct {
	name  string
	terms []*term
}

func (p Pick) picker() *picker {
	k := &picker{ids: map[string]bool{}, tags: listWanted(p.Tags), params: listWanted(p.Params), state: p.State}
	for _, id := range p.IDs {
		k.ids[id] = true
	}
	if p.Search != "" {
		k.search = &term{text: []byte(p.Search)}
	}
	k.all = len(k.ids)+len(k.tags)+len(k.params) == 0 && k.search == nil && k.state == nil
	return k
}

func listWanted(byName map[string][]string) (list []wantedValues) {
	for name, values := range byName {
		want := wantedValues{name: name}
		for _, value := range values {
			want.terms = append(want.terms, &term{text: []byte(value)})
		}
		list = append(list, want)
	}
	return list
}

func (k *picker) takes(q *engine.Query, instance uint32) bool {
	if k.all || !q.Template {
		return k.all
	}
	id := q.InstanceID(instance)
	if cause, _ := q.Retired(instance); k.state != nil && *k.state != cause || len(k.ids) > 0 && !k.ids[string(id)] {
		return false
	}
	for _, want := range k.tags {
		if !hasTag(q, instance, want) {
			return false
		}
	}
	for _, want := range k.params {
		if !hasParam(q, instance, want) {
			return false
		}
	}
	if k.search == nil {
		return true
	}
	anywhere := wantedValues{terms: []*term{k.search}}
	return bytes.Contains(id, k.search.text) || hasTag(q, instance, anywhere) || hasParam(q, instance, anywhere)
}

func (want wantedValues) covers(name string) bool { return want.name == "" || want.name == name }

func hasTag(q *engine.Query, instance uint32, want wantedValues) bool {
	for name, value := range q.Tags(instance) {
		if want.covers(name) && slices.ContainsFunc(want.terms, func(t *term) bool { return bytes.Equal(t.text, value) }) {
			return true
		}
	}
	return false
}

func hasParam(q *engine.Query, instance uint32, want wantedValues) bool {
	return q.AnyParam(instance, func(name string, values *column.Vector, row int) bool {
		return want.covers(name) && slices.ContainsFunc(want.terms, func(t *term) bool { return t.equals(values, row) })
	})
}

// A term is a text to look for, with what it means in each type that it has met.
type term struct {
	text     []byte
	meanings []column.Value // NULL where the type cannot read it
}

func (t *term) equals(values *column.Vector, row int) bool {
	at := slices.IndexFunc(t.meanings, func(v column.Value) bool { return v.Type == values.Type })
	if at < 0 {
		meaning, _ := literal.Parse(values.Type, t.text)
		at, t.meanings = len(t.meanings), append(t.meanings, meaning)
	}
	switch meaning := &t.meanings[at]; {
	case meaning.Null || values.IsNull(row):
		return false
	case values.Type.HasBytes():
		return string(values.Text(row)) == meaning.Text
	default:
		return values.Words[row] == meaning.Word
	}
}
