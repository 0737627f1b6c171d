package logical

import "github.com/eddyq/eddyq/queries/plan"

// A scope is what a correlated query is planned in. It runs the query for all the outer rows at once: they are one
// more item, and hidden columns say which of them a row is for, through every operator. The zero scope has no outer rows.
//
//	SELECT a.x FROM a WHERE a.y > (SELECT max(y) FROM (SELECT y FROM b WHERE b.x < a.x LIMIT 3))
//
// joins a with b, takes the first 3 rows for each Position of a, and groups those by it. The columns of a that are
// needed afterwards are hidden columns too, so the groups stand in for a, and nothing has to be joined back to it.
type scope struct {
	rows   *flow        // the outer rows, with a variable for each of hidden
	hidden []*plan.Expr // the first is an opRow
	outer  closure      // in terms of hidden
	nodes  map[*Query]*plan.Node
}

// A closure is what the captures of a subquery, and its now(), stand for.
type closure struct {
	captures []*plan.Expr
	now      *plan.Expr // nil leaves now() as it is
}

// replace is a rule for [plan.Expr.Rewrite]. The now() inside a previous() is that of the earlier row, so it stays.
func (c closure) replace(part *plan.Expr) *plan.Expr {
	switch part.Op {
	case opCapture:
		return c.captures[part.Index]
	case plan.Now:
		return c.now
	case opPrevious:
		return part
	}
	return nil
}

func (c closure) apply(e *plan.Expr) *plan.Expr { return e.Rewrite(c.replace) }

// newScope returns the scope of some outer rows, which have one item. It keeps what the given names
// and the closure need of them, and also returns a flow that turns those names into its own terms.
func (p *Planner) newScope(rows *flow, names []*plan.Expr, outer closure) (sc *scope, renamed *flow) {
	sc, renamed = &scope{rows: &flow{items: rows.items, terms: rows.terms}}, &flow{}
	var kept ExprSet
	keep := func(value *plan.Expr, op plan.Op) *plan.Expr {
		if kept.Add(value) == len(sc.hidden) {
			v := p.variableLike(value)
			v.Op, sc.hidden = op, append(sc.hidden, v)
			sc.rows.bind(v, value)
		}
		return sc.hidden[kept.Index(value)]
	}
	keep(NewPosition(0), opRow)
	for _, name := range names {
		value := rows.eval(name)
		if value.Items() != 0 {
			value = keep(value, opVariable)
		}
		renamed.bind(name, value)
	}
	if sc.outer.captures = each(outer.captures, renamed.eval); outer.now != nil {
		sc.outer.now = renamed.eval(outer.now)
	}
	return sc, renamed
}

// enter returns s with hidden columns in place of its captures.
func (sc *scope) enter(s *Select) *Select {
	if sc.rows == nil {
		return s
	}
	entered := *s
	for _, list := range []*[]*plan.Expr{&entered.Where, &entered.Keys, &entered.Having, &entered.Outputs, &entered.Order} {
		*list = each(*list, sc.outer.apply)
	}
	entered.From = sc.enterJoin(s.From)
	return &entered
}

func (sc *scope) enterJoin(j *Join) *Join {
	if j == nil {
		return nil
	}
	return &Join{j.Kind, j.Item, sc.enterJoin(j.Left), sc.enterJoin(j.Right), each(j.On, sc.outer.apply), each(j.Where, sc.outer.apply)}
}

// divides reports whether each row of f is for one outer row.
func (sc *scope) divides(f *flow) bool { return sc.rows != nil && f.has(sc.hidden[0]) }

// divide pairs the rows of f with every outer row, unless they have theirs.
func (sc *scope) divide(f *flow) *flow {
	if sc.rows == nil || sc.divides(f) {
		return f
	}
	return f.join(sc.rows)
}

// askInScope answers any question: it plans the subquery in the scope of f's rows, and groups the outcome by them.
func (p *Planner) askInScope(f *flow, q *question, later []*plan.Expr) *flow {
	uses := plus(q.args, valuesOf(q.measures)...)
	step := func(outer *flow, later []*plan.Expr) *flow {
		keys := plus([]*plan.Expr{p.name(outer, NewPosition(0))}, outer.needs(later)...)
		names := plus(keys, outer.needs(q.args)...)
		sc, renamed := p.newScope(outer, names, q.outer)
		rows := reopen(p.selection(q.rows, sc, nil), plus(sc.hidden, q.columns...))
		for i, value := range each(each(names, renamed.eval), rows.eval) {
			rows.bind(names[i], value)
		}
		return summarize(rows, outer, keys, q.measures)
	}
	if f.driven {
		return p.atInstant(f, uses, later, step)
	}
	return step(f.single(plus(later, q.args...)), later)
}
