package service

import (
	"errors"
	"fmt"

	"github.com/eddyq/eddyq/internal/catalog"
)

// Reload reads the tokens file and the rule file again, and logs the outcome. Each applies wholly or not at all,
// and apart from the other, so that a mistake in the rules never keeps a revoked token alive.
func (s *Service) Reload() (catalog.Summary, error) {
	s.reloading.Lock() // or an older reading of the files could be applied last
	defer s.reloading.Unlock()
	tokensErr := s.ReloadTokens()
	if tokensErr != nil {
		tokensErr = fmt.Errorf("the tokens were not reloaded: %w", tokensErr)
	}
	got, err := s.reloadRules()
	return got, errors.Join(err, tokensErr)
}

func (s *Service) reloadRules() (got catalog.Summary, err error) {
	if s.rulesPath == "" {
		return got, nil
	}
	edit, err := catalog.ReadReload(s.rulesPath)
	if err == nil {
		got, err = s.machine.Edit(edit)
	}
	if s.rulesStale.Store(err != nil); err != nil {
		s.log.Error("The rules were not reloaded, and the old ones stay in force", "err", err.Error())
		return got, fmt.Errorf("the rules were not reloaded: %w", err)
	}
	for _, p := range got.Warnings {
		s.log.Warn(p.Message, "at", p.Position().String(), "hint", p.Hint)
	}
	s.log.Info("Reloaded the rules", got.LogAttrs()...)
	return got, nil
}
