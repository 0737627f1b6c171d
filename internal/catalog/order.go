package catalog

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A reader is a query of the draft that names other queries.
type reader struct {
	*Query
	def     *rulefile.Query
	uses    []use // where it first names each of Reads
	visited bool
	onPath  bool
	circled bool // it is on a circle that has been reported
}

// A use is a place in one of a query's SELECTs.
type use struct{ text, offset int }

// An ordering is a depth-first walk over readers, which gives them their levels and finds their circles.
type ordering struct {
	readers  map[*Query]*reader
	path     []*reader
	waves    [][]*reader // by level
	problems Problems
}

// order groups the queries that wait, so that each group reads only those before it.
//
// A circle is cut where it is found, and all its queries are marked broken, so that none sees another.
func (d *draft) order(waits []bool) ([][]*reader, Problems) {
	o := &ordering{readers: map[*Query]*reader{}}
	var all []*reader
	for i, waiting := range waits {
		if waiting {
			r := d.newReader(d.rules.Queries[i], d.added.Queries[i])
			o.readers[r.Query], all = r, append(all, r)
		}
	}
	for _, r := range all {
		o.visit(r)
	}
	for _, r := range all {
		if r.circled {
			d.doubt[definition{query: r.Query}] = broken
		}
	}
	return o.waves, o.problems
}

func (d *draft) newReader(def *rulefile.Query, q *Query) *reader {
	r := &reader{Query: q, def: def}
	for i, sql := range def.Texts() {
		for _, reference := range queries.Reads(sql.Value, d.limits()) {
			if input := d.resolve(reference.Name).query; input != nil && !slices.Contains(q.Reads, input) {
				q.Reads, r.uses = append(q.Reads, input), append(r.uses, use{i, reference.Offset})
				d.revive(input)
			}
		}
	}
	return r
}

// revive checks a query of the catalog again when it gets its first reader, since its plan was not kept.
func (d *draft) revive(q *Query) {
	if q.prepared == nil && d.base.Query(q.Name) == q { // so what it reads is in the catalog too
		q.prepared = d.base.prepareAgain(q)
	}
}

func (c *Catalog) prepareAgain(q *Query) *queries.Prepared {
	// It has passed its limits once, and they may have been lowered since.
	unlimited := queries.Limits{Text: math.MaxInt, Depth: math.MaxInt32, InList: math.MaxInt}
	prepared, _ := (&scope{draft: newDraft(c, &rulefile.Rules{})}).prepare(q, unlimited)
	return prepared
}

func (o *ordering) visit(r *reader) {
	if r.visited {
		return
	}
	r.visited, r.onPath, o.path = true, true, append(o.path, r)
	for _, input := range r.Reads {
		if next := o.readers[input]; next != nil && next.onPath {
			o.refuse(o.path[slices.Index(o.path, next):])
		} else if next != nil {
			o.visit(next)
		}
		r.level = max(r.level, input.level+1)
	}
	r.onPath, o.path = false, o.path[:len(o.path)-1]
	for len(o.waves) <= r.level {
		o.waves = append(o.waves, nil)
	}
	o.waves[r.level] = append(o.waves[r.level], r)
}

// refuse reports a circle, unless it overlaps one that has been reported: one mistake may close both.
func (o *ordering) refuse(circle []*reader) {
	known, names := false, make([]string, len(circle))
	for i, r := range circle {
		known, r.circled, names[i] = known || r.circled, true, rulefile.Quote(r.Name)
	}
	if known {
		return
	}
	first := circle[0]
	message := fmt.Sprintf("the %s %s reads itself", first.Kind(), names[0])
	if len(circle) > 1 {
		message = fmt.Sprintf("these queries read each other in a circle: %s reads %s, which reads %[1]s",
			names[0], strings.Join(names[1:], ", which reads "))
	}
	at := first.uses[slices.Index(first.Reads, circle[1%len(circle)].Query)]
	o.problems = append(o.problems, first.def.Texts()[at.text].At(at.offset).Problem(message,
		"no query can depend on its own results; to compare a row with earlier ones, use previous(…) or a window over the stream"))
}
