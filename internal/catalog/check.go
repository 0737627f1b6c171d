package catalog

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// check checks every query of the draft.
//
// Most queries read no other, and finding out which do would mean parsing them all twice. So it tries them all,
// and sets aside those that turn out to name a query. These then go in waves, each after those that it reads.
func (d *draft) check() Problems {
	waits := make([]bool, len(d.rules.Queries))
	problems := d.inParallel(len(waits), func(s *scope, i int) Problems {
		found := s.checkQuery(d.rules.Queries[i], d.added.Queries[i], true)
		waits[i] = s.waits
		return found
	})
	waves, circles := d.order(waits)
	problems = append(problems, circles...)
	for _, wave := range waves {
		problems = append(problems, d.inParallel(len(wave), func(s *scope, i int) Problems {
			return s.checkQuery(wave[i].def, wave[i].Query, false)
		})...)
	}
	return problems
}

// inParallel shares independent checks among all the processors.
func (d *draft) inParallel(count int, check func(s *scope, i int) Problems) Problems {
	found := make([]Problems, min(runtime.GOMAXPROCS(0), count))
	var next atomic.Int64
	var workers sync.WaitGroup
	for w := range found {
		workers.Go(func() {
			s := &scope{draft: d}
			for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
				found[w] = append(found[w], check(s, int(i))...)
			}
		})
	}
	workers.Wait()
	return slices.Concat(found...)
}

// checkQuery gives q its plan and its instances. If it may wait, and has to, nothing comes of it.
func (s *scope) checkQuery(def *rulefile.Query, q *Query, mayWait bool) Problems {
	prepared, found := s.prepare(q, s.limits())
	if s.waits && mayWait {
		return nil
	}
	var problems Problems
	// What only follows from an error in another definition is left out.
	for _, p := range found {
		if s.worst == sound || s.worst == flawed && !p.Warning {
			problems = append(problems, place(def, p))
		}
	}
	if prepared != nil {
		s.adopt(def, q, prepared)
		problems = append(problems, s.checkOutput(def, q)...)
		problems = append(problems, checkEnded(def, q)...)
		if q.View != nil && q.template != nil {
			first := prepared.Params[0]
			problems = append(problems, def.SQL.At(first.Offset).Problem("a view cannot have the parameter :"+first.Name,
				"write the value in its place, or make this a query, which may be a template"))
			q.prepared = nil
		}
	}
	if problems = append(problems, s.checkDelivery(def, q)...); prepared != nil {
		problems = append(problems, s.checkSpread(def, q)...)
	}
	if def.Params == nil {
		return problems
	}
	if prepared != nil && q.template == nil && !def.Flawed {
		return append(problems, def.Params.Place.Problem(`"params" is given, but the SQL has no parameter`,
			"write :name in the SQL where a value from the rows should stand"))
	}
	// Even with no template to bind them to, the rows' own mistakes can be told.
	rows, unreadable := readParams(def.Params, s.rules)
	problems = append(problems, unreadable...)
	if rows != nil {
		var unfit Problems
		q.instances, unfit = bind(q.template, rows)
		q.Instances, problems = rows.cells.Len, append(problems, unfit...)
	}
	return problems
}

// prepare checks a query's SQL, unless an error has hidden some of it.
func (s *scope) prepare(q *Query, limits queries.Limits) (*queries.Prepared, []queries.Problem) {
	*s = scope{draft: s.draft, reader: q}
	sqls := append([]string{q.SQL}, q.More...)
	if slices.Contains(sqls, "") {
		return nil, nil
	}
	return queries.PrepareWith(q.Name, sqls, q.Options, s, limits)
}

// adopt fills q in from its checked SQL, and from the windows and queries that it reads.
func (s *scope) adopt(def *rulefile.Query, q *Query, prepared *queries.Prepared) {
	q.IsStream, q.Sources, q.Windows = prepared.IsStream, prepared.Sources, s.windows
	if q.prepared, q.plan = prepared, prepared.Plan(nil); len(prepared.Params) > 0 {
		q.template = prepared
	}
	q.Plain, q.inputs = q.plan.Plain, s.named
	for _, w := range prepared.ArrivalWindows {
		q.ArrivalWindows = append(q.ArrivalWindows, newArrivalWindow(w.Stream, def.Texts()[w.Text].At(w.Offset)))
	}
	for _, w := range s.windows {
		q.ArrivalWindows = union(q.ArrivalWindows, w.arrivalWindows...)
	}
	for _, input := range q.Reads {
		if input.Outcome == nil {
			q.Windows, q.ArrivalWindows = union(q.Windows, input.Windows...), union(q.ArrivalWindows, input.ArrivalWindows...)
		}
	}
	q.Outcome = s.base.newOutcome(q)
}
