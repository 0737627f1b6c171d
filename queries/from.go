package queries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// An item is one entry of a FROM.
type item struct {
	logical.Item
	syntax  *cql.Item
	owner   *selection
	slot    int    // its place among the owner's items
	name    string // its alias, or else its source's declared name
	columns []column.Field
	values  []*plan.Expr // for each column, if it is no true item but holds what USING makes of two

	known     bool // false after an error, and then it might have any column
	stream    bool
	windowed  bool // even with UNBOUNDED, but not with DELAY alone
	periodic  bool
	partition []int        // as written, whether or not the window has a use for it
	inPeriod  bool         // its window is that of an OVER TIME
	instants  []instantUse // those that a subquery leaves to its reader
	arrival   *plan.Stream // a stream under it that is stamped on arrival, or nil
}

func (it *item) isBare() bool { return it.known && it.stream && !it.windowed }

// findItems finds what each entry of the FROM reads. It reports whether anything more can be checked.
func (b *binder) findItems() bool {
	for _, entry := range b.sel.syntax.From {
		if !b.addItems(entry) {
			return false
		}
	}
	b.sel.findDriver()
	return true
}

func (b *binder) addItems(entry cql.From) bool {
	switch entry := entry.(type) {
	case *cql.Join:
		return b.addItems(entry.Left) && b.addItems(entry.Right)
	case *cql.Item:
		if len(b.sel.items) == plan.MaxItems {
			b.fail(entry.Span, fmt.Sprintf("%s is past the limit of %d items in a FROM", b.text(entry.Span), plan.MaxItems),
				"merge some of the tables, or split the query")
			return false
		}
		b.addItem(entry)
	}
	return true
}

func (b *binder) addItem(syntax *cql.Item) {
	s := b.sel
	it := b.work.items.take()
	it.syntax, it.name, it.slot = syntax, syntax.Name.Text, len(s.items)
	if syntax.Query != nil {
		q := b.whole(syntax.Query, setting{closure: s.closure, with: s.with, inFrom: true})
		b.refuseDuplicates(q)
		b.readQuery(it, q)
	} else {
		b.findSource(it)
	}
	at := syntax.Name.Span
	if syntax.Alias.Written() {
		it.name, at = syntax.Alias.Text, syntax.Alias.Span
	}
	if it.name != "" && slices.ContainsFunc(s.items, func(other *item) bool { return strings.EqualFold(other.name, it.name) }) {
		b.fail(at, "two items in FROM are called "+quote(it.name), "give each its own alias, as in FROM trades [NOW] a, trades [RANGE 1m] b")
		it.known, it.columns = false, nil
	}
	if syntax.Window != nil {
		b.window(it, syntax.Window)
	} else if period := s.syntax.Period; period != nil && it.isBare() {
		b.periodWindow(it, period)
	}
	if b.notes != nil {
		it.Mark = b.noteItem(it)
	}
	s.add(it)
}

func (s *selection) add(it *item) {
	it.owner, s.items, s.body.Items = s, append(s.items, it), append(s.body.Items, it.Item)
	s.doubtful = s.doubtful || !it.known || it.syntax.Window != nil && !it.stream
	if it.Window.Slide != nil {
		s.uses.addSlide(it.Window)
	}
}

func (s *selection) findDriver() {
	if i := slices.IndexFunc(s.items, (*item).isBare); i >= 0 && !slices.ContainsFunc(s.items[i+1:], (*item).isBare) {
		s.driver = s.items[i]
	}
}

func (s *selection) itemOf(syntax *cql.Item) *item {
	return s.items[slices.IndexFunc(s.items, func(it *item) bool { return it.syntax == syntax })]
}

// readQuery makes an item read a subquery, which is settled.
func (b *binder) readQuery(it *item, q *query) {
	b.sel.uses.add(&q.uses)
	it.instants = q.uses.instants
	if it.known = !q.flawed; it.known {
		it.Query, it.columns, it.stream, it.periodic, it.arrival = &q.Query, q.columns(), q.IsStream, q.periodic, q.uses.arrival
	}
}
