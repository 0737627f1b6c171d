package plan

import "github.com/eddyq/eddyq/internal/column"

// A Source is what an item reads: a [*Stream], a [*Table] or a [*Node].
type Source interface {
	// Types returns the types of the source's columns.
	Types() []column.Type
	// IsStream tells a stream from a relation.
	IsStream() bool
}

// NoTime is the Time of a stream that is stamped on arrival, and of an untimed table.
const NoTime = -1

// A Stream is a declared stream. Plans refer to it by pointer.
type Stream struct {
	Name     string
	Columns  []column.Field
	Time     int   // the column that holds event time, or NoTime
	Lateness int64 // nanoseconds
	Idle     int64 // nanoseconds of silence after which the watermark follows the wall clock; 0 for never
	Fed      bool  // it has a source, so Idle applies only while that is connected and has no backlog
	Finite   bool  // it holds the results of a query that has completed, so it comes to an end
}

// Types implements [Source].
func (s *Stream) Types() []column.Type { return column.TypesOf(s.Columns) }

// IsStream implements [Source].
func (s *Stream) IsStream() bool { return true }

// A Table is a declared table. Plans refer to it by pointer.
type Table struct {
	Name    string
	Columns []column.Field
	Time    int   // the column that says when a change takes effect, or NoTime
	Key     []int // with none, the table is a bag, and a deletion removes one equal row
}

// Types implements [Source].
func (t *Table) Types() []column.Type { return column.TypesOf(t.Columns) }

// IsStream implements [Source].
func (t *Table) IsStream() bool { return false }

// A Window says which rows of a stream an item holds. The zero Window holds all of them.
// Its limits read no item: they are constants or parameters. A nil limit does not apply.
type Window struct {
	Partition []int // columns; Rows and Reach apply within each of their keys
	Rows      *Expr // an Int
	Range     *Expr // an Interval; NOW is a range of 1 ns

	Slide    *Expr // an Interval; it goes with Range alone, or with no limit
	Periodic bool  // with Slide: rows are stamped with their period's end, so one on a boundary belongs before it

	Reach *Expr // a Double: a row stays while its Field is within this of the greatest so far; with no other limit
	Field int   // an Int or Double column, or a Timestamp or Interval one, which counts in seconds

	Delay *Expr // an Interval; with no other limit
}

// Params appends the indexes of the parameters in w that are not among indexes yet.
func (w *Window) Params(indexes []int) []int {
	for _, limit := range []*Expr{w.Rows, w.Range, w.Slide, w.Reach, w.Delay} {
		indexes = limit.Params(indexes)
	}
	return indexes
}

// A Materialized is a named window, which is kept whole from when it is added. Plans refer to it by pointer.
type Materialized struct {
	Name    string
	Stream  *Stream
	Window  Window  // with no parameters
	Indexes [][]int // the columns of each declared index
	OnDisk  bool
}
