package service

import (
	"errors"
	"fmt"

	"github.com/eddyq/eddyq/internal/catalog"
)

// Reload reads the tokens file and the rule file again, and logs the outcome. Each applies wholly or not at all,
// and apart from the other, so that a mistake in the rules never keeps a revoked token alive.
func (d *door) Reload() (catalog.Summary, error) {
	d.reloading.Lock() // or an older reading of the files could be applied last
	defer d.reloading.Unlock()
	tokensErr := d.ReloadTokens()
	if tokensErr != nil {
		tokensErr = fmt.Errorf("the tokens were not reloaded: %w", tokensErr)
	}
	got, err := d.reloadRules()
	return got, errors.Join(err, tokensErr)
}

func (d *door) reloadRules() (got catalog.Summary, err error) {
	if d.rulesPath == "" {
		return got, nil
	}
	edit, err := catalog.ReadReload(d.rulesPath)
	if err == nil {
		got, err = d.edit(edit)
	}
	if d.rulesStale.Store(err != nil); err != nil {
		d.log.Error("The rules were not reloaded, and the old ones stay in force", "err", err.Error())
		return got, fmt.Errorf("the rules were not reloaded: %w", err)
	}
	d.warn(got.Warnings)
	d.log.Info("Reloaded the rules", got.LogAttrs()...)
	return got, nil
}

// readRules returns the edit that loads a service's rules, which has no verb if there are none.
func (c *Config) readRules() (catalog.Edit, error) {
	switch {
	case c.RulesPath != "":
		return catalog.ReadReload(c.RulesPath)
	case c.Rules != "":
		return catalog.ReloadText("rules.yaml", c.Rules), nil
	}
	return catalog.Edit{}, nil
}

// startRules applies the rules as a reload, so that what was edited while the service was down changes as it would have then.
func (s *Service) startRules(rules catalog.Edit) error {
	restarts := s.machine.HasRuleFile()
	if rules.Verb == 0 {
		if restarts { // to delete them for a slip on the command line would lose their state
			s.log.Warn("No rule file was given, so what the last one defined stays in force, and cannot be reloaded")
		}
		return nil
	}
	if warnings, same := s.machine.HasLoaded(rules); same {
		s.warn(warnings)
		return nil
	}
	got, err := s.machine.Edit(rules)
	if s.warn(got.Warnings); err == nil && restarts {
		s.log.Info("Reloaded the rules, which changed while eddyq was stopped", got.LogAttrs()...)
	}
	return err
}

func (d *door) warn(warnings catalog.Problems) {
	for _, p := range warnings {
		d.log.Warn(p.Message, "at", p.Position().String(), "hint", p.Hint)
	}
}
