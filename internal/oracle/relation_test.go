package oracle

import "fmt"

// A moment is one instant in the life of one query or instance.
type moment struct {
	*life
	at      instant
	driving *event // in a row-by-row query
}

// A relation is a bag of rows at each instant. String gives its SQL.
type relation interface {
	fmt.Stringer
	rows(m *moment) []row
	scans() []*scan
}

// A from is a FROM clause, or a part of one.
type from interface {
	fmt.Stringer
	tuples(m *moment) []*tuple
	scans() []*scan
}

// A scan is a FROM item: a table, or a stream with or without a window.
type scan struct {
	source *source
	window *window
	alias  string
}

func (s *scan) String() string {
	if s.window == nil {
		return s.source.name + " " + s.alias
	}
	return fmt.Sprint(s.source.name, " ", s.window, " ", s.alias)
}

func (s *scan) scans() []*scan { return []*scan{s} }

func (s *scan) isBare() bool { return !s.source.isTable && s.window == nil }

func (s *scan) tuples(m *moment) (tuples []*tuple) {
	var rows []row
	switch {
	case s.source.isTable:
		rows = m.table(s.source)
	case s.window != nil:
		rows = s.window.holds(m, m.seen[s])
	case m.driving != nil:
		rows = []row{m.driving.row}
	default:
		rows = new(window).holds(m, m.seen[s])
	}
	for _, r := range rows {
		tuples = append(tuples, &tuple{alias: s.alias, row: r})
	}
	return tuples
}

type joinKind string

const (
	comma     joinKind = ","
	crossJoin joinKind = " CROSS JOIN"
	innerJoin joinKind = " JOIN"
	leftJoin  joinKind = " LEFT JOIN"
)

type join struct {
	kind        joinKind
	left, right from
	on          expr // nil for a comma or a cross join
}

func (j *join) String() string {
	if j.on == nil {
		return fmt.Sprintf("%v%s %v", j.left, j.kind, j.right)
	}
	return fmt.Sprintf("%v%s %v ON %v", j.left, j.kind, j.right, j.on)
}

func (j *join) scans() []*scan { return append(j.left.scans(), j.right.scans()...) }

func (j *join) tuples(m *moment) (joined []*tuple) {
	rights := j.right.tuples(m)
	for _, left := range j.left.tuples(m) {
		before := len(joined)
		for _, right := range rights {
			if both := right.onto(left); holds(j.on, m, both) {
				joined = append(joined, both)
			}
		}
		if j.kind == leftJoin && len(joined) == before {
			joined = append(joined, left)
		}
	}
	return joined
}

func (t *tuple) onto(rest *tuple) *tuple {
	if t == nil {
		return rest
	}
	return &tuple{t.alias, t.row, t.rest.onto(rest)}
}

// A selection is SELECT … FROM … WHERE.
type selection struct {
	list  []expr
	from  from
	where expr
}

func (s *selection) String() string {
	list := make([]string, len(s.list))
	for i, e := range s.list {
		list[i] = fmt.Sprintf("%v AS c%d", e, i)
	}
	if s.where == nil {
		return fmt.Sprintf("SELECT %s FROM %v", commas(list), s.from)
	}
	return fmt.Sprintf("SELECT %s FROM %v WHERE %v", commas(list), s.from, s.where)
}

func (s *selection) scans() []*scan { return s.from.scans() }

func (s *selection) rows(m *moment) (rows []row) {
	for _, t := range s.from.tuples(m) {
		if holds(s.where, m, t) {
			r := make(row, len(s.list))
			for i, e := range s.list {
				r[i] = e.eval(m, t)
			}
			rows = append(rows, r)
		}
	}
	return rows
}
