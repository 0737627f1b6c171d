package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
)

// ErrNoTemplate is wrapped by the error for asking an ordinary query about its instances.
var ErrNoTemplate = errors.New("is not a template: it has no :parameters")

// A Tally tells what a change did to a template's instances.
type Tally struct {
	Accepted  int // added, replaced or given again unchanged
	Removed   int // less the ids that it did not have
	Instances int // how many it has now, retired ones included
}

func (m *Machine) template(name string) (*catalog.Query, error) {
	q := m.queries[m.catalog.Query(name)]
	switch {
	case q == nil:
		return nil, noQuery(name)
	case !q.IsTemplate():
		return nil, fmt.Errorf("the %s %q %w", q.Kind(), q.Name, ErrNoTemplate)
	}
	return q.Query, nil
}

// openTemplate returns a template whose instances a request may change.
func (m *Machine) openTemplate(name string) (*catalog.Query, error) {
	q, err := m.template(name)
	if err != nil {
		return nil, err
	}
	return q, q.TakesPosts()
}

// PostInstances adds, replaces and removes instances of a template, as [catalog.Query.ReadPosted] reads them from text:
// all of them, or none. Rows flow on while it is read.
func (m *Machine) PostInstances(template string, text []byte) (Tally, error) {
	c, err := m.readInstances(template, text)
	if err != nil {
		return Tally{}, err
	}
	got, err := submit[tallied](m, c)
	return got.Tally, cmp.Or(err, got.err)
}

func (m *Machine) readInstances(template string, text []byte) (postInstances, error) {
	m.mu.Lock()
	q, err := m.openTemplate(template)
	limits := m.catalog.Limits
	m.mu.Unlock()
	if err != nil {
		return postInstances{}, err
	}
	posted, err := q.ReadPosted(text, limits)
	return postInstances{template: template, text: text, readFor: q, limits: limits, read: posted}, err
}

// DeleteInstance removes one instance of a template, as a row with _op "-" does in [Machine.PostInstances].
func (m *Machine) DeleteInstance(template, id string) (Tally, error) {
	got, err := submit[tallied](m, deleteInstance{template, id})
	return got.Tally, cmp.Or(err, got.err)
}

type tallied struct {
	Tally
	err error
}

// postInstances changes a template's instances. Its name and its text are the whole command:
// the rest only saves reading the text while the machine is locked.
type postInstances struct {
	template string
	text     []byte

	readFor *catalog.Query
	limits  catalog.Limits
	read    catalog.Posted
}

func (*postInstances) kind() kind { return kindPostInstances }

func (c *postInstances) transfer(s *snap.Coder) {
	s.String(&c.template)
	snap.Numbers(s, &c.text)
}

func (c postInstances) apply(m *Machine) tallied {
	q, err := m.openTemplate(c.template)
	if err == nil && (q != c.readFor || m.catalog.Limits != c.limits) {
		c.read, err = q.ReadPosted(c.text, m.catalog.Limits)
	}
	if err != nil {
		return tallied{err: err}
	}
	return m.changeInstances(q, c.read)
}

// deleteInstance removes one instance.
type deleteInstance struct{ template, id string }

func (*deleteInstance) kind() kind { return kindDeleteInstance }

func (c *deleteInstance) transfer(s *snap.Coder) {
	s.String(&c.template)
	s.String(&c.id)
}

func (c deleteInstance) apply(m *Machine) tallied {
	q, err := m.openTemplate(c.template)
	if err != nil {
		return tallied{err: err}
	}
	return m.changeInstances(q, catalog.Posted{Remove: []string{c.id}})
}

func (m *Machine) changeInstances(q *catalog.Query, posted catalog.Posted) (got tallied) {
	if len(posted.Remove) > 0 {
		m.enginesOf(q.Name)[0].RetractInstances(q.Name, posted.Remove...)
		got.Removed = m.dropInstances(q.Name, posted.Remove)
	}
	got.err = addInstances{q, posted.Add}.apply(m)
	for _, group := range posted.Add {
		got.Accepted += group.IDs.Len()
	}
	got.Instances = m.engineOf(q.Name).Query(q.Name).Instances()
	return got
}

// An InstanceState is a copy of one instance of a template. One that has retired keeps only its id and its fate.
type InstanceState struct {
	Instance
	Params  []Param
	Retired engine.Cause // 0 while it runs
	Reason  string       // for a failure
}

// A Param is the value of a parameter, or an instance's expiry.
type Param struct {
	Name  string
	Value column.Value
}

func describeInstance(q *engine.Query, number uint32) InstanceState {
	state := InstanceState{Instance: nameInstance(q, number)}
	state.Retired, state.Reason = q.Retired(number)
	for name, value := range q.Params(number) {
		state.Params = append(state.Params, Param{name, value})
	}
	return state
}

// Instance returns the instance of a template with an id, if it has one.
func (m *Machine) Instance(template, id string) (state InstanceState, found bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, err := m.template(template)
	if err != nil {
		return state, false, err
	}
	q := m.engineOf(t.Name).Query(t.Name)
	number, found := q.Find(id)
	if found {
		state = describeInstance(q, number)
	}
	return state, found, nil
}

// Templates returns the names of the templates, in order.
func (m *Machine) Templates() []string {
	m.defining.Lock() // rows flow on, however many queries there are
	defer m.defining.Unlock()
	return m.catalog.Templates()
}

// instanceStride is how many instances are looked at with no pause for rows.
const instanceStride = 16_384

// Instances returns up to size of the instances of a template that are picked, from a place in their order, and the place
// to go on from, which is 0 at the end. An instance keeps its place until it is removed. Once ctx ends it looks no further.
func (m *Machine) Instances(ctx context.Context, template string, from, size int, pick Pick) (page []InstanceState, next int, err error) {
	k := pick.picker()
	if len(pick.IDs) > 0 {
		return m.findInstances(template, pick.IDs, from, size, k)
	}
	for {
		page, from, err = m.scanInstances(template, from, from+instanceStride, page, size, k)
		if err != nil || from == 0 || len(page) == size || ctx.Err() != nil {
			return page, from, err
		}
	}
}

// findInstances looks ids up, so that asking after one instance among a million does not go through them all.
func (m *Machine) findInstances(template string, ids []string, from, size int, k *picker) (page []InstanceState, next int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, err := m.template(template)
	if err != nil {
		return nil, 0, err
	}
	q := m.engineOf(t.Name).Query(t.Name)
	var numbers []uint32
	for _, id := range ids {
		if number, found := q.Find(id); found && int(number) >= from && k.takes(q, number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		if len(page) == size {
			return page, int(number), nil
		}
		page = append(page, describeInstance(q, number))
	}
	return page, 0, nil
}

func (m *Machine) scanInstances(template string, at, end int, page []InstanceState, size int, k *picker) ([]InstanceState, int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, err := m.template(template)
	if err != nil {
		return nil, 0, err
	}
	q := m.engineOf(t.Name).Query(t.Name)
	for ; at < q.Limit(); at++ {
		if at == end || len(page) == size {
			return page, at, nil
		}
		if q.Has(uint32(at)) && k.takes(q, uint32(at)) {
			page = append(page, describeInstance(q, uint32(at)))
		}
	}
	return page, 0, nil
}
