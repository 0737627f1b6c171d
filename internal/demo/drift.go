package demo

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A regime is a state of the market, in which one signal is seldom high.
type regime struct{ scarce, mood string }

// regimes has one for each signal, in the order of their columns.
var regimes = [...]regime{
	{"momentum", "busy and choppy, but going nowhere"},
	{"volatility", "trending smoothly in heavy trading"},
	{"activity", "trending wildly in thin trading"},
}

// drift is the part of a market that other goroutines may read and steer.
type drift struct {
	mu     sync.Mutex
	regime int
	age    int  // steps that count toward the next drift
	held   bool // whether it drifts only when told to
}

// A State is the market's regime, as GET /v1/demo gives it.
type State struct {
	Signal  string   `json:"signal"` // the one that is scarce
	Mood    string   `json:"mood"`
	Signals []string `json:"signals"`
	Auto    bool     `json:"auto"`
	// NextDrift is the seconds until it drifts by itself, if it does.
	NextDrift *float64 `json:"next_drift_seconds,omitempty"`
}

// An Order steers the market. What it leaves out stays as it is.
type Order struct {
	Drift *string `json:"drift"` // the signal that is to be scarce, or "next"
	Auto  *bool   `json:"auto"`
}

func signals() (names []string) {
	for _, r := range regimes {
		names = append(names, r.scarce)
	}
	return names
}

// State returns the regime of the next step. Any goroutine may call it.
func (k *Market) State() State {
	d := &k.drift
	d.mu.Lock()
	defer d.mu.Unlock()
	s := State{Signal: regimes[d.regime].scarce, Mood: regimes[d.regime].mood, Signals: signals(), Auto: !d.held}
	if s.Auto {
		s.NextDrift = new(float64(int64(stepsPerRegime-d.age)*StepEvery.Milliseconds()) / 1000)
	}
	return s
}

// Steer carries out all of an order, or none. A whole [DriftEvery] then passes before the market drifts by itself.
// Any goroutine may call it.
func (k *Market) Steer(o Order) error {
	d := &k.drift
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case o.Drift == nil:
	case *o.Drift == "next":
		d.regime = (d.regime + 1) % len(regimes)
	case slices.Contains(signals(), *o.Drift):
		d.regime = slices.Index(signals(), *o.Drift)
	default:
		return fmt.Errorf("the market has no signal %q: drift to %s or next", *o.Drift, strings.Join(signals(), ", "))
	}
	if d.age = 0; o.Auto != nil {
		d.held = !*o.Auto
	}
	return nil
}

// step returns the regime of one step, and counts that toward the next drift.
func (d *drift) step() regime {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := regimes[d.regime]
	if !d.held {
		if d.age++; d.age == stepsPerRegime {
			d.regime, d.age = (d.regime+1)%len(regimes), 0
		}
	}
	return now
}
