package explain

import (
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// holdsRows reports whether a family makes an item's SteM keep rows after their instant.
func holdsRows(f *compile.Family, item int) bool {
	_, isProbed := f.Probe(item)
	w := f.Items[item].Window()
	return f.Items[item].Reader != nil && (isProbed || w.Bounded() || w.Delay != 0 || w.Slide != 0 || f.Items[item].Disk != nil)
}

// windows adds to the state the rows that a block's items hold.
func (x *explainer) windows(u *compile.Built, s *scope) {
	for i, item := range s.family.Items {
		if n := item.Source.Node; n != nil && !n.Plan().IsStream() && n.Plan().Operator != plan.Changes {
			continue // a row for each of the operator's own entries
		}
		w, root := item.Window(), u.Node.Plan()
		what := s.bound(i, w)
		switch {
		case holdsRows(s.family, i):
			if _, isProbed := s.family.Probe(i); !isProbed && !w.Bounded() {
				what = "the rows that have yet to enter"
			}
		case u.Node.Keeps():
			what += ", so that the relation can be read"
		case !x.graph.KeepsRelations && u.Node.Output == nil && root.Operator == plan.Changes && root.Alert == nil:
			what = "in the service, " + what + ", so that the relation can be read"
		default:
			continue
		}
		if label := s.stored(i, w); !x.kept[label] {
			x.kept[label] = true
			x.window(x.state.add("kept", label, what), item, u.Node.Keeps())
		}
	}
}

func (x *explainer) window(entry *Entry, item compile.Item, isKept bool) {
	if item.Disk != nil {
		entry.note("on disk, as " + item.Disk.Disk().Plan.Name)
	}
	if x.Live && item.Disk != nil {
		rows, _ := item.Disk.Disk().Usage()
		entry.holds(rows, "row")
	} else if x.Live {
		entry.holds(item.Reader.Holds(isKept), "row")
	}
	x.ask(question{entry: entry, lead: "SteM " + sharedWith, mark: func(m *compile.Marks, bit uint64) {
		for _, step := range x.graph.Steps() {
			for i := 0; step.Family != nil && i < len(step.Family.Items); i++ {
				if other := step.Family.Items[i]; other.Source == item.Source && holdsRows(step.Family, i) && onDisk(other) == onDisk(item) {
					m.Family(step.Family, bit)
				}
			}
		}
	}})
}

// onDisk returns the DISK window that an item reads, or nil.
func onDisk(item compile.Item) *plan.Materialized {
	if item.Disk == nil {
		return nil
	}
	return item.Disk.Disk().Plan
}

func (e *Entry) holds(n int, unit string) {
	e.Held = &n
	e.note(counted(n, unit) + " now")
}

// bound says which rows a window keeps.
func (s *scope) bound(item int, w window.Spec) string {
	each := ""
	if keys := s.keys(item, w); keys != "" {
		each = " for each " + keys
	}
	switch last := literal.FormatDuration(window.Later(w.Range, w.Slide)); {
	case w.Relation && s.family.Items[item].Source.Table != nil && each != "" && w.Rows == 1:
		return "a row" + each
	case w.Relation:
		return "all its rows"
	case s.params != nil && (w.Rows == 0 || w.Range == 0):
		return "as many rows as each instance asks for"
	case w.OnField:
		return "the rows within range of the greatest " + s.columns[item][w.Field] + each
	case w.Rows != window.NoLimit && w.Range != window.NoLimit:
		return "up to " + counted(int(w.Rows), "row") + each + ", of the last " + last
	case w.Rows != window.NoLimit && each != "":
		return counted(int(w.Rows), "row") + each + " ever seen"
	case w.Rows != window.NoLimit:
		return counted(int(w.Rows), "row")
	case w.Range == 1:
		return "the rows of one instant"
	case w.Range != window.NoLimit && w.Slide != 0:
		return "at most the rows of the last " + last
	case w.Range != window.NoLimit:
		return "the rows of the last " + last
	}
	return "every row, without bound"
}

// waiting adds to the state the rows that a clock's streams hold back, to put them in order.
func (x *explainer) waiting(c *compile.Clock) {
	if c == nil {
		return
	}
	for _, s := range c.Streams {
		if s.Stream.Lateness > 0 {
			entry := x.state.add("kept", "lateness of "+s.Name, "the rows of the last "+literal.FormatDuration(s.Stream.Lateness)+", which wait for the watermark")
			if x.Live {
				entry.holds(x.engine.SourceStatus(s.Stream).Pending, "row")
			}
		}
	}
}
