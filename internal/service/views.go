package service

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/machine"
)

const (
	restartViewsEvery = 250 * time.Millisecond
	sweepViewsEvery   = time.Minute
)

// tendViews does for all views what no row or request prompts, until ctx ends.
func (c *core) tendViews(ctx context.Context) {
	restart, sweep := time.NewTicker(restartViewsEvery), time.NewTicker(sweepViewsEvery)
	defer restart.Stop()
	defer sweep.Stop()
	for {
		select {
		case <-restart.C:
			c.restartViews()
		case <-sweep.C:
			if err := c.machine.SweepViews(); err != nil {
				c.log.Error("Cannot free the views' old results", "err", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (c *core) restartViews() {
	switch names, err := c.machine.RestartViews(); {
	case errors.Is(err, machine.ErrNotLogged): // the full disk is reported already, and they are tried again
	case err != nil:
		c.log.Error("Cannot restart views", "views", len(names), "err", err)
	case len(names) > 0:
		c.log.Info("Restarted views, by auto_restart", "views", len(names), "first", strings.Join(names[:min(len(names), 10)], ","))
	}
}
