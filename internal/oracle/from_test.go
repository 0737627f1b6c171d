package oracle

import "fmt"

// A from is a FROM clause, or a part of one.
type from interface {
	fmt.Stringer
	tuples(m *moment) []*tuple
}

// A scan is a FROM item: a source or a query, and perhaps a window or a delay.
type scan struct {
	source *source
	query  *query
	name   string // what the text calls it; empty for a subquery that is written in place
	window *window
	delay  expr
	alias  string
}

func (s *scan) String() string {
	text := s.name
	if text == "" {
		text = fmt.Sprintf("(%v)", s.query)
	}
	isWritten := s.window != nil && !s.window.isImplied
	return text + clause(isWritten, " %v", s.window) + clause(s.delay != nil, " [DELAY %v]", s.delay) + " " + s.alias
}

func (s *scan) isStream() bool {
	if s.query != nil {
		return s.query.isStream()
	}
	return !s.source.isTable
}

func (s *scan) isBare() bool { return s.isStream() && s.window == nil }

// isNamed reports whether s reads a query that is registered in its own right.
func (s *scan) isNamed() bool { return s.query != nil && s.query.name != "" }

// isPeriodic reports whether a stream's rows are stamped with the end of their period.
func (s *scan) isPeriodic() bool { return s.query != nil && s.delay == nil && s.query.isPeriodic() }

func (s *scan) tuples(m *moment) (tuples []*tuple) {
	var events []*event
	var rows []row
	switch {
	case s == m.driver:
		events = []*event{m.driving}
	case s.window != nil:
		events = s.window.holds(m, m.seen(s), s.isPeriodic())
	case s.isStream():
		events = new(window).holds(m, m.seen(s), false)
	case s.source != nil:
		rows = m.table(s.source)
	case s.isNamed():
		rows = m.part(s.query).contents(m.at)
	default:
		rows = s.query.body.rows(m)
	}
	for _, r := range rows {
		events = append(events, &event{row: r})
	}
	for _, e := range events {
		tuples = append(tuples, &tuple{alias: s.alias, event: e})
	}
	return tuples
}

type joinKind string

const (
	comma     joinKind = ","
	crossJoin joinKind = " CROSS JOIN"
	innerJoin joinKind = " JOIN"
	leftJoin  joinKind = " LEFT JOIN"
	rightJoin joinKind = " RIGHT JOIN"
	fullJoin  joinKind = " FULL JOIN"
)

type join struct {
	kind        joinKind
	left, right from
	on          expr // nil for a comma or a cross join
}

func (j *join) String() string {
	return fmt.Sprintf("%v%s %v", j.left, j.kind, j.right) + clause(j.on != nil, " ON %v", j.on)
}

func (j *join) tuples(m *moment) (joined []*tuple) {
	rights := j.right.tuples(m)
	matched := make([]bool, len(rights))
	for _, left := range j.left.tuples(m) {
		before := len(joined)
		for i, right := range rights {
			if both := right.onto(left); holds(j.on, m, both) {
				joined, matched[i] = append(joined, both), true
			}
		}
		if len(joined) == before && (j.kind == leftJoin || j.kind == fullJoin) {
			joined = append(joined, left)
		}
	}
	for i, right := range rights {
		if !matched[i] && (j.kind == rightJoin || j.kind == fullJoin) {
			joined = append(joined, right)
		}
	}
	return joined
}
