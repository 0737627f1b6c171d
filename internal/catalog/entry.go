package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// An Entry is a definition in force, written out afresh, so that it stands alone whatever text it came from.
// A template's instances are its state, and no part of this.
type Entry struct {
	Kind, Name string
	FromFile   bool
	Defined    Position
	// JSON is what a rule file has for it, with its name. A query of several SELECTs has a list for its sql,
	// which no rule file takes.
	JSON []byte
	// Statements say what JSON cannot: a window's named indexes, or the whole of a query of several SELECTs or with
	// declared columns. They are empty for any other.
	Statements string
}

// Edits returns what makes the definition in a catalog that has all that it reads. No edit can name a table's file, or a source.
func (e *Entry) Edits() (edits []Edit) {
	if e.Kind != "query" || e.Statements == "" {
		edits = append(edits, Edit{Verb: Put, Kind: e.Kind, Name: e.Name, Text: e.JSON})
	}
	if e.Statements != "" {
		edits = append(edits, Edit{Verb: Script, Text: []byte(e.Statements)})
	}
	return edits
}

// Entry returns the definition with a name, ignoring case, if there is one.
func (c *Catalog) Entry(name string) (Entry, bool) {
	def := c.names[fold(name)]
	if def == (definition{}) {
		return Entry{}, false
	}
	return def.entry(), true
}

// Entries returns every definition, each after those that it reads.
func (c *Catalog) Entries() (entries []Entry) {
	for _, s := range c.Sources {
		entries = append(entries, definition{source: s}.entry())
	}
	for _, w := range c.Windows {
		entries = append(entries, definition{window: w}.entry())
	}
	for _, q := range (&Addition{Queries: c.InOrder()}).InputsFirst() {
		entries = append(entries, definition{query: q}.entry())
	}
	return entries
}

func (d definition) entry() Entry {
	e := Entry{Name: d.name(), FromFile: *d.fromFile()}
	e.Kind, e.Defined = d.describe()
	switch {
	case d.source != nil:
		e.JSON = d.source.JSON()
	case d.window != nil:
		e.JSON, e.Statements = d.window.write()
	default:
		e.JSON, e.Statements = d.query.json(), d.query.statements()
	}
	return e
}

// JSON returns the entry of a stream or a table.
func (s *Source) JSON() []byte {
	schema, o, columns := s.Schema, object{}, object{}
	named := func(c int) []byte { return quote(schema.Columns[c].Name) }
	for _, c := range schema.Columns {
		columns.raw(c.Name, writeColumn(c))
	}
	o.text("name", s.Name)
	o.raw("columns", columns.end())
	if schema.Time != plan.NoTime {
		o.text("time", schema.Columns[schema.Time].Name)
	}
	if s.Stream != nil {
		o.duration("lateness", s.Stream.Lateness)
		o.duration("idle", s.Stream.Idle)
		if s.Retain != 0 {
			o.text("retain", literal.FormatDuration(max(s.Retain, 0)))
		}
		if s.RetainBytes != 0 {
			o.raw("retain_bytes", strconv.AppendInt(nil, max(s.RetainBytes, 0), 10))
		}
		if len(s.PartitionBy) > 0 {
			o.raw("partition_by", list(s.PartitionBy, named))
		}
		if s.Broadcast {
			o.flag("broadcast", true)
		}
	} else if len(schema.Key) > 0 {
		o.raw("key", list(schema.Key, named))
	}
	if o.text("file", s.File); s.Feed != nil {
		o.raw("source", writeFeed(s.Feed))
	}
	if len(schema.Nulls) > 0 {
		o.raw("nulls", list(schema.Nulls, quote))
	}
	if schema.NoHeader {
		o.flag("header", false)
	}
	if schema.SkipBad {
		o.text("on_error", "skip")
	}
	if schema.Decimal != 0 {
		o.text("decimal", string(rune(schema.Decimal)))
	}
	return o.end()
}

func writeColumn(c codec.Column) []byte {
	name, o := c.Type.String(), object{}
	if c.MaxLength > 0 {
		name += "(" + strconv.Itoa(c.MaxLength) + ")"
	}
	if c.From == "" && c.Format == "" && c.Zone == nil {
		return quote(name)
	}
	o.text("type", name)
	o.text("from", c.From)
	if o.text("format", c.Format); c.Zone != nil {
		o.text("zone", c.Zone.String())
	}
	return o.end()
}

