package main

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
)

// failuresListed bounds the failures that a run lists, since a million instances may fail alike.
const failuresListed = 5

// failures gathers the queries and instances that fail during a run.
type failures struct {
	rules *catalog.Catalog
	first []string
	count int
}

func (f *failures) note(r engine.Retirement) {
	if r.Cause != engine.Failed {
		return
	}
	if f.count++; f.count > failuresListed {
		return
	}
	q := f.rules.Query(r.Query.Name)
	what := fmt.Sprintf("the %s %q", q.Kind(), q.Name)
	if q.IsTemplate() {
		what = fmt.Sprintf("the instance %q of %q", r.Query.InstanceID(r.Instance), q.Name)
	}
	f.first = append(f.first, fmt.Sprintf("%s: %s failed at %s: %s", q.Defined, what, literal.AppendTimestamp(nil, r.Instant), r.Reason))
}

// report prints the first failures, and returns an error that counts them all.
func (f *failures) report(con *console) error {
	for _, line := range f.first {
		con.tell(line)
	}
	switch {
	case f.count == 0:
		return nil
	case f.count > failuresListed:
		con.tell("… and", f.count-failuresListed, "more")
	}
	return fmt.Errorf("the results are incomplete: %s failed", counted(f.count, "query or instance", "queries or instances"))
}
