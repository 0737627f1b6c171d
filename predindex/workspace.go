package predindex

import (
	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/crew"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/internal/multi"
	"github.com/eddyq/eddyq/lineage"
)

// A Workspace is the memory that modules use during a visit, and so can share. The zero value is ready to use.
type Workspace struct {
	worker           // the caller's
	helpers []worker // the rest of the crew's
	crew    crew.Crew
	round   round

	matches []Match
	key     []byte
}

// A worker is one goroutine's part of a workspace. All else that a visit touches, it only reads.
type worker struct {
	number  int
	scratch expr.Scratch
	sieve   multi.Scratch
	input   expr.Input
	subset  eddy.Tuples
	piece   eddy.Tuples // see round
	tuples  []int32
	ids     []int32
	numbers []int32 // an attribute's own, as an anchor loads one while ids holds its buckets
	columns []column.Vector
	finder  keys.Finder
	search  search
	pairs   pairs
	listed  []int32
	fetched uint64 // what was read only to bring it into the cache
}

// Employ lets a crew share the routing. It must come before the workspace is used.
func (s *Workspace) Employ(c crew.Crew) {
	s.crew, s.helpers = c, make([]worker, c.Size()-1)
	for i := range s.helpers {
		s.helpers[i].number = i + 1
	}
}

func (s *Workspace) workers() int { return 1 + len(s.helpers) }

func (s *Workspace) of(worker int) *worker {
	if worker == 0 {
		return &s.worker
	}
	return &s.helpers[worker-1]
}

// evaluate runs a program over some tuples, in their order. The result lasts until the scratch is released.
func (w *worker) evaluate(p *expr.Program, in *eddy.Tuples, tuples []int32, params column.Selection) *column.Vector {
	if tuples != nil {
		w.subset.Select(in, tuples)
		in = &w.subset
	}
	w.input = expr.Input{Len: in.Len, Items: in.Items, Instants: in.Instants, Params: params}
	return p.Eval(&w.input, &w.scratch)
}

// evaluateLive runs a program over the tuples of live, which it leaves in w.tuples.
func (w *worker) evaluateLive(p *expr.Program, in *eddy.Tuples, live []lineage.Entry) *column.Vector {
	if w.tuples = lineage.Tuples(live, w.tuples); len(w.tuples) == in.Len {
		return w.evaluate(p, in, nil, column.Selection{})
	}
	return w.evaluate(p, in, w.tuples, column.Selection{})
}
