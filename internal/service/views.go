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
func (s *Service) tendViews(ctx context.Context) {
	restart, sweep := time.NewTicker(restartViewsEvery), time.NewTicker(sweepViewsEvery)
	defer restart.Stop()
	defer sweep.Stop()
	for {
		select {
		case <-restart.C:
			s.restartViews()
		case <-sweep.C:
			if err := s.machine.SweepViews(); err != nil {
				s.log.Error("Cannot free the views' old results", "err", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) restartViews() {
	switch names, err := s.machine.RestartViews(); {
	case errors.Is(err, machine.ErrNotLogged): // the full disk is reported already, and they are tried again
	case err != nil:
		s.log.Error("Cannot restart views", "views", len(names), "err", err)
	case len(names) > 0:
		s.log.Info("Restarted views, by auto_restart", "views", len(names), "first", strings.Join(names[:min(len(names), 10)], ","))
	}
}
