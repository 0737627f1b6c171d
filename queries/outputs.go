package queries

import (
	"strings"

	"github.com/eddyq/eddyq/queries/cql"
)

// An output is one column of a query's results.
type output struct {
	operand
	name string
	item *item // if it takes its name from that item's column

	written cql.Span // its expression; the operand's place is its alias, if it has one
	size    int      // of its text, with all that the plan repeats written out
}

// outputs binds a select list, and gives each column a name of its own.
func (b *binder) outputs(list []cql.Output) []output {
	outputs := make([]output, 0, len(list))
	for _, entry := range list {
		var o output
		before := b.repeated
		switch e := cql.Unparen(entry.Expr).(type) {
		case *cql.Star:
			outputs = b.star(outputs, e)
			continue
		case *cql.Ref:
			if f, ok := b.resolve(e); ok {
				o = b.outputOf(f, e.Span)
			}
		default:
			o = output{operand: b.bind(e), name: entry.Expr.Place().In(b.sql)}
		}
		o.written = entry.Expr.Place()
		o.size = o.written.End - o.written.Offset + b.repeated - before
		if o.at = o.written; entry.Alias.Written() {
			o.name, o.item, o.at = entry.Alias.Text, nil, entry.Alias.Span
		}
		if o.name != "" {
			outputs = append(outputs, o)
		}
	}
	if len(outputs) > 1 {
		qualifySharedNames(outputs)
	}
	return outputs
}

func (b *binder) outputOf(f field, at cql.Span) output {
	value := b.read(f.item, b.work.column(f), at)
	if b.notes != nil {
		value = value.Marked(b.notes.Add(Note{Text: f.column().Name, IsValue: true}))
	}
	return output{operand: operand{value, at}, name: f.column().Name, item: f.item, written: at}
}

func (b *binder) star(outputs []output, star *cql.Star) []output {
	fields := b.frame.fields
	if star.Item.Written() {
		if it := b.frame.item(star.Item); it != nil {
			fields = it.appendFields(nil)
		} else if fields = b.rowFields(star.Item); len(fields) == 0 {
			b.unknownItem(star.Item, nil)
		}
	} else if len(b.sel.items) == 0 {
		b.fail(star.Span, "* has no columns to stand for", "add FROM and a stream or a table")
	}
	for _, f := range fields {
		// The first * is free, so that a low limit on the text does not forbid a wide stream.
		if len(outputs) >= len(b.frame.fields) && !b.repeat(star.Span, len(f.column().Name)+len(", ")) {
			break
		}
		outputs = append(outputs, b.outputOf(f, star.Span))
	}
	return outputs
}

// qualifySharedNames renames columns of different items that have one name, to item.name.
func qualifySharedNames(outputs []output) {
	items := make(map[string]uint16) // a bit for each item that gives a name
	for _, o := range outputs {
		if o.item != nil {
			items[strings.ToLower(o.name)] |= 1 << o.item.slot
		}
	}
	for i, o := range outputs {
		if o.item != nil && o.item.name != "" && items[strings.ToLower(o.name)] != 1<<o.item.slot {
			outputs[i].name = o.item.name + "." + o.name
		}
	}
}

// refuseDuplicates ignores case, as a reader of the results would.
func (c *checker) refuseDuplicates(q *query) {
	if len(q.outputs) < 2 {
		return
	}
	seen := make(map[string]bool)
	var reported cql.Span // a * is reported once, however many columns it repeats
	for _, o := range q.outputs {
		key := strings.ToLower(o.name)
		if seen[key] && o.at != reported {
			c.fail(o.at, "two output columns are called "+quote(o.name), "remove one, or give it another name with AS")
			reported, q.flawed = o.at, true
		}
		seen[key] = true
	}
}
