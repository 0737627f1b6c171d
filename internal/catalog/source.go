package catalog

import (
	"cmp"
	"time"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/connectors"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A Source is a declared stream or table.
type Source struct {
	Name     string
	Stream   *plan.Stream // nil for a table
	Table    *plan.Table  // nil for a stream
	Schema   *codec.Schema
	File     string             // a table's rows, if it names a file; the path is resolved
	Feed     *connectors.Source // where its rows come from besides HTTP, if anywhere
	Defined  Position
	FromFile bool // the rule file defines it

	// In a cluster, a stream with neither of these goes whole to the home partition. A table goes to every one.
	PartitionBy []int // the columns of a stream's key
	Broadcast   bool

	Retain, RetainBytes int64  // of a stream's history, as declared; see Retention
	Serial              uint64 // tells it from every other source that the catalog has had, but for one with the same rows
}

// Retention returns how much history a stream keeps: the nanoseconds since a row's arrival, and the bytes.
func (s *Source) Retention() (age, bytes int64) {
	pick := func(declared, otherwise int64) int64 { return max(cmp.Or(declared, otherwise), 0) }
	return pick(s.Retain, int64(time.Hour)), pick(s.RetainBytes, 1<<30)
}

// Kind returns "stream" or "table".
func (s *Source) Kind() string {
	if s.Table != nil {
		return "table"
	}
	return "stream"
}

// Plan returns s as plans refer to it.
func (s *Source) Plan() plan.Source {
	if s.Table != nil {
		return s.Table
	}
	return s.Stream
}

func newSource(def *rulefile.Source) *Source {
	name := def.Name.Value
	s := &Source{Name: name, File: def.File.Value, Feed: def.Feed, Defined: def.Name.Position(), Schema: &codec.Schema{
		Name: name, Time: def.Time, Nulls: def.Nulls, Decimal: literal.Decimal(def.Decimal),
		Table: def.Table, Key: def.Key, SkipBad: def.SkipBad, NoHeader: def.NoHeader,
	}}
	s.Retain, s.RetainBytes = def.Retain, def.RetainBytes
	s.PartitionBy, s.Broadcast = def.PartitionBy, def.Broadcast
	fields := make([]column.Field, len(def.Columns))
	for i, c := range def.Columns {
		fields[i] = column.Field{Name: c.Name.Value, Type: c.Type}
		s.Schema.Columns = append(s.Schema.Columns, codec.Column{
			Name: c.Name.Value, Type: c.Type, From: c.From, MaxLength: c.MaxLength, Format: c.Format, Zone: c.Zone,
		})
	}
	if def.Table {
		s.Table = &plan.Table{Name: name, Columns: fields, Time: def.Time, Key: def.Key}
	} else {
		s.Stream = &plan.Stream{Name: name, Columns: fields, Time: def.Time, Lateness: def.Lateness, Idle: def.Idle, Fed: s.Feed != nil}
	}
	return s
}
