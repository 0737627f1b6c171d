// Package rulefile reads rule files: the YAML that declares streams, tables and queries. It is not a
// supported API.
//
// It settles what the YAML alone can settle, and keeps the place of every word, so that those who check the
// rest (the SQL, the names, the parameters' values) can point into the file too. Reading goes on past an error.
// What an error spoils is marked, so that one mistake gives one message.
package rulefile

import (
	"time"

	"github.com/eddyq/eddyq/internal/column"
)

// Rules are the definitions in a rule file and in the files that it includes, in the order read.
type Rules struct {
	Sources []*Source
	Queries []*Query
	Limits  Limits
	Files   []string // the rule files that were read

	// Incomplete tells that an error hid some definitions, so a name that seems unknown may not be.
	Incomplete bool
}

// A Source declares a stream or a table.
type Source struct {
	Name     Text
	Table    bool
	Columns  []Column
	Time     int   // an index into Columns, or plan.NoTime
	Lateness int64 // nanoseconds
	Key      []int // indexes into Columns
	File     Text  // a table's rows. The path is resolved, and the file exists
	Nulls    []string
	SkipBad  bool // on_error: skip
	Decimal  byte // '.' or ',', or 0 if it is not set

	Flawed bool // the declaration has an error
	Broken bool // the error leaves its columns in doubt, so no query can be checked against them
}

// A Column is one column of a source.
type Column struct {
	Name      Text
	Type      column.Type
	MaxLength int // in characters; 0 for no limit
	From      string
	Format    string
	Zone      *time.Location
}

// A Query defines a query or a template.
type Query struct {
	Name        Text // empty after an error
	SQL         Text // empty after an error
	Description string
	Params      *Params // nil if the key is absent
}

// Params are a template's instances: a file, or rows written in place.
type Params struct {
	Place Place // of the key
	File  Text  // the path is resolved, and the file exists
	Rows  []Row
}

// A Row gives the parameters of one instance.
type Row struct {
	Place Place
	Cells []Cell
}

// A Cell is one parameter's value, as written. A list or a mapping is given as JSON.
type Cell struct {
	Name, Value Text
	Null        bool
	Broken      bool // the value has an error
}
