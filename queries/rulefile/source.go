package rulefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/plan"
)

var streamSection = section[Source]{name: "a stream", keys: []key[Source]{
	{name: "columns", required: true, read: (*decoder).columns},
	{name: "time", read: (*decoder).timeColumn},
	{name: "lateness", read: (*decoder).lateness},
	{name: "idle", read: (*decoder).idle},
	{name: "retain", read: (*decoder).retainAge},
	{name: "retain_bytes", read: (*decoder).retainBytes},
	{name: "partition_by", read: (*decoder).partitionBy},
	{name: "broadcast", read: (*decoder).broadcast},
	{name: "source", read: (*decoder).feed},
	{name: "header", read: (*decoder).header},
	{name: "nulls", read: (*decoder).nulls},
	{name: "on_error", read: (*decoder).onError},
	{name: "decimal", read: (*decoder).decimal},
}}

var tableSection = section[Source]{name: "a table", keys: []key[Source]{
	{name: "columns", required: true, read: (*decoder).columns},
	{name: "key", read: (*decoder).tableKey},
	{name: "file", read: (*decoder).tableFile},
	{name: "time", read: (*decoder).timeColumn},
	{name: "broadcast", read: (*decoder).broadcast},
	{name: "source", read: (*decoder).feed},
	{name: "header", read: (*decoder).header},
	{name: "nulls", read: (*decoder).nulls},
	{name: "on_error", read: (*decoder).onError},
	{name: "decimal", read: (*decoder).decimal},
}, misplaced: map[string]string{"partition_by": tablesAreWhole}}

// sources reads the mapping under streams or tables.
func (d *decoder) sources(e entry, kind *section[Source]) {
	if isNull(e.value) {
		return
	}
	declarations, ok := d.mapping(e.value, e.key.Value, "write NAME: {columns: {…}} for each, with no dash")
	d.rules.Incomplete = d.rules.Incomplete || !ok
	for _, declaration := range declarations {
		if d.validName(declaration.key) {
			d.declareSource(declaration, kind)
		}
	}
}

func (d *decoder) declareSource(declaration entry, kind *section[Source]) {
	before := d.errors
	// Broken stands until the columns have been read.
	s := &Source{Name: declaration.key, Table: kind == &tableSection, Time: plan.NoTime, Broken: true}
	entries, ok := d.mapping(declaration.value, Quote(s.Name.Value), "write {columns: {NAME: TYPE, …}}")
	if ok || len(entries) > 0 {
		refused := kind.read(d, entries, s, s.Name.Place)
		d.checkEventTime(entries, len(refused) > 0)
	}
	s.Flawed = d.errors > before
	d.rules.Sources = append(d.rules.Sources, s)
}

// columnIndex returns the column that a setting names, or -1.
func (d *decoder) columnIndex(s *Source, name Text) int {
	names := make([]string, len(s.Columns))
	for i, c := range s.Columns {
		if names[i] = c.Name.Value; strings.EqualFold(names[i], name.Value) {
			return i
		}
	}
	if !s.Broken {
		d.fail(name.Place, fmt.Sprintf("%s has no column %s", s.Name.Value, Quote(name.Value)), Suggest(name.Value, names))
	}
	return -1
}

func (d *decoder) timeColumn(s *Source, e entry) {
	if name, ok := d.text(e); ok {
		d.setTime(s, name)
	}
}

func (d *decoder) setTime(s *Source, name Text) {
	switch i := d.columnIndex(s, name); {
	case i < 0 || s.Columns[i].Type == column.Unknown:
	case s.Columns[i].Type != column.Timestamp:
		d.fail(name.Place, fmt.Sprintf("the time column %s is of type %s", Quote(name.Value), s.Columns[i].Type),
			"declare it as a timestamp, which also reads Unix times")
	default:
		s.Time = i
	}
}

func (d *decoder) lateness(s *Source, e entry) {
	if text, ok := d.text(e); ok {
		s.Lateness, _ = d.duration("lateness", text)
	}
}

func (d *decoder) idle(s *Source, e entry) {
	text, ok := d.text(e)
	if !ok {
		return
	}
	if s.Idle, ok = d.duration("idle", text); ok && s.Idle == 0 {
		d.fail(text.Place, "idle cannot be "+Quote(text.Value), "give the silence after which time goes on, such as 10s, or leave it out")
	}
}

func (d *decoder) retainAge(s *Source, e entry) {
	if text, ok := d.text(e); ok {
		age, _ := d.duration("retain", text)
		s.Retain = cmp.Or(age, None)
	}
}

func (d *decoder) retainBytes(s *Source, e entry) {
	text, ok := d.text(e)
	if !ok {
		return
	}
	switch size, ok := inBytes.parse(text.Value); {
	case text.Value == "0":
		s.RetainBytes = None
	case !ok || size > 1<<60:
		d.fail(text.Place, "retain_bytes cannot be "+Quote(text.Value), inBytes.hint)
	default:
		s.RetainBytes = int64(size)
	}
}

func (d *decoder) header(s *Source, e entry) { s.NoHeader = !d.flag(e) }

// duration reads a length of time, in nanoseconds.
func (d *decoder) duration(what string, text Text) (int64, bool) {
	switch nanos, err := literal.ParseInterval([]byte(text.Value)); {
	case err != nil:
		d.fail(text.Place, what+" cannot be "+Quote(text.Value), "expected a length of time, such as 500ms, 2s or 1h30m")
	case nanos < 0:
		d.fail(text.Place, what+" cannot be negative: "+Quote(text.Value), "")
	default:
		return nanos, true
	}
	return 0, false
}

// checkEventTime refuses a lateness or an idle that would have no effect, unless a refused key may be the missing time.
func (d *decoder) checkEventTime(entries []entry, misspelled bool) {
	if _, timed := find(entries, "time"); timed || misspelled {
		return
	}
	if e, ok := find(entries, "lateness"); ok {
		d.fail(e.key.Place, `"lateness" needs "time"`, "rows that are stamped on arrival are never late; add time: COLUMN")
	}
	if e, ok := find(entries, "idle"); ok {
		d.fail(e.key.Place, `"idle" needs "time"`, "arrival time passes with the wall clock anyway; add time: COLUMN")
	}
}

func (d *decoder) nulls(s *Source, e entry) {
	texts, _ := d.texts(e)
	for _, text := range texts {
		s.Nulls = append(s.Nulls, text.Value)
	}
}

func (d *decoder) onError(s *Source, e entry) { s.SkipBad = d.choice(e, "fail", "skip") == "skip" }

func (d *decoder) decimal(s *Source, e entry) {
	const hint = `write decimal: "," or decimal: ".", with the quotes`
	if isAbsent(e.value) {
		d.fail(e.key.Place, "decimal is empty", hint)
		return
	}
	switch text, ok := d.text(e); {
	case text.Value == "," || text.Value == ".":
		s.Decimal = text.Value[0]
	case ok:
		d.fail(text.Place, "decimal cannot be "+Quote(text.Value), hint)
	}
}

func (d *decoder) tableKey(s *Source, e entry) {
	names, _ := d.texts(e)
	d.setKey(s, names)
}

func (d *decoder) setKey(s *Source, names []Text) {
	for _, name := range names {
		switch i := d.columnIndex(s, name); {
		case slices.Contains(s.Key, i):
			d.fail(name.Place, Quote(name.Value)+" is in the key twice", "")
		case i >= 0:
			s.Key = append(s.Key, i)
		}
	}
}

func (d *decoder) tableFile(s *Source, e entry) {
	if name, ok := d.text(e); ok {
		s.File, _ = d.existingFile(name)
	}
}
