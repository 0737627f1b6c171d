package catalog

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// check checks every query of the draft. They are independent, so all the processors share them.
func (d *draft) check() Problems {
	count := len(d.rules.Queries)
	found := make([]Problems, min(runtime.GOMAXPROCS(0), count))
	var next atomic.Int64
	var workers sync.WaitGroup
	for w := range found {
		workers.Go(func() {
			s := &scope{draft: d}
			for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
				found[w] = append(found[w], s.checkQuery(d.rules.Queries[i], d.added.Queries[i])...)
			}
		})
	}
	workers.Wait()
	return slices.Concat(found...)
}

// checkQuery gives q its plan and its instances.
func (s *scope) checkQuery(def *rulefile.Query, q *Query) Problems {
	prepared, problems := s.prepare(def)
	if prepared != nil {
		q.IsStream, q.Sources, q.plan = prepared.IsStream, prepared.Sources, prepared.Plan(nil)
		if len(prepared.Params) > 0 {
			q.template = prepared
		}
		for _, w := range prepared.ArrivalWindows {
			q.ArrivalWindows = append(q.ArrivalWindows, ArrivalWindow{w.Stream, def.SQL.At(w.Offset).Warning(
				fmt.Sprintf("this window measures arrival time, and the rows of %s arrive from a file all at once", w.Stream.Name),
				"give the stream its event time, with time: COLUMN")})
		}
	}
	if def.Params == nil {
		return problems
	}
	if prepared != nil && q.template == nil {
		return append(problems, def.Params.Place.Problem(`"params" is given, but the SQL has no parameter`,
			"write :name in the SQL where a value from the rows should stand"))
	}
	// Even with no template to bind them to, the rows' own mistakes can be told.
	rows, unreadable := readParams(def.Params, s.rules.Limits)
	problems = append(problems, unreadable...)
	if rows != nil {
		var unfit Problems
		q.instances, unfit = bind(q.template, rows)
		q.Instances, problems = rows.cells.Len, append(problems, unfit...)
	}
	return problems
}

// prepare checks a query's SQL, and places its problems in the file. It leaves out those that only follow
// from an error in a declaration.
func (s *scope) prepare(def *rulefile.Query) (*queries.Prepared, Problems) {
	sql, limits := def.SQL, &s.rules.Limits
	if sql.Value == "" {
		return nil, nil
	}
	s.worst = sound
	prepared, found := queries.Prepare(def.Name.Value, sql.Value, s,
		queries.Limits{Text: limits.QueryText, Depth: limits.QueryDepth, InList: limits.InList})
	if s.worst == broken {
		return nil, nil
	}
	var problems Problems
	for _, p := range found {
		if p.Warning && s.worst == flawed {
			continue
		}
		if !p.Warning && p.End >= len(sql.Value) && sql.CutByComment() {
			p.Hint = `YAML ends this SQL at " #"; to keep the rest, put it all in "double quotes" or write it after |`
		}
		problem := sql.At(p.Offset).Problem(p.Message, p.Hint)
		problem.Warning = p.Warning
		problems = append(problems, problem)
	}
	return prepared, problems
}
