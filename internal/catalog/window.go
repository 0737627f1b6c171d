package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A Window is a checked materialized window.
type Window struct {
	Name     string
	Window   string // as written, less the brackets
	Plan     *plan.Materialized
	Indexes  []Index
	Defined  Position
	FromFile bool // the rule file defines it
	Home     bool // in a cluster: its stream is not keyed, so only the home partition gives its rows

	arrivalWindows []ArrivalWindow
}

// An Index is a declared index of a window.
type Index struct {
	Name    string // empty if it was declared in YAML
	Hash    bool   // rather than a B-tree
	Columns []int
	Defined Position
}

// checkWindows gives each window of the draft its plan, or else marks it broken.
func (d *draft) checkWindows() (problems Problems) {
	for i, def := range d.rules.Windows {
		w := d.added.Windows[i]
		if problems = append(problems, d.checkWindow(def, w)...); w.Plan == nil {
			d.doubt[definition{window: w}] = broken
		}
	}
	return problems
}

func (d *draft) checkWindow(def *rulefile.Window, w *Window) (problems Problems) {
	if def.Stream.Value == "" {
		return nil
	}
	over := d.resolve(def.Stream.Value)
	switch {
	case d.doubt[over] == broken:
		return nil
	case over.source == nil || over.source.Stream == nil:
		return d.wrongKind(def.Stream, "stream", "a materialized window is over a declared stream; a view can hold any other relation")
	case def.Window.Value == "":
		return nil
	}
	stream, isFlawed := over.source.Stream, d.doubt[over] == flawed
	var found []queries.Problem
	w.Plan, found = queries.PrepareWindow(w.Name, def.Window.Value, stream, d.limits())
	if w.Plan != nil {
		w.Plan.OnDisk = def.OnDisk
	}
	for _, p := range found {
		if !p.Warning || !isFlawed {
			problems = append(problems, placeInSQL(def.Window, p))
		}
	}
	if w.Plan != nil && !isFlawed && d.base.share.InCluster() {
		if r := d.spreadWindow(w); r != nil {
			w.Plan, problems = nil, append(problems, def.Window.At(0).Problem(r.Message, r.Hint))
		}
	}
	if w.Plan != nil && stream.Time == plan.NoTime && (w.Plan.Window.Range != nil || w.Plan.Window.Slide != nil) {
		w.arrivalWindows = []ArrivalWindow{newArrivalWindow(stream, def.Window.At(0))}
	}
	if self := (definition{window: w}); isFlawed {
		d.doubt[self] = max(d.doubt[self], flawed)
	}
	return problems
}

// wrongKind reports a name that is not that of a stream, or not that of a window.
func (d *draft) wrongKind(name rulefile.Text, want, hint string) Problems {
	if kind, _ := d.resolve(name.Value).describe(); kind != "" {
		return Problems{name.Problem(fmt.Sprintf("%s is a %s, not a %s", rulefile.Quote(name.Value), kind, want), hint)}
	}
	if d.rules.Incomplete {
		return nil
	}
	names := (&scope{draft: d}).Names()
	names = slices.DeleteFunc(names, func(other string) bool {
		kind, _ := d.lookup(other).describe()
		return kind != want
	})
	if len(names) > 0 {
		hint = rulefile.Suggest(name.Value, names)
	}
	return Problems{name.Problem("unknown "+want+" "+rulefile.Quote(name.Value), hint)}
}

// checkIndexes gives the draft's windows their indexes.
func (d *draft) checkIndexes() (problems Problems) {
	if len(d.rules.Indexes) > 0 {
		d.noteIndexes()
	}
	for _, def := range d.rules.Indexes {
		problems = append(problems, d.claimIndex(def.Name)...)
		switch on := d.resolve(def.Window.Value); {
		case d.doubt[on] == broken:
		case on.window == nil:
			// In YAML the window is named by its own declaration, and that is then a duplicate.
			if def.Name.Value != "" {
				problems = append(problems, d.wrongKind(def.Window, "window",
					"only a materialized window takes an index; all else is indexed as its queries need")...)
			}
		case d.reindexed[on.window] != nil:
			problems = append(problems, d.reindexed[on.window].addIndex(def)...)
		case d.base.Window(def.Window.Value) == on.window:
			problems = append(problems, def.Window.Problem("the window "+rulefile.Quote(on.window.Name)+" is in use already",
				"declare its indexes along with it"))
		default:
			problems = append(problems, on.window.addIndex(def)...)
		}
	}
	return problems
}

// noteIndexes claims the names of the catalog's indexes, but for those that the draft drops or declares again.
func (d *draft) noteIndexes() {
	for _, w := range d.base.Windows {
		for _, index := range w.Indexes {
			if !d.hidden[fold(w.Name)] && d.reindexed[w] == nil {
				d.indexes[fold(index.Name)] = index.Defined
			}
		}
	}
}

func (d *draft) claimIndex(name rulefile.Text) Problems {
	if name.Value == "" {
		return nil
	}
	if first, repeated := d.indexes[fold(name.Value)]; repeated {
		return Problems{name.Problem(fmt.Sprintf("duplicate index %s, first at %s", rulefile.Quote(name.Value), first),
			"each index needs a name of its own, even on another window")}
	}
	d.indexes[fold(name.Value)] = name.Position()
	return nil
}

func (w *Window) addIndex(def *rulefile.Index) (problems Problems) {
	columns := w.Plan.Stream.Columns
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	index := Index{Name: def.Name.Value, Hash: def.Hash}
	if index.Name != "" {
		index.Defined = def.Name.Position()
	}
	for _, name := range def.Columns {
		quoted := rulefile.Quote(name.Value)
		switch i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name.Value) }); {
		case i < 0:
			problems = append(problems, name.Problem(w.Name+" has no column "+quoted, rulefile.Suggest(name.Value, names)))
		case slices.Contains(index.Columns, i):
			problems = append(problems, name.Problem(quoted+" is in the index twice", ""))
		case columns[i].Type == column.JSON || columns[i].Type.IsArray():
			problems = append(problems, name.Problem(fmt.Sprintf("%s is of type %s, which cannot be indexed", quoted, columns[i].Type),
				"declare the part that queries look for as a column of its own"))
		default:
			index.Columns = append(index.Columns, i)
		}
	}
	w.Indexes, w.Plan.Indexes = append(w.Indexes, index), append(w.Plan.Indexes, index.Columns)
	return problems
}
