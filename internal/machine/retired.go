package machine

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/eddyq/eddyq/internal/engine"
)

// A Headcount tells how a template's instances have retired on one partition, so that a cluster can count each once.
// Its IDs are hashes.
type Headcount struct {
	Fired, Expired, Failed int
	FiredIDs, FailedIDs    []uint64
}

// A HeadcountForm says what a [Headcount] is to have.
type HeadcountForm struct {
	Named   bool     // whether it has IDs
	Without []uint64 // the IDs to leave out, in order
}

// Headcount returns that of a template, unless it is not one that this machine answers.
func (m *Machine) Headcount(template string, form HeadcountForm) (c Headcount, found bool) {
	for from := 0; ; {
		if from, found = m.countRetired(template, from, form, &c); !found || from == 0 {
			return c, found
		}
	}
}

// countRetired counts one stride of instances, and returns the place to go on from, which is 0 at the end.
func (m *Machine) countRetired(template string, at int, form HeadcountForm, c *Headcount) (next int, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.answeredTemplate(template)
	if q == nil {
		return 0, false
	}
	for end := at + instanceStride; at < q.Limit(); at++ {
		if at == end {
			return at, true
		}
		cause, _ := q.Retired(uint32(at))
		if cause == 0 {
			continue
		}
		id := xxhash.Sum64(q.InstanceID(uint32(at)))
		if _, leftOut := slices.BinarySearch(form.Without, id); !leftOut {
			c.add(cause, id, form.Named)
		}
	}
	return 0, true
}

func (c *Headcount) add(cause engine.Cause, id uint64, named bool) {
	switch cause {
	case engine.Expired:
		c.Expired++
	case engine.Fired:
		if c.Fired++; named {
			c.FiredIDs = append(c.FiredIDs, id)
		}
	case engine.Failed:
		if c.Failed++; named {
			c.FailedIDs = append(c.FailedIDs, id)
		}
	}
}

// RetiredAmong returns those of some instances that have retired, if this machine answers their template.
func (m *Machine) RetiredAmong(template string, ids []string) (retired []InstanceState) {
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.answeredTemplate(template)
	if q == nil {
		return nil
	}
	for _, id := range ids {
		if number, found := q.Find(id); found {
			if cause, _ := q.Retired(number); cause != 0 {
				retired = append(retired, describeInstance(q, number))
			}
		}
	}
	return retired
}

// answeredTemplate returns nil for a template that is left to the home partition, as for a name that is no template's.
func (m *Machine) answeredTemplate(name string) *engine.Query {
	t, err := m.template(name)
	if err != nil || t.Home && !m.isHome() {
		return nil
	}
	return m.engineOf(t.Name).Query(t.Name)
}
