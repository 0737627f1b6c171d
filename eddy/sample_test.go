package eddy

import (
	"testing"

	"github.com/eddyq/eddyq/lineage"
)

// A billed module adds up the cost of all its visits, those of samples too.
type billed struct {
	Module
	total *float64
}

func (b billed) Visit(in *Tuples, live []lineage.Entry, out *Output) Work {
	work := b.Module.Visit(in, live, out)
	*b.total += work.Cost
	return work
}

func TestSamplingStaysWithinItsShareOnSteadyData(t *testing.T) {
	r, total := newRace(Options{Policy: Adaptive}), 0.0
	for i := range r.flow.stations {
		r.flow.stations[i].module = billed{r.flow.stations[i].module, &total}
	}
	r.run(20, 80)
	// By the best route, a tuple pays 1 for the anchor, 10 for a, and 10 for b one time in five.
	if ratio := total / (13 * float64(r.rows)); ratio < 1 || ratio > 1+SampleShare {
		t.Errorf("routing and sampling cost %.3f times the best route", ratio)
	}
}
