package queries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// A from is a FROM clause on its way to being a block.
type from struct {
	items      []*item      // as written
	conditions []*plan.Expr // of the inner joins
	driven     bool
	doubtful   bool // an error hides whether it should be driven
}

// An item is one stream or table in a FROM.
type item struct {
	syntax  *cql.Item
	name    string      // its alias, or else its source's declared name
	source  plan.Source // nil after an error, and then it might have any column
	columns []column.Field
	window  plan.Window
	slot    int // its place in the block
	outer   bool
	on      *plan.Expr
}

func (it *item) isBare() bool {
	return it.source != nil && it.source.IsStream() && it.syntax.Window == nil
}

// from finds the items of a query. It returns nil if nothing more can be checked.
func (c *checker) from(s *cql.Select) *from {
	if len(s.From) == 0 {
		c.unsupported(cql.Span{Offset: s.Offset, End: s.Offset + len("SELECT")}, noFrom)
		return nil
	}
	f := &from{}
	for _, entry := range s.From {
		if !c.addItems(f, entry) {
			return nil
		}
	}
	return f
}

func (c *checker) addItems(f *from, entry cql.From) bool {
	switch entry := entry.(type) {
	case *cql.Join:
		return c.addItems(f, entry.Left) && c.addItems(f, entry.Right)
	case *cql.Item:
		if len(f.items) == plan.MaxItems {
			c.fail(entry.Span, fmt.Sprintf("%s is past the limit of %d items in a FROM", c.text(entry.Span), plan.MaxItems),
				"merge some of the tables, or split the query")
			return false
		}
		c.addItem(f, entry)
	}
	return true
}

func (c *checker) addItem(f *from, syntax *cql.Item) {
	it := &item{syntax: syntax, name: syntax.Name.Text, slot: len(f.items)}
	if syntax.Query != nil {
		c.unsupported(syntax.Query.Place(), subqueries)
	} else {
		c.findSource(it)
	}
	at := syntax.Name.Span
	if syntax.Alias.Written() {
		it.name, at = syntax.Alias.Text, syntax.Alias.Span
	}
	if it.name != "" && slices.ContainsFunc(f.items, func(other *item) bool { return strings.EqualFold(other.name, it.name) }) {
		c.fail(at, "two items in FROM are called "+quote(it.name), "give each its own alias, as in FROM trades [NOW] a, trades [RANGE 1m] b")
		it.source, it.columns = nil, nil
	}
	if syntax.Window != nil {
		c.window(it)
	}
	f.doubtful = f.doubtful || it.source == nil || syntax.Window != nil && (syntax.Window.Delay != nil || !it.source.IsStream())
	f.items = append(f.items, it)
}

func (c *checker) findSource(it *item) {
	name := it.syntax.Name
	source := c.scope.Lookup(name.Text)
	switch source := source.(type) {
	case *plan.Stream:
		it.name, it.columns = source.Name, source.Columns
	case *plan.Table:
		it.name, it.columns = source.Name, source.Columns
	case nil:
		c.fail(name.Span, "unknown stream or table "+quote(name.Text), c.sourceHint(name.Text))
		return
	default:
		c.unsupported(name.Span, namedQueries)
		return
	}
	if name.Quoted && name.Text != it.name {
		c.fail(name.Span, "unknown stream or table "+quote(name.Text), "case matters in quotes; "+didYouMean(it.name))
	}
	if it.source = source; !slices.Contains(c.sources, source) {
		c.sources = append(c.sources, source)
	}
}

func (c *checker) sourceHint(name string) string {
	if c.isMuted() {
		return ""
	}
	names := slices.Sorted(slices.Values(c.scope.Names()))
	if len(names) == 0 {
		return "declare it under streams or tables"
	}
	return choose(name, names, "declare it under streams or tables; the names are")
}

// chooseDriver makes the query row by row if it has exactly one bare stream, which moves to the front.
func (f *from) chooseDriver() {
	driver := slices.IndexFunc(f.items, (*item).isBare)
	if driver < 0 || slices.ContainsFunc(f.items[driver+1:], (*item).isBare) {
		return
	}
	for _, it := range f.items[:driver] {
		it.slot++
	}
	f.items[driver].slot, f.driven = 0, true
}

func (f *from) itemOf(syntax *cql.Item) *item {
	return f.items[slices.IndexFunc(f.items, func(it *item) bool { return it.syntax == syntax })]
}

func (f *from) planItems() []plan.Item {
	items := make([]plan.Item, len(f.items))
	for _, it := range f.items {
		items[it.slot] = plan.Item{Source: it.source, Window: it.window, Outer: it.outer, On: it.on}
	}
	return items
}
