package service

import (
	"context"
	"time"

	"github.com/eddyq/eddyq/internal/machine"
)

// catchUp takes the queries that start in the past through their history, until ctx ends.
func (c *core) catchUp(ctx context.Context) {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		// A step fails only while the log cannot be written, which is reported elsewhere.
		if more, err := c.machine.Step(machine.StepBytes); more && err == nil {
			continue
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
