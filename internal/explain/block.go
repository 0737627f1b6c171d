package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
)

var modes = [...]string{
	compile.Plain: "each row as it arrives", compile.Driven: "each row, in time order", compile.Changes: "rows as they enter and leave",
	compile.EntriesFirst: "rows as they enter", compile.DeparturesFirst: "rows as they leave",
}

// from writes a family's items, and says which rows begin its tuples.
func (s *scope) from() (label, detail string) {
	items := make([]string, len(s.items))
	for i := range items {
		items[i] = s.item(i)
	}
	if detail = modes[s.family.Mode]; len(items) > 1 && s.family.Mode <= compile.Driven {
		detail = strings.Replace(detail, "each row", "each row of "+s.items[0], 1)
	}
	return "from " + strings.Join(items, ", "), detail
}

// A conjunction is one slot of the instance that is shown.
type conjunction struct {
	terms   []predindex.Term
	anchors []predindex.Anchor
}

func conjunctionsOf(b *compile.Block) (all []conjunction) {
	if c := b.Unfiled; c != nil {
		for _, terms := range predindex.Split(c.Where) {
			for item, on := range c.On {
				if on != nil {
					terms = append(terms, predindex.Term{Test: predindex.Test{Form: predindex.Residual, Subject: on, Pads: item}, Whole: on})
				}
			}
			all = append(all, conjunction{terms: terms})
		}
		return all
	}
	for part := range b.Family.Index.Parts {
		for i, slot := range part.Slots() {
			if slot.Member == b.Member {
				all = append(all, conjunction{part.Terms(i), part.Anchors(nil)})
			}
		}
	}
	return all
}

// block explains the modules that a member's tuples pass.
func (x *explainer) block(step *Entry, b *compile.Block, s *scope, u *compile.Built) {
	label, detail := s.from()
	from, conjunctions := step.add("block", label, detail), conjunctionsOf(b)
	if u.Track != nil { // its one member has no condition
		return
	}
	if len(conjunctions) == 0 {
		from.add("warning", "nothing can match", "the condition cannot be true with these constants, so it takes no slot")
	}
	for i, c := range conjunctions {
		parent := from
		if len(conjunctions) > 1 {
			parent = from.add("conjunction", fmt.Sprintf("alternative %d of %d", i+1, len(conjunctions)))
		}
		for _, a := range c.anchors {
			x.anchor(parent, s, c, a)
		}
		for t, term := range c.terms {
			isFiltered := func(a predindex.Anchor) bool { return !slices.Contains(a.Keys, t) }
			if b.Unfiled != nil || slices.ContainsFunc(c.anchors, isFiltered) {
				x.filter(parent, s, term)
			}
		}
		x.adviseOn(s, c.terms)
	}
	for item := range s.items {
		x.probe(from, s, item)
	}
}

var finders = map[predindex.Form]string{
	predindex.Equality: "hash", predindex.Set: "hash of the members", predindex.Prefix: "trie", predindex.Sieved: "sieve",
}

// anchorOf writes how an anchor finds slots, with the text that name gives each test. It is empty if there is no way.
func anchorOf(a predindex.Anchor, form func(test int) predindex.Form, name func(test int) string) string {
	list := func(tests []int) string {
		names := make([]string, len(tests))
		for i, t := range tests {
			names[i] = name(t)
		}
		return strings.Join(names, ", ")
	}
	var ways []string
	if len(a.Keys) > 0 {
		ways = append(ways, finders[form(a.Keys[0])]+" on "+list(a.Keys))
	}
	if len(a.Ranges) > 0 {
		ways = append(ways, "ranges of "+list(a.Ranges))
	}
	return strings.Join(ways, ", then ")
}

func (x *explainer) anchor(parent *Entry, s *scope, c conjunction, a predindex.Anchor) {
	label := "anchor"
	if len(c.anchors) > 1 {
		label += " for " + s.items[a.Start]
	}
	how := anchorOf(a, func(t int) predindex.Form { return c.terms[t].Form }, func(t int) string { return s.sql(c.terms[t].Subject) })
	if how == "" {
		parent.add("anchor", "no "+label, "every row is a candidate")
		return
	}
	var keys []string
	for _, t := range a.Keys {
		keys = append(keys, s.term(c.terms[t]))
	}
	if len(keys) > 0 {
		label += " " + strings.Join(keys, " AND ")
	}
	x.ask(question{entry: parent.add("anchor", label, how), family: s.family, has: func(_ []predindex.Test, anchors []predindex.Anchor) bool {
		return slices.ContainsFunc(anchors, func(other predindex.Anchor) bool {
			return other.AnchorID == a.AnchorID && len(other.Keys)+len(other.Ranges) > 0
		})
	}})
}

// term writes a term. A lane's number would tell nothing.
func (s *scope) term(t predindex.Term) string {
	switch {
	case t.Whole == nil:
		return "the first 8 bytes of " + s.sql(t.Subject)
	case s.isLane(t.Subject):
		return "its lane of " + s.items[t.Subject.Item]
	}
	return s.sql(t.Whole)
}

func (x *explainer) filter(parent *Entry, s *scope, t predindex.Term) {
	kind, detail := "filter", "grouped filter"
	switch {
	case t.Form == predindex.Guard:
		kind, detail = "guard", "decided once for each instance"
	case t.Form == predindex.Residual:
		kind, detail = "residual", "evaluated for each candidate"
	case s.isPosition(t.Subject):
		detail += ", which hides the rows from before the query began"
	case x.params != nil && t.Form.CanAnchor():
		detail = "can be the anchor"
	}
	if t.Pads != 0 {
		detail += ", in the ON of " + s.items[t.Pads]
	}
	x.ask(question{entry: parent.add(kind, kind+" "+s.term(t), detail), family: s.family, has: func(tests []predindex.Test, _ []predindex.Anchor) bool {
		return slices.ContainsFunc(tests, func(other predindex.Test) bool { return other.Tester == t.Tester })
	}})
}

// probe writes how tuples find the rows of an item. It reports whether any condition narrows those down.
func (s *scope) probe(item int) (how string, isNarrow bool) {
	links, _ := s.family.Probe(item)
	var keys, ranges []string
	for _, l := range links {
		stored := l.Stored.MoveTo(item)
		if l.Op == plan.Equal {
			keys = append(keys, s.sql(plan.NewCall(plan.Equal, column.Bool, stored, l.Given)))
		} else if name := s.sql(stored); stored.Type <= column.String && !slices.Contains(ranges, name) {
			ranges = append(ranges, name)
		}
	}
	var ways []string
	if len(keys) > 0 {
		ways = append(ways, "key "+strings.Join(keys, " AND "))
	}
	if len(ranges) > 0 {
		ways = append(ways, "a range of "+strings.Join(ranges, " or "))
	}
	if isNarrow = len(ways) > 0; !isNarrow {
		ways = append(ways, "no key")
	}
	if s.family.Items[item].IsOuter() {
		ways = append(ways, "NULLs if none match")
	}
	if s.family.Items[item].Disk != nil {
		ways = append(ways, "on disk")
	}
	return strings.Join(ways, ", "), isNarrow
}

func (x *explainer) probe(from *Entry, s *scope, item int) {
	if _, isProbed := s.family.Probe(item); !isProbed {
		return
	}
	how, isNarrow := s.probe(item)
	x.ask(question{entry: from.add("probe", "probe "+s.item(item), how), mark: func(m *compile.Marks, bit uint64) { m.Family(s.family, bit) }})
	if !isNarrow {
		x.adviseOnProbe(s, item)
	}
}
