// Package demo is a made-up stock market that drifts, with a few thousand queries over it.
//
// Most of the queries are screens, which want three signals to be high at once. At any time the market keeps one
// signal low, so that one alone decides nearly every screen, and the best route begins with it. Then the market drifts
// to another. Unless it is steered, the market depends only on how many steps it has taken, so every run is the same.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
)

// Rules is the demo's rule file.
//
//go:embed rules.yaml
var Rules string

const (
	// StepEvery is the time between two steps of a running market.
	StepEvery = 50 * time.Millisecond
	// DriftEvery is how long one signal stays the selective one.
	DriftEvery = 12 * time.Second

	stepsPerRegime = int(DriftEvery / StepEvery)
	tradesPerStep  = 200
	quotesPerStep  = 50
)

// A Market makes up rows for a machine. One goroutine takes its steps, and any may steer it.
type Market struct {
	machine        *machine.Machine
	random         *rand.Rand
	stocks         []stock
	trades, quotes machine.Input
	wire           wire
	steps          int
	drift          drift
	regime         regime // of the latest step
}

// Open gives a machine the demo's rules, listings and instances, and returns the market that feeds it.
func Open(m *machine.Machine) (*Market, error) {
	if _, err := m.Edit(catalog.ReloadText("demo.yaml", Rules)); err != nil {
		return nil, err
	}
	k := &Market{machine: m, random: rand.New(rand.NewPCG(1, 2))}
	k.trades, k.quotes = k.input("trades"), k.input("quotes")
	k.list()
	return k, errors.Join(k.openWire(), k.subscribe())
}

// Run takes a step every [StepEvery] until ctx ends, and logs each drift.
func (k *Market) Run(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(StepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		before := k.regime
		if k.Step(); k.regime != before {
			log.Info("The market is "+k.regime.mood, "selective", "trades."+k.regime.scarce)
		}
	}
}

// Selective returns the column that decides the screens in the next step.
func (k *Market) Selective() string { return "trades." + k.State().Signal }
