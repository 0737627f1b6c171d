package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/plan"
)

// What an answer shows of anything that may be long.
const (
	mostText    = 160 // characters of SQL
	mostValue   = 60  // characters of a value
	mostValues  = 8   // of a row or a condition
	mostRows    = 5   // that are followed from one item
	mostTerms   = 24  // of one condition
	mostSteps   = 400
	mostResults = 20
)

// clip returns text on one line, with no control characters, and not too long.
func clip(text string, most int) string {
	var line []rune
	for _, r := range text {
		switch {
		case len(line) == most:
			return string(line) + "…"
		case unicode.IsSpace(r):
			line = append(line, ' ')
		case unicode.IsPrint(r):
			line = append(line, r)
		default:
			line = append(line, unicode.ReplacementChar)
		}
	}
	return string(line)
}

func sql(text string) string {
	return clip(strings.Join(strings.Fields(text[:min(len(text), 16*mostText)]), " "), mostText)
}

func valueText(v column.Value) string {
	if v.Type == column.Timestamp && !v.Null {
		return timeText(v.Int())
	}
	return clip(plan.ValueSQL(v), mostValue)
}

func timeText(instant int64) string { return string(literal.AppendTimestamp(nil, instant)) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// list joins some texts, or the first of them.
func list(texts []string, separator string) string {
	if len(texts) > mostValues {
		texts = append(texts[:mostValues:mostValues], "…")
	}
	return strings.Join(texts, separator)
}

// rowText writes those columns of a row that have names.
func rowText(names []string, rows *column.Batch, row int) string {
	var cells []string
	for c, name := range names {
		if name != "" {
			cells = append(cells, name+" = "+valueText(rows.Columns[c].Value(row)))
		}
	}
	return list(cells, ", ")
}

func namesOf(fields []column.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = sql(f.Name)
	}
	return names
}

// written returns the text that an expression came from, if it has a mark.
func (t *trial) written(e *plan.Expr) string { return sql(t.Notes.Of(e.Mark).Text) }

// text writes an expression over a block's items, as it was written where that is known.
func (t *trial) text(e *plan.Expr, b *block) string {
	var texts []string
	leaves := e.Rewrite(func(part *plan.Expr) *plan.Expr {
		text := t.written(part)
		if text == "" && part.Op == plan.Column {
			if text = "a value"; part.Index < len(b.items[part.Item].names) {
				text = cmp.Or(b.items[part.Item].names[part.Index], text)
			}
		}
		if text == "" {
			return nil
		}
		texts = append(texts, text)
		return plan.NewParam(len(texts)-1, part.Type)
	})
	return sql(leaves.SQL(func(leaf *plan.Expr) string { return texts[leaf.Index] }))
}

// nameColumns names the columns of a block's items. Those of an operator's output go by what the text calls them.
func (t *trial) nameColumns(b *block) {
	var learn func(e *plan.Expr)
	learn = func(e *plan.Expr) {
		if e.Op == plan.Column && e.Index < len(b.items[e.Item].names) && b.items[e.Item].names[e.Index] == "" {
			b.items[e.Item].names[e.Index] = t.written(e)
		}
		for _, arg := range e.Args {
			learn(arg)
		}
	}
	all := slices.Concat(b.where, b.selected)
	for _, it := range b.items {
		switch it.names, all = make([]string, it.width()), append(all, it.on...); {
		case it.Track != nil:
			for c, e := range it.feed[:it.width()] {
				if e.Op == plan.Cast {
					e = e.Args[0]
				}
				if e.Op == plan.Column && !slices.Contains(it.names, it.Source.Stream.Columns[e.Index].Name) {
					it.names[c] = it.Source.Stream.Columns[e.Index].Name
				}
			}
			return
		case it.Source.Stream != nil:
			it.names = namesOf(it.Source.Stream.Columns)
		case it.Source.Table != nil:
			it.names = namesOf(it.Source.Table.Columns)
		case it.inner.Name != "" && len(t.Notes.Of(it.written.Mark).Columns) == it.width():
			it.names = namesOf(t.Notes.Of(it.written.Mark).Columns)
		}
	}
	for _, e := range all {
		learn(e)
	}
	for _, it := range b.items {
		for c := 0; it.inner != nil && c < it.width(); c++ {
			it.names[c] = cmp.Or(it.names[c], t.nameBelow(it.inner, c))
		}
	}
}

// nameBelow returns the name that a column of a part's output has in its input, if it is there.
func (t *trial) nameBelow(p *part, c int) string {
	b := p.blocks[len(p.blocks)-1]
	switch p.Operator {
	case plan.Group:
		if c >= p.Keys {
			return ""
		}
		b = p.blocks[0]
	case plan.Top:
		c += p.Keys + 1 + len(p.Order)
	case plan.Previous:
		c += p.Keys + 2
	case plan.Preceding:
		return ""
	}
	if c >= len(b.selected) {
		return ""
	}
	if e := b.selected[c]; e.Mark == 0 && e.Op == plan.Column && e.Index < b.items[e.Item].width() {
		return b.items[e.Item].names[e.Index]
	}
	return t.written(b.selected[c])
}

// label returns what the text calls an item. The output of an operator goes by what lies under it.
func (t *trial) label(it *item) string {
	switch text := t.Notes.Of(it.written.Mark).Text; {
	case text != "":
		return sql(text)
	case it.inner == nil:
		return it.Source.Name
	case it.inner.Name != "":
		return it.inner.Name
	}
	return t.label(it.inner.blocks[0].items[0])
}
