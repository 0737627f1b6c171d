package rulefile

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/eddyq/eddyq/queries/cql"
)

var (
	windowSection = section[Window]{name: "a window", keys: []key[Window]{
		{name: "stream", required: true, read: func(d *decoder, w *Window, e entry) { w.Stream, _ = d.text(e) }},
		{name: "window", required: true, read: (*decoder).extent},
		{name: "storage", read: func(d *decoder, w *Window, e entry) { w.OnDisk = d.choice(e, "memory", "disk") == "disk" }},
		{name: "indexes", read: (*decoder).indexes},
	}}
	indexSection = section[Index]{name: "an index", keys: []key[Index]{
		{name: "using", read: func(d *decoder, i *Index, e entry) { i.Hash = d.choice(e, "hash", "btree") == "hash" }},
		{name: "columns", required: true, read: (*decoder).indexColumns},
	}}
)

func (d *decoder) windows(e entry) {
	if isNull(e.value) {
		return
	}
	declarations, ok := d.mapping(e.value, "windows", "write NAME: {stream: STREAM, window: ROWS 100} for each, with no dash")
	d.rules.Incomplete = d.rules.Incomplete || !ok
	for _, declaration := range declarations {
		if d.validName(declaration.key) {
			d.declareWindow(declaration)
		}
	}
}

func (d *decoder) declareWindow(declaration entry) {
	w := &Window{Name: declaration.key}
	d.rules.Windows = append(d.rules.Windows, w)
	entries, ok := d.mapping(declaration.value, Quote(w.Name.Value), "write {stream: STREAM, window: ROWS 100}")
	if !ok && len(entries) == 0 {
		return
	}
	entries, whole := d.dropSevered(declaration.value, entries, "window", "window", windowSection.has)
	if windowSection.read(d, entries, w, w.Name.Place); !whole {
		w.Window = Text{}
	}
}

func (d *decoder) extent(w *Window, e entry) {
	if e.value.Kind == yaml.SequenceNode || strings.HasPrefix(e.value.Value, "[") {
		d.fail(d.place(e.value), "window takes no brackets", "write only what stands between them in a query, as in window: ROWS 100")
		return
	}
	w.Window, _ = d.text(e)
}

func (d *decoder) indexes(w *Window, e entry) {
	const hint = "write a list such as [{using: hash, columns: [sym]}]"
	if !d.is(e.value, yaml.SequenceNode, "indexes", hint) {
		return
	}
	for _, item := range e.value.Content {
		if entries, ok := d.mapping(target(item), "an index", hint); ok || len(entries) > 0 {
			index := &Index{Window: w.Name}
			indexSection.read(d, entries, index, d.place(item))
			d.rules.Indexes = append(d.rules.Indexes, index)
		}
	}
}

func (d *decoder) indexColumns(index *Index, e entry) {
	var ok bool
	if index.Columns, ok = d.texts(e); ok && len(index.Columns) == 0 {
		d.fail(e.key.Place, "columns is empty", "name the columns that queries match or compare")
	}
}

func (r *scriptReader) window(s *cql.Statement, name Text) {
	w := &Window{Name: name, OnDisk: strings.EqualFold(s.Storage.In(r.script), "DISK")}
	r.rules.Windows = append(r.rules.Windows, w)
	if s.Whole {
		w.Stream, w.Window = r.name(s.On), r.span(s.Window)
	}
}

func (r *scriptReader) index(s *cql.Statement, name Text) {
	if s.Whole {
		r.rules.Indexes = append(r.rules.Indexes, &Index{Name: name, Window: r.name(s.On), Hash: s.Using.Text == "HASH", Columns: r.names(s.Key)})
	}
}
