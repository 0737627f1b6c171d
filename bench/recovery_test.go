//go:build !race

// These tests count the work of one goroutine, in which the race detector has nothing to find.

package bench

import "testing"

func TestAdaptiveRecoversFromEachFlip(t *testing.T) {
	const phaseRows = RecoveryRows + 5*StepRows
	for _, f := range Flips(1000) {
		t.Run(f.Name, func(t *testing.T) {
			r := race(t, f, phaseRows, 1, nil)
			if rows := r.Recovery(r.Adaptive); rows > RecoveryRows {
				t.Errorf("the adaptive policy took %d rows to come within %v times the best route", rows, NearBest)
			}
			if rows := r.Recovery(r.Static); rows < phaseRows {
				t.Errorf("the static policy recovered in %d rows, so this flip shows nothing", rows)
			}
			// Nothing has changed yet in the first phase.
			if adaptive, best := r.Adaptive[:r.PhaseSteps].Sum(), r.Best[:r.PhaseSteps].Sum(); adaptive.WorkPerRow() > 1.05*best.WorkPerRow() {
				t.Errorf("on steady data a row takes %.2f predicates, and %.2f by the best route", adaptive.WorkPerRow(), best.WorkPerRow())
			}
		})
	}
}
