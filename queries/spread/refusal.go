package spread

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Refusal says why a cluster cannot answer a query, and what to change.
type Refusal struct {
	Message, Hint string
	Mark          plan.Mark // of the entry of a FROM that is concerned, if the plan has marks
	Option        string    // or else the setting: "alert.by" or "throttle.by"
}

func (o *origin) columns() string { return strings.Join(o.key, ", ") }

// split says how a keyed stream lies.
func (o *origin) split() string { return o.name + " is split by " + o.columns() }

// pin returns the condition that keeps one key.
func (o *origin) pin() string {
	terms := make([]string, len(o.key))
	for i, name := range o.key {
		terms[i] = name + " = …"
	}
	return "WHERE " + strings.Join(terms, " AND ")
}

// needsAll is the refusal of an operator that takes rows of several keys together.
func needsAll(from *origin, what, hint string) *Refusal {
	return &Refusal{Message: fmt.Sprintf("in a cluster, %s, but %s", from.split(), what), Hint: hint, Mark: from.mark}
}

// ungrouped tells from the shape of a group what it was planned from.
func (a *analysis) ungrouped(from *origin, n *plan.Node) *Refusal {
	key, b := from.columns(), n.Inputs[0]
	isTrigger := func(it plan.Item) bool { return it.Window.Range != nil && slices.Contains(a.slides, it.Window.Range) }
	countsNulls := func(e *plan.Expr) bool {
		return e.Op == plan.Case && e.Args[0].Op == plan.IsNull && e.Type == column.Bool
	}
	inSubquery := "; in a subquery, make " + key + " equal the outer query's"
	switch hasPosition := slices.ContainsFunc(b.Select[:n.Keys], func(e *plan.Expr) bool { return e.Op == plan.Position }); {
	case hasPosition || n.PerRow:
		return unmatched(from)
	case len(n.Inputs) > 1:
		return needsAll(from, "this UNION, EXCEPT or INTERSECT compares rows that may lie on different partitions",
			"select "+key+" at the same position in each of its queries")
	case n.Keys == 0 && slices.ContainsFunc(b.Items, isTrigger):
		return needsAll(from, "TRIGGER OVER TIME is due when any partition has had a row",
			"write RSTREAM over [RANGE UNBOUNDED SLIDE …], which is due in every period, or keep one key with "+from.pin())
	case n.Keys == 0 && slices.ContainsFunc(b.Select, countsNulls):
		return needsAll(from, "this depends on whether any partition has a NULL", "in place of IN or NOT IN, write EXISTS or NOT EXISTS, with "+key+" equal to the outer query's")
	case n.Keys == 0:
		return needsAll(from, "this takes the rows of all partitions together",
			"add GROUP BY "+key+", or keep one key with "+from.pin()+inSubquery)
	}
	return needsAll(from, "a group or a distinct row here may come from several partitions",
		"add "+key+" to the GROUP BY or the DISTINCT, or keep one key with "+from.pin()+inSubquery)
}

func unmatched(from *origin) *Refusal {
	return needsAll(from, "this needs all of a row's matches in it, and they may lie on several partitions",
		"make "+from.columns()+" equal in the rows that are matched, or give "+from.name+" broadcast: true in place of partition_by")
}

func crowded(from *origin, w *plan.Window, mark plan.Mark) *Refusal {
	what := "this window counts the rows of all partitions"
	if w.Reach != nil {
		what = "this window follows the greatest value on any partition"
	}
	r := needsAll(from, what, "add "+from.columns()+" to its PARTITION BY, or use a RANGE of time; a window is taken before WHERE")
	if mark != 0 {
		r.Mark = mark
	}
	return r
}

func ranked(from *origin) *Refusal {
	return needsAll(from, "LIMIT ranks the rows of all partitions", "keep one key with "+from.pin()+", or drop the LIMIT and rank the results where they are read")
}

func unordered(from *origin) *Refusal {
	return needsAll(from, "the row that previous reads may lie on another partition", "add "+from.columns()+" to its BY; it looks back whatever WHERE says")
}

func unpreceded(from *origin) *Refusal {
	return needsAll(from, "the PRECEDING rows may lie on other partitions", "make "+from.columns()+" equal in the window and the driving row")
}

func unticked(from *origin) *Refusal {
	return needsAll(from, "RSTREAM is due whenever any partition gets a row", "give the window a SLIDE, or use ISTREAM")
}

func unnetted(from *origin) *Refusal {
	return needsAll(from, "in ISTREAM and DSTREAM a row that leaves on one partition cancels an equal row that enters on another",
		"select "+from.columns()+" too")
}

