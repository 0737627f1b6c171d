package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A scope names the items of a FROM, and their columns.
type scope struct {
	family  *compile.Family
	items   []string
	columns [][]string     // with the hidden ones
	params  []column.Field // of a template that has no instance to show
}

// newScope asks derived for the name and the columns of each item that is the output of a node.
func newScope(f *compile.Family, derived func(item int) (name string, columns []string)) *scope {
	s := &scope{family: f}
	for i, item := range f.Items {
		name, columns := item.Source.Name, []string(nil)
		if item.Source.Node != nil {
			name, columns = derived(i)
			columns = append(slices.Clip(columns), "_lane")
		}
		for _, c := range item.Source.Columns() {
			columns = append(columns, c.Name)
		}
		s.items, s.columns = append(s.items, name), append(s.columns, append(columns, "_position"))
	}
	plain := slices.Clone(s.items)
	for i, name := range plain {
		if slices.Contains(plain[:i], name) || slices.Contains(plain[i+1:], name) {
			s.items[i] += "#" + strconv.Itoa(i+1)
		}
	}
	return s
}

// sql writes an expression. Columns have the names of their items where there are several.
func (s *scope) sql(e *plan.Expr) string { return s.write(e, len(s.items) > 1) }

func (s *scope) write(e *plan.Expr, qualified bool) string {
	return e.SQL(func(leaf *plan.Expr) string {
		switch {
		case leaf.Op == plan.Param && leaf.Index < len(s.params):
			return ":" + s.params[leaf.Index].Name
		case leaf.Op == plan.Param:
			return "?"
		case qualified:
			return s.items[leaf.Item] + "." + s.columns[leaf.Item][leaf.Index]
		}
		return s.columns[leaf.Item][leaf.Index]
	})
}

func (s *scope) list(all []*plan.Expr) string {
	texts := make([]string, len(all))
	for i, e := range all {
		texts[i] = s.sql(e)
	}
	return strings.Join(texts, ", ")
}

// item writes an item with its window.
func (s *scope) item(i int) string { return s.windowed(i, s.family.Items[i].Window()) }

func (s *scope) windowed(i int, w window.Spec) string {
	if w.Relation {
		return s.items[i]
	}
	length := func(n int64, text string) string {
		if n == 0 && s.params != nil {
			return "?"
		}
		return text
	}
	var words []string
	if keys := s.keys(i, w); keys != "" {
		words = append(words, "PARTITION BY "+keys)
	}
	if w.Rows != window.NoLimit {
		words = append(words, "ROWS "+length(w.Rows, strconv.FormatInt(w.Rows, 10)))
	}
	if w.Range == 1 {
		words = append(words, "NOW")
	} else if w.Range != window.NoLimit {
		words = append(words, "RANGE "+length(w.Range, literal.FormatDuration(w.Range)))
	}
	if w.OnField {
		words = append(words, fmt.Sprintf("RANGE %v ON %s", w.Reach, s.columns[i][w.Field]))
	}
	if w.Slide != 0 {
		words = append(words, "SLIDE "+literal.FormatDuration(w.Slide))
	}
	if w.Delay != 0 {
		words = append(words, "DELAY "+literal.FormatDuration(w.Delay))
	}
	if len(words) == 0 {
		return s.items[i]
	}
	return s.items[i] + " [" + strings.Join(words, " ") + "]"
}

// stored is windowed without the mark that tells apart the items of a self-join, since those share their rows.
func (s *scope) stored(i int, w window.Spec) string {
	return strings.TrimSuffix(s.items[i], "#"+strconv.Itoa(i+1)) + strings.TrimPrefix(s.windowed(i, w), s.items[i])
}

// keys lists the columns that a window is partitioned by.
func (s *scope) keys(item int, w window.Spec) string {
	var names []string
	for _, c := range w.Key {
		if !s.isLane(plan.NewColumn(item, c, column.Int)) {
			names = append(names, s.columns[item][c])
		}
	}
	return strings.Join(names, ", ")
}

// isLane and isPosition tell the hidden columns, whose terms the compiler adds.
func (s *scope) isLane(e *plan.Expr) bool {
	return e.Op == plan.Column && s.family.Items[e.Item].Source.Node != nil && e.Index == len(s.columns[e.Item])-2
}

func (s *scope) isPosition(e *plan.Expr) bool {
	return e.Op == plan.Column && e.Index == len(s.columns[e.Item])-1
}
