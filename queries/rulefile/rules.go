// Package rulefile reads rule files: the YAML and the SQL statements that declare streams, tables, windows,
// queries, views and sinks. It is not a supported API.
//
// It settles what the text alone can settle, and keeps the place of every word, so that those who check the
// rest (the SQL, the names, the parameters' values) can point into the file too. Reading goes on past an error.
// What an error spoils is marked, so that one mistake gives one message.
package rulefile

import (
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/connectors"
)

// Rules are the definitions in a rule file and in the files that it includes, in the order read.
type Rules struct {
	Sources   []*Source
	Windows   []*Window
	Indexes   []*Index
	Queries   []*Query // views among them
	Sinks     []*Sink
	Unfed     []*Output // the output streams that nothing is selected into
	Drops     []Drop    // only from a request
	Alters    []Alter   // likewise
	Truncates []Text    // likewise: the streams whose history is to go
	Limits    Limits
	Files     []string // the rule files that were read

	Snapshot *Snapshot // what holds the files that they name; nil for the disk

	// Incomplete tells that an error hid some definitions, so a name that seems unknown may not be.
	Incomplete bool
}

// A Source declares a stream or a table.
type Source struct {
	Name     Text
	Table    bool
	Columns  []Column
	Time     int                // an index into Columns, or plan.NoTime
	Lateness int64              // nanoseconds
	Idle     int64              // nanoseconds; 0 if it is not set
	Key      []int              // indexes into Columns
	File     Text               // a table's rows. The path is resolved, and the file exists
	Feed     *connectors.Source // nil if absent. Its paths are absolute
	Nulls    []string
	NoHeader bool // header: false
	SkipBad  bool // on_error: skip
	Decimal  byte // '.' or ',', or 0 if it is not set

	// How much history a stream keeps, in nanoseconds and in bytes; 0 if it is not set, and [None] for none.
	Retain, RetainBytes int64

	// How a cluster spreads a stream's rows. At most one is set, and neither for a table.
	PartitionBy []int // indexes into Columns
	Broadcast   bool

	Flawed bool // the declaration has an error
	Broken bool // the error leaves its columns in doubt, so no query can be checked against them
}

// None is a setting of zero, where 0 stands for the default.
const None = -1

// A Column is one column of a source.
type Column struct {
	Name      Text
	Type      column.Type
	MaxLength int // in characters; 0 for no limit
	From      string
	Format    string
	Zone      *time.Location
}

// A Window defines a materialized window.
type Window struct {
	Name   Text
	Stream Text // empty after an error
	Window Text // what stands between [ and ]; empty after an error
	OnDisk bool
}

// An Index declares an index on a window.
type Index struct {
	Name    Text // empty in YAML, where an index has none
	Window  Text
	Hash    bool // rather than a B-tree
	Columns []Text
}

// A Query defines a query, a template or a view.
type Query struct {
	Name        Text   // empty after an error
	SQL         Text   // empty after an error
	More        []Text // the further SELECTs INTO its name
	Description string
	Params      *Params // nil if the key is absent

	Alert, Throttle *Hold // nil if absent, and after an error
	Once            bool
	From            From
	To              []Text // the names of its sinks
	Labels          []Label
	Flawed          bool    // an error hid some of its settings
	View            *View   // nil unless it is one
	Output          *Output // the CREATE OUTPUT STREAM that declares it, if any
}

// Texts returns the SQL of each of the query's SELECTs.
func (q *Query) Texts() []Text { return append([]Text{q.SQL}, q.More...) }

// A Hold is an alert or a throttle.
type Hold struct {
	Place  Place // of the key
	By     []Text
	ByKey  Text // empty if by is absent
	Period Text // for or every: a length of time, a :parameter, or empty
}

// A View holds the settings that a view has beyond a query's.
type View struct {
	Live        bool
	AutoRestart bool
	Topic       bool  // its results are only published, not stored
	Retain      int64 // nanoseconds; 0 is for ever

	// What to do if there is a view of its name already.
	OrReplace, IfNotExists bool
}

// An Output declares a name for SELECT … INTO.
type Output struct {
	Name    Text
	Columns []Column // what each SELECT must give; nil for anything, and after an error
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
