// Package queries turns the text of a query into a plan. It is not a supported API.
package queries

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Scope holds the names that a FROM may use.
type Scope interface {
	// Lookup returns the *plan.Stream or *plan.Table with a name, ignoring case, or nil.
	Lookup(name string) plan.Source
	// Names lists every name. It is called only to suggest one for a misspelling.
	Names() []string
}

// Limits bound a query's text. A zero field takes its default.
type Limits struct {
	Text   int // bytes; 1 MiB
	Depth  int // levels of nesting; 200
	InList int // values in one IN list; 100,000
}

// A Problem is an error or a warning about a part of a query.
type Problem struct {
	Offset, End int    // bytes into the text
	Message     string // names the offending word
	Hint        string // a way out
	Warning     bool
}

// A Param is a parameter of a template. One named "id" stands for the instance's id, read as its Type.
type Param struct {
	Name   string // as first written, without the colon; names ignore case
	Type   column.Type
	Number bool // each value is an Int or a Double, as written; Type is the likelier
	Offset int  // of its first use
}

// A Prepared is a query that has passed every check. Its methods are safe for concurrent use.
type Prepared struct {
	Params   []Param       // in the order of their first use; none unless it is a template
	IsStream bool          // whether its results are a stream, rather than a relation
	Sources  []plan.Source // the streams and tables that it names, each once

	// ArrivalWindows lists its time windows over streams that are stamped on arrival.
	ArrivalWindows []ArrivalWindow

	query *plan.Query
}

// An ArrivalWindow is a window that measures time over a stream with no time column.
type ArrivalWindow struct {
	Stream      *plan.Stream
	Offset, End int // of the window, in the text
}

// Prepare parses and checks a query. The problems are in the order of the text.
// The Prepared is nil if any of them is an error.
func Prepare(name, sql string, scope Scope, limits Limits) (*Prepared, []Problem) {
	return nil, []Problem{{End: len(sql), Message: "SELECT is not supported yet"}}
}

// Plan returns the plan for parameter values of the given types, one for each of Params. A nil types
// means each Param's Type. Only a Number's type may differ from that. Equal types give the same pointer.
func (p *Prepared) Plan(types []column.Type) *plan.Query { return p.query }

// CheckParam reports why v cannot be the value of Params[i], as when it is a negative length for a window.
func (p *Prepared) CheckParam(i int, v column.Value) error { return nil }
