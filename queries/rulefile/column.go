package rulefile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a zone must load on a machine with no zone files

	"gopkg.in/yaml.v3"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries"
)

var columnSection = section[Column]{name: "a column", keys: []key[Column]{
	{name: "type", required: true, read: (*decoder).columnType},
	{name: "from", read: (*decoder).from},
	{name: "format", read: (*decoder).format},
	{name: "zone", read: (*decoder).zone},
}}

func (d *decoder) columns(s *Source, e entry) {
	entries, sound := d.mapping(e.value, "columns", "write NAME: TYPE for each, with no dash")
	if sound && len(entries) == 0 {
		d.fail(e.key.Place, "columns is empty", "write NAME: TYPE for each")
		return
	}
	seen := make(map[string]Place, len(entries))
	for _, e := range entries {
		if !d.newColumn(seen, e.key, "names ignore case; to read such a column, give it another name and set from") {
			sound = false
			continue
		}
		c := d.column(e)
		s.Columns = append(s.Columns, c)
		sound = sound && c.Type != column.Unknown
	}
	s.Broken = !sound
}

// newColumn adds a name to those seen, or reports that it is among them.
func (d *decoder) newColumn(seen map[string]Place, name Text, hint string) bool {
	folded := strings.ToLower(name.Value)
	if first, repeated := seen[folded]; repeated {
		d.fail(name.Place, fmt.Sprintf("duplicate column %s, first at %s", Quote(name.Value), first.Position()), hint)
		return false
	}
	seen[folded] = name.Place
	return true
}

// column reads NAME: TYPE, or NAME: {type: TYPE, …}. The type is Unknown if it could not be read.
func (d *decoder) column(e entry) Column {
	c := Column{Name: e.key}
	switch name := e.key.Value; {
	case !d.validName(e.key):
	case isAbsent(e.value):
		d.fail(e.key.Place, "the column "+Quote(name)+" has no type", `write NAME: TYPE, with a space after the ":"`)
	case e.value.Kind == yaml.MappingNode:
		entries, _ := d.mapping(e.value, name, "")
		columnSection.read(d, entries, &c, e.key.Place)
	case d.is(e.value, yaml.ScalarNode, "the type of "+Quote(name), `an array is written "string[]"`):
		d.columnType(&c, e)
	}
	return c
}

var (
	typeSyntax = regexp.MustCompile(`^\s*(.*?)\s*(?:\(\s*(.*?)\s*\))?\s*(\[\s*\])?\s*$`)
	typeNames  = []string{"int", "double", "string", "bool", "timestamp", "interval", "json"}
	types      = map[string]column.Type{
		"int": column.Int, "integer": column.Int, "bigint": column.Int, "long": column.Int,
		"double": column.Double, "float": column.Double, "real": column.Double, "double precision": column.Double,
		"string": column.String, "text": column.String, "varchar": column.String,
		"bool": column.Bool, "boolean": column.Bool,
		"timestamp": column.Timestamp, "interval": column.Interval, "json": column.JSON,
	}
	// foreignTypes are other systems' names, which no measure of spelling would connect with ours.
	foreignTypes = map[string]string{
		"number": "double", "numeric": "double", "decimal": "double", "float64": "double",
		"int32": "int", "int64": "int", "smallint": "int", "str": "string", "char": "string", "uuid": "string",
		"date": "timestamp", "time": "timestamp", "datetime": "timestamp", "timestamptz": "timestamp",
		"duration": "interval", "object": "json", "array": "string[]",
	}
)

func (d *decoder) columnType(c *Column, e entry) {
	if text, ok := d.text(e); ok {
		d.setType(c, text)
	}
}

func (d *decoder) setType(c *Column, text Text) {
	parts := typeSyntax.FindStringSubmatch(strings.Join(strings.Fields(text.Value), " "))
	name, length, array := strings.ToLower(parts[1]), parts[2], parts[3] != ""
	t, known := types[name]
	if !known {
		d.fail(text.At(0), "unknown type "+Quote(parts[1]), typeHint(name))
		return
	}
	if c.Type = t; array {
		c.Type = column.ArrayOf(t)
	}
	if open := strings.IndexByte(text.Value, '('); open >= 0 {
		switch n, err := strconv.Atoi(length); {
		case t != column.String:
			d.fail(text.At(open), Quote(parts[1])+" takes no length", "only a string does")
		case err != nil || n < 1:
			d.fail(text.At(open+1), "a string's length cannot be "+Quote(length), "expected a number of characters, from 1")
		default:
			c.MaxLength = n
		}
	}
}

func typeHint(name string) string {
	if ours, ok := foreignTypes[name]; ok {
		return didYouMean(ours)
	}
	if closest := queries.Suggest(name, append([]string{"integer", "float", "boolean", "varchar"}, typeNames...)); closest != "" {
		return didYouMean(closest)
	}
	return "expected " + oneOf(typeNames) + ", with [] after it for an array"
}

func (d *decoder) from(c *Column, e entry) {
	text, _ := d.text(e)
	c.From = text.Value
}

// timeSetting returns the value of a key that only a timestamp column takes.
func (d *decoder) timeSetting(c *Column, e entry) (Text, bool) {
	if c.Type != column.Unknown && c.Type.Elem() != column.Timestamp {
		d.fail(e.key.Place, fmt.Sprintf("%q is for timestamps, and %s is of type %s", e.key.Value, Quote(c.Name.Value), c.Type), "")
		return Text{}, false
	}
	return d.text(e)
}

func (d *decoder) format(c *Column, e entry) {
	format, _ := d.timeSetting(c, e)
	if _, err := literal.NewTimeFormat(format.Value, nil); err != nil {
		d.fail(format.Place, err.Error(), "")
	}
	c.Format = format.Value
}

func (d *decoder) zone(c *Column, e entry) {
	name, ok := d.timeSetting(c, e)
	if !ok {
		return
	}
	if offset, err := time.Parse("-07:00", name.Value); err == nil {
		_, seconds := offset.Zone()
		c.Zone = time.FixedZone(name.Value, seconds)
		return
	}
	// Local is refused, since a result must not depend on the machine.
	if zone, err := time.LoadLocation(name.Value); err == nil && name.Value != "Local" {
		c.Zone = zone
		return
	}
	d.fail(name.Place, "unknown time zone "+Quote(name.Value), "expected a name such as Europe/Paris or UTC, or an offset such as +02:00")
}
