package machine

import (
	"crypto/sha256"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/snap"
)

// loadedRules are what is remembered of the last reload.
type loadedRules struct {
	digest   digest
	warnings catalog.Problems
}

// HasLoaded reports whether a reload has the very files that the last one had, so that it would change nothing,
// and returns the warnings that they gave.
func (m *Machine) HasLoaded(reload catalog.Edit) (warnings catalog.Problems, same bool) {
	m.defining.Lock()
	defer m.defining.Unlock()
	if m.rules.digest != digestFiles(reload) {
		return nil, false
	}
	return m.rules.warnings, true
}

// HasRuleFile reports whether a reload has ever been applied.
func (m *Machine) HasRuleFile() bool {
	m.defining.Lock()
	defer m.defining.Unlock()
	return m.rules.digest != digest{}
}

func digestFiles(e catalog.Edit) digest {
	if e.Verb != catalog.Reload {
		return digest{}
	}
	var c snap.Coder
	e.Transfer(&c)
	hash := sha256.New()
	for _, chunk := range c.Chunks() {
		hash.Write(chunk)
	}
	return digest(hash.Sum(nil))
}
