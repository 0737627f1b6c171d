package oracle

import (
	"fmt"
	"slices"
)

// A moment is one instant in the life of one query or instance.
type moment struct {
	*life
	at      instant
	driver  *scan // in a row-by-row query
	driving *event
	outer   *tuple   // in a subquery, the rows of the queries around it
	group   []*tuple // what aggregates sum up
}

// A relation is a bag of rows at each instant. String gives its SQL.
type relation interface {
	fmt.Stringer
	rows(m *moment) []row
}

// A selection is one SELECT.
type selection struct {
	isDistinct bool
	list       []expr
	names      []string
	from       from
	driver     *scan // if it runs row by row
	period     *period
	where      expr
	isGrouped  bool
	keys       []expr
	having     expr
	order      []sorting
	limit      expr

	isStreamSQL bool // only its spelling differs
}

// A period is OVER TIME, or one of its kin. The selection's one item has the window that it stands for.
type period struct {
	words  string
	length expr
	recent *scan // the rows of which one must pass WHERE; nil if none need
}

func (p *period) String() string { return fmt.Sprintf("%s(%v)", p.words, p.length) }

type sorting struct {
	by                       expr
	isDescending, nullsFirst bool
}

func (s sorting) String() string {
	return s.by.String() + clause(s.isDescending, " DESC") + clause(s.nullsFirst, " NULLS FIRST")
}

func (s sorting) compare(a, b value) int {
	if hasNull := a == nil || b == nil; hasNull && s.nullsFirst || !hasNull && s.isDescending {
		return order(b, a)
	}
	return order(a, b)
}

func (s *selection) String() string {
	list := make([]string, len(s.list))
	for i, e := range s.list {
		list[i] = fmt.Sprintf("%v AS %s", e, s.names[i])
	}
	text := fmt.Sprintf("SELECT %s%s FROM %v", clause(s.isDistinct, "DISTINCT "), commas(list), s.from) +
		clause(s.period != nil, " %v", s.period) +
		clause(s.where != nil, " WHERE %v", s.where) +
		clause(len(s.keys) > 0, " GROUP BY %s", commas(s.keys)) +
		clause(s.having != nil, " HAVING %v", s.having) +
		clause(len(s.order) > 0, " ORDER BY %s", commas(s.order)) +
		clause(s.limit != nil, " LIMIT %v", s.limit)
	if s.isStreamSQL {
		return s.inStreamSQL(text)
	}
	return text
}

func (s *selection) passing(f from, m *moment) []*tuple {
	return slices.DeleteFunc(f.tuples(m), func(t *tuple) bool { return !holds(s.where, m, t) })
}

func (s *selection) rows(m *moment) (rows []row) {
	if s.period != nil && s.period.recent != nil && len(s.passing(s.period.recent, m)) == 0 {
		return nil
	}
	// Until they are cut off, the rows have their sort keys in front.
	var wide []expr
	for _, o := range s.order {
		wide = append(wide, o.by)
	}
	wide = append(wide, s.list...)
	inner := *m
	for _, inner.group = range s.groups(m) {
		var t *tuple
		if len(inner.group) > 0 {
			t = inner.group[0]
		}
		if holds(s.having, &inner, t) {
			rows = append(rows, evalAll(wide, &inner, t))
		}
	}
	if s.isDistinct {
		rows = unique(rows)
	}
	if s.limit == nil {
		return rows
	}
	slices.SortFunc(rows, func(a, b row) int {
		for i, o := range s.order {
			if c := o.compare(a[i], b[i]); c != 0 {
				return c
			}
		}
		return orderRows(a, b)
	})
	rows = rows[:min(len(rows), int(s.limit.eval(m, nil).(int64)))]
	for i := range rows {
		rows[i] = rows[i][len(s.order):]
	}
	return rows
}

// groups returns the tuples behind each row. An aggregate of nothing has a row, but not for a driving row.
func (s *selection) groups(m *moment) (groups [][]*tuple) {
	tuples := s.passing(s.from, m)
	switch {
	case !s.isGrouped:
		return slices.Collect(slices.Chunk(tuples, 1))
	case len(s.keys) == 0 && s.driver == nil:
		return [][]*tuple{tuples}
	}
	places := map[[maxKeys]value]int{}
	for _, t := range tuples {
		key := keyFrom(evalAll(s.keys, m, t))
		if _, isKnown := places[key]; !isKnown {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], t)
	}
	return groups
}

type setOperator string

const (
	unionAll  setOperator = "UNION ALL"
	union     setOperator = "UNION"
	except    setOperator = "EXCEPT"
	intersect setOperator = "INTERSECT"
)

type setOperation struct {
	operator    setOperator
	left, right relation
}

func (s *setOperation) String() string {
	return fmt.Sprintf("(%v) %s (%v)", s.left, s.operator, s.right)
}

func (s *setOperation) rows(m *moment) []row {
	left, right := s.left.rows(m), s.right.rows(m)
	switch s.operator {
	case union:
		return unique(append(left, right...))
	case except:
		return minus(unique(left), right)
	case intersect:
		return minus(unique(left), minus(unique(left), right))
	default:
		return append(left, right...)
	}
}
