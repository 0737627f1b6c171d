package queries

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
)

// A frame holds the names that an expression may use. A name that it lacks is sought in the frame outside it.
type frame struct {
	items  []*item
	fields []field // what * stands for, and what a name with no item before it may mean
	outer  *frame
}

// A field is one column of one item.
type field struct {
	item  *item
	index int
}

func (f field) column() column.Field { return f.item.columns[f.index] }

// qualified returns f as a query would write it, with its item.
func (f field) qualified() string {
	if f.item.name == "" {
		return spell(f.column().Name) + " with an alias for its subquery"
	}
	return spell(f.item.name) + "." + spell(f.column().Name)
}

func (it *item) appendFields(fields []field) []field {
	for i := range it.columns {
		fields = append(fields, field{it, i})
	}
	return fields
}

// beside returns a new frame with the names of f and then those of right.
func (f *frame) beside(right *frame) *frame {
	return &frame{items: slices.Concat(f.items, right.items), fields: slices.Concat(f.fields, right.fields)}
}

// isDoubtful reports whether an unknown name might belong to an item that was itself an error.
func (f *frame) isDoubtful() bool {
	return f != nil && (slices.ContainsFunc(f.items, func(it *item) bool { return !it.known }) || f.outer.isDoubtful())
}

// item returns the item with a name, in f or outside it, or nil.
func (f *frame) item(name cql.Name) *item {
	for ; f != nil; f = f.outer {
		for _, it := range f.items {
			if name.Matches(it.name) {
				return it
			}
		}
	}
	return nil
}

// find appends the fields that a name may mean. In a.b, a is taken for an item if that item has a column b,
// and otherwise the whole is taken for one column's name.
func (f *frame) find(found []field, parts []cql.Name) []field {
	if len(parts) > 1 {
		if it := f.item(parts[0]); it != nil {
			for i, declared := range it.columns {
				if pathMatches(parts[1:], declared.Name) {
					found = append(found, field{it, i})
				}
			}
		}
	}
	for ; f != nil && len(found) == 0; f = f.outer {
		found = matches(found, f.fields, parts)
	}
	return found
}

func matches(found, fields []field, parts []cql.Name) []field {
	last := parts[len(parts)-1].Text
	for _, f := range fields {
		if declared := f.item.columns[f.index].Name; mayEndAlike(last, declared) && pathMatches(parts, declared) {
			found = append(found, f)
		}
	}
	return found
}

// mayEndAlike rules out most pairs of names by their last bytes, which is far cheaper than folding their case.
func mayEndAlike(a, b string) bool {
	if a == "" || b == "" {
		return true
	}
	x, y := a[len(a)-1], b[len(b)-1]
	return x|y >= utf8.RuneSelf || (x^y)&^('a'-'A') == 0
}

// pathMatches reports whether parts, with dots between them, spell a declared name.
func pathMatches(parts []cql.Name, declared string) bool {
	for _, part := range parts[:len(parts)-1] {
		var ok bool
		if part.Quoted {
			declared, ok = strings.CutPrefix(declared, part.Text+".")
		} else {
			var head string
			head, declared, ok = strings.Cut(declared, ".")
			ok = ok && part.Matches(head)
		}
		if !ok {
			return false
		}
	}
	return parts[len(parts)-1].Matches(declared)
}

func namesOf(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.column().Name
	}
	return names
}
