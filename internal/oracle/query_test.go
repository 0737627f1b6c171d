package oracle

import (
	"fmt"
	"slices"
)

type operator string

const (
	istream operator = "ISTREAM"
	dstream operator = "DSTREAM"
	rstream operator = "RSTREAM"
)

// A query is a relation, with or without a stream operator. One in a FROM or a WITH has no name.
type query struct {
	name     string
	operator operator
	with     []binding
	body     relation
	arms     []*selection // if it runs row by row: the body, or the arms of its UNION ALL
	scans    []*scan      // in its text, at any depth
	params   []paramSpec  // a template's

	statement       string // what defines it, unless YAML does
	alert, throttle *hold
	isOnce          bool
	lookBacks       []previous
	isReadable      bool // it has the columns of a source, and is no template
}

type binding struct {
	name  string
	query *query
}

func (b binding) String() string { return fmt.Sprintf("%s AS (%v)", b.name, b.query) }

func (q *query) String() string {
	text := clause(len(q.with) > 0, "WITH %s ", commas(q.with)) + q.body.String()
	if s, isSelection := q.body.(*selection); q.operator == "" || isSelection && s.period != nil {
		return text
	}
	return fmt.Sprintf("%s(%s)", q.operator, text)
}

// rule returns the query's entry in a rule file.
func (q *query) rule() string {
	return fmt.Sprintf("{name: %s, sql: %q", q.name, q) + q.alert.rule("alert", "for") + q.throttle.rule("throttle", "every") +
		clause(q.isOnce, ", once: true") + "}"
}

func (q *query) isStream() bool { return q.operator != "" || len(q.arms) > 0 }

// isPlain reports whether q is a plain filter, which waits for no clock.
func (q *query) isPlain() bool {
	if len(q.arms) != 1 || len(q.lookBacks) > 0 || q.throttle != nil {
		return false
	}
	driver := q.arms[0].driver
	return driver.source != nil && driver.delay == nil && !slices.ContainsFunc(q.scans, func(s *scan) bool {
		return s != driver && (s.source == nil || !s.source.isTable || s.source.isTimed)
	})
}

// mayBePlain reports whether q is a plain filter of a subquery that is one. It has one stream or two, as one counts.
func (q *query) mayBePlain() bool {
	if len(q.arms) != 1 || len(q.lookBacks) > 0 || q.throttle != nil {
		return false
	}
	driver := q.arms[0].driver
	return driver.query != nil && !driver.isNamed() && driver.delay == nil && len(only(q.scans, func(s *scan) bool {
		return s.source != nil && (!s.source.isTable || s.source.isTimed)
	})) == 1 && (driver.query.isPlain() || driver.query.mayBePlain())
}

// isPeriodic reports whether a stream is the results of a SLIDE query, or is driven by those.
func (q *query) isPeriodic() bool {
	if len(q.arms) == 0 {
		return len(slides(q.scans)) > 0
	}
	return !slices.ContainsFunc(q.arms, func(arm *selection) bool { return !arm.driver.isPeriodic() })
}

func slides(scans []*scan) []*scan {
	return only(scans, func(s *scan) bool { return s.window != nil && s.window.slide != nil })
}

// feeds returns the scans in q's text, and in those of the named queries under it.
func (q *query) feeds() []*scan {
	all := slices.Clone(q.scans)
	for _, s := range only(q.scans, (*scan).isNamed) {
		all = append(all, s.query.feeds()...)
	}
	return all
}

func (q *query) reads(other *query) bool {
	return slices.ContainsFunc(q.feeds(), func(s *scan) bool { return s.query == other })
}

// streams returns the streams that make q's clock.
func (q *query) streams() (streams []*source) {
	for _, s := range q.feeds() {
		if s.source != nil && !s.source.isTable && !slices.Contains(streams, s.source) {
			streams = append(streams, s.source)
		}
	}
	return streams
}

// hasHold reports whether q, or a query that it reads, has an alert or a throttle.
func (q *query) hasHold() bool {
	return q.alert != nil || q.throttle != nil || slices.ContainsFunc(q.scans, func(s *scan) bool { return s.isNamed() && s.query.hasHold() })
}

// isLocal reports whether the model can work out one instant's results without those of all the instants before.
func (q *query) isLocal() bool {
	return q.alert == nil && q.throttle == nil && !q.isOnce && !slices.ContainsFunc(q.feeds(), func(s *scan) bool {
		return s.query != nil && (s.isStream() || s.query.alert != nil)
	})
}