func unalerted(from *origin) *Refusal {
	r := needsAll(from, "one key of this alert may have rows on several partitions", "select "+from.columns()+" and add it to by, or keep one key with "+from.pin())
	r.Option = "alert.by"
	return r
}

func unthrottled(from *origin) *Refusal {
	r := needsAll(from, "one key of this throttle may have rows on several partitions", "select "+from.columns()+" and add it to by, or keep one key with "+from.pin())
	r.Option = "throttle.by"
	return r
}

func repeated(from *origin) *Refusal {
	return needsAll(from, "once would let each partition give a first result", "keep one key with "+from.pin()+", or use a throttle by "+from.columns())
}

// unjoined is for rows that must meet, and may have different places.
func unjoined(a, b *origin) *Refusal {
	if len(a.key) == 0 {
		a, b = b, a
	}
	r := &Refusal{Mark: b.mark}
	switch {
	case b.isView:
		r.Message = fmt.Sprintf("in a cluster, %s, but the stored results of %s lie on partition 0 alone", a.split(), b.name)
		r.Hint = "make " + b.name + " a live view"
	case len(b.key) == 0:
		r.Message = fmt.Sprintf("in a cluster, %s, but %s lies whole on partition 0, so their rows cannot meet", a.split(), b.name)
		r.Hint = "give " + b.name + " broadcast: true, or a partition_by that the query makes equal to " + a.columns()
	case len(a.key) != len(b.key):
		r.Message = fmt.Sprintf("in a cluster, %s and %s by %s, so rows that match may lie on different partitions", a.split(), b.name, b.columns())
		r.Hint = "give them keys of as many columns and join on those, or give one of them broadcast: true"
	case a.name == b.name:
		r.Message = fmt.Sprintf("in a cluster, %s, but this matches rows of it that may lie on different partitions", a.split())
		r.Hint = "make " + a.columns() + " equal on both sides"
	case !slices.Equal(a.key, b.key) && slices.Equal(slices.Sorted(slices.Values(a.key)), slices.Sorted(slices.Values(b.key))):
		r.Message = fmt.Sprintf("in a cluster, %s and %s by %s, so rows that match may lie on different partitions", a.split(), b.name, b.columns())
		r.Hint = "list the columns of both keys in one order"
	default:
		terms := make([]string, len(a.key))
		for i := range terms {
			terms[i] = a.name + "." + a.key[i] + " = " + b.name + "." + b.key[i]
		}
		r.Message = fmt.Sprintf("in a cluster, %s and %s by %s, but this matches rows whose keys may differ", a.split(), b.name, b.columns())
		r.Hint = "add " + strings.Join(terms, " AND ") + ", or give one of them broadcast: true"
	}
	return r
}

// strays is for results that some partitions would give wrongly, and that no one partition can give alone.
func strays(rows []branch) *Refusal {
	_, placed := divide(rows, (*branch).everywhere)
	from := placed[0].from
	if i := slices.IndexFunc(placed, func(b branch) bool { return len(b.from.key) > 0 }); i >= 0 {
		from = placed[i].from
	}
	i := slices.IndexFunc(placed, func(b branch) bool { return !b.clean })
	switch {
	case i < 0:
		return needsAll(from, "this adds rows from tables or broadcast streams to it, which every partition would give", "make those rows a query of their own")
	case placed[i].within(nil) != nil:
		return needsAll(from, "a part of this gives a row even with no input, so every partition would give one", "make that part a query of its own, or add GROUP BY "+from.columns())
	}
	from = placed[i].from
	return needsAll(from, "this keeps rows that have no match in it, and each partition lacks the matches that the others have",
		"start from "+from.name+" and join the rest to it, keep one key with "+from.pin()+", or give "+from.name+" broadcast: true in place of partition_by")
}

func stalled(keyed, whole string) *Refusal {
	return &Refusal{
		Message: fmt.Sprintf("in a cluster, %s lies whole on partition 0, so on the others its time stands still and holds back the rows of %s", whole, keyed),
		Hint:    "give " + whole + " a partition_by, or read it in a query of its own",
	}
}

func uneven(table *plan.Table, column int, mark plan.Mark) *Refusal {
	return &Refusal{
		Message: fmt.Sprintf("in a cluster, each partition has its own %s in %q", table.Columns[column].Name, table.Name),
		Hint:    "read only name, query and output here; GET /v1/views tells each view's state across the cluster", Mark: mark,
	}
}
