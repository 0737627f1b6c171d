package replay

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/literal"
)

// A LateError tells that rows of one source came too late for some query, whose results are therefore wrong.
type LateError struct {
	Source   *catalog.Source
	File     string // of the first
	Line     int
	Rows     int
	Lateness int64 // the least that would have admitted them all

	missed bool // whether any query minded
}

// Error names the first late row, and on a second line the ways out.
func (e *LateError) Error() string {
	what := "this row"
	if e.Rows > 1 {
		what = fmt.Sprintf("this row and %d more", e.Rows-1)
	}
	if e.Source.Table != nil {
		return fmt.Sprintf("%s:%d: late: %s of the table %q came out of time order, and took effect too late\n  run with --sort",
			e.File, e.Line, what, e.Source.Name)
	}
	return fmt.Sprintf("%s:%d: late: only plain filters saw %s of the stream %q, which came out of time order\n"+
		"  give the stream `lateness: %s`, or run with --sort", e.File, e.Line, what, e.Source.Name, literal.FormatDuration(e.Lateness))
}