func (w *Window) write() (json []byte, statements string) {
	var o object
	var unnamed [][]byte
	for _, index := range w.Indexes {
		name := func(c int) string { return w.Plan.Stream.Columns[c].Name }
		using := "btree"
		if index.Hash {
			using = "hash"
		}
		if index.Name != "" {
			columns := join(index.Columns, func(c int) []byte { return []byte(cql.Quote(name(c))) })
			statements += fmt.Sprintf("CREATE INDEX %s ON %s USING %s (%s);\n", cql.Quote(index.Name), cql.Quote(w.Name), using, columns)
			continue
		}
		var i object
		i.text("using", using)
		i.raw("columns", list(index.Columns, func(c int) []byte { return quote(name(c)) }))
		unnamed = append(unnamed, i.end())
	}
	o.text("name", w.Name)
	o.text("stream", w.Plan.Stream.Name)
	if o.text("window", w.Window); w.Plan.OnDisk {
		o.text("storage", "disk")
	}
	if len(unnamed) > 0 {
		o.raw("indexes", list(unnamed, func(index []byte) []byte { return index }))
	}
	return o.end(), statements
}

func (q *Query) json() []byte {
	var o object
	if o.text("name", q.Name); len(q.More) == 0 {
		o.text("sql", q.SQL)
	} else {
		o.raw("sql", list(append([]string{q.SQL}, q.More...), quote))
	}
	o.text("description", q.Description)
	o.hold("alert", "for", q.Options.Alert)
	if o.hold("throttle", "every", q.Options.Throttle); q.Options.Once {
		o.flag("once", true)
	}
	if q.From != (From{}) {
		o.text("from", q.From.String())
	}
	if len(q.To) > 0 {
		o.raw("to", list(q.To, quote))
	}
	if len(q.Labels) > 0 {
		var labels object
		for _, name := range slices.Sorted(maps.Keys(q.Labels)) {
			labels.text(name, string(q.Labels[name]))
		}
		o.raw("labels", labels.end())
	}
	if v := q.View; v != nil {
		o.flag("live", v.Live)
		if o.flag("auto_restart", v.AutoRestart); v.Topic {
			o.text("output", "topic")
		}
		o.duration("retain", v.Retain)
	}
	return o.end()
}

func (q *Query) statements() (script string) {
	name := cql.Quote(q.Name)
	if q.output != nil && q.output.Columns != nil {
		var columns []string
		for _, c := range q.output.Columns {
			columns = append(columns, cql.Quote(c.Name.Value)+" "+c.Type.String())
		}
		script = fmt.Sprintf("CREATE OUTPUT STREAM %s (%s);\n", name, join(columns, func(c string) []byte { return []byte(c) }))
	} else if len(q.More) == 0 {
		return ""
	}
	for _, sql := range append([]string{q.SQL}, q.More...) {
		script += sql + "\nINTO " + name + ";\n" // on a line of its own, in case of a comment
	}
	return script
}

// An object is JSON whose members keep their order, as a stream's columns must. An empty text or duration is left out.
type object []byte

func (o *object) raw(key string, value []byte) {
	if len(*o) > 0 {
		*o = append(*o, ',')
	}
	*o = append(append(append(*o, quote(key)...), ':'), value...)
}

func (o *object) text(key, value string) {
	if value != "" {
		o.raw(key, quote(value))
	}
}

func (o *object) flag(key string, value bool) { o.raw(key, strconv.AppendBool(nil, value)) }

func (o *object) duration(key string, nanos int64) {
	if nanos != 0 {
		o.text(key, literal.FormatDuration(nanos))
	}
}

func (o *object) hold(key, period string, h *queries.Hold) {
	if h == nil {
		return
	}
	var inner object
	if h.HasBy {
		inner.raw("by", list(h.By, quote))
	}
	inner.text(period, h.Period)
	o.raw(key, inner.end())
}

func (o *object) end() []byte { return fmt.Appendf(nil, "{%s}", []byte(*o)) }

func quote(text string) []byte { return literal.AppendQuoted(nil, []byte(text)) }

func list[T any](items []T, write func(T) []byte) []byte {
	return fmt.Appendf(nil, "[%s]", join(items, write))
}

func join[T any](items []T, write func(T) []byte) (text []byte) {
	for i, item := range items {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, write(item)...)
	}
	return text
}
