package machine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/views"
	"github.com/eddyq/eddyq/queries/plan"
)

// Some refusals of an edit depend on what rows have done to a partition: which instances still run, which views have
// failed, what history is left. So every partition vets an edit before it is ordered, and none looks at those again when
// it obeys. Rows that come in between only retire instances, fail views and age history, and that could as well have
// happened just after the edit. An order that comes in between may make the vetting void, which all partitions see alike.

// ErrRaced is the outcome of an edit that must be vetted again, as what it changes has changed since.
var ErrRaced = errors.New("another change came first")

// Retired holds the ids of instances that have retired, by the name of their template. An instance that has retired on
// any partition has retired in the cluster, so no partition carries it over to its template's successor.
type Retired map[string][]string

// Add adds the ids of another set.
func (r Retired) Add(other Retired) {
	for template, ids := range other {
		all := slices.Concat(r[template], ids)
		slices.Sort(all)
		r[template] = slices.Compact(all)
	}
}

// has needs the ids in order, as Add leaves them.
func (r Retired) has(template string, id []byte) bool {
	ids := r[template]
	if len(ids) == 0 {
		return false
	}
	_, found := slices.BinarySearch(ids, string(id))
	return found
}

// Transfer writes or reads the set.
func (r *Retired) Transfer(c *snap.Coder) {
	snap.Map(c, (*map[string][]string)(r), func(template *string, ids *[]string) {
		c.String(template)
		transferStrings(c, ids)
	})
}

// Vet returns why the machine would refuse an edit, and changes nothing. It is given the instances that are known to have
// retired elsewhere. Even with a refusal, it returns its own retired instances of the templates to be replaced.
func (m *Machine) Vet(e catalog.Edit, elsewhere Retired) (own Retired, err error) {
	m.defining.Lock()
	defer m.defining.Unlock()
	checked, err := m.check(e)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	own = Retired{}
	for _, s := range checked.Successions {
		old := m.engineOf(s.Old.Name).Query(s.Old.Name)
		if s.New == s.Old || old == nil || !old.Template {
			continue
		}
		for instance := range uint32(old.Limit()) {
			if cause, _ := old.Retired(instance); cause != 0 {
				own[s.Old.Name] = append(own[s.Old.Name], string(old.InstanceID(instance)))
			}
		}
	}
	_, err = m.carry(checked.Successions, elsewhere)
	return own, cmp.Or(err, m.checkViews(&e, checked.Change))
}

// editFor is called with defining held.
func (m *Machine) editFor(o *Order) deed {
	checked, err := m.check(o.Edit)
	if err != nil {
		return refused(err)
	} else if m.hasRaced(o, checked.Change) {
		return refused(ErrRaced)
	}
	return &vettedEdit{edit{o.Edit, checked}, o.Retired}
}

// hasRaced is false for an edit that only creates and deletes, which the catalog alone can judge.
func (m *Machine) hasRaced(o *Order, ch *catalog.Change) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.orders.edited > o.After {
		return len(ch.Successions)+len(ch.Alters) > 0 || o.Edit.Verb == catalog.Reload
	}
	return slices.ContainsFunc(ch.Successions, func(s catalog.Succession) bool {
		return s.New != s.Old && m.orders.posted[strings.ToLower(s.Old.Name)] > o.After
	})
}

// A vettedEdit is an edit that no partition may refuse.
type vettedEdit struct {
	edit
	retired Retired
}

func (c *vettedEdit) transfer(s *snap.Coder) {
	c.edit.transfer(s)
	c.retired.Transfer(s)
}

func (c *vettedEdit) perform(m *Machine, o *obeyed) {
	ch := c.checked
	carried := make([][]*plan.Instances, len(ch.Successions))
	for i, s := range ch.Successions {
		// These are some of the instances that were found to fit, so they do too. If not, to lose them is better than to disagree.
		if one, err := m.carry(ch.Successions[i:i+1], c.retired); err == nil {
			carried[i] = one[0]
		} else {
			ch.Warnings = append(ch.Warnings, catalog.Problem{
				File: "the template " + s.Old.Name, Warning: true, Message: "a partition has dropped its instances: post them again", Hint: err.Error(),
			})
		}
	}
	ch.Alters = slices.DeleteFunc(ch.Alters, func(a catalog.Alter) bool {
		v := m.views.named(a.View)
		return v != nil && v.State == views.Completed && a.Action != catalog.Rebuild && !replaces(ch.Change, v)
	})
	o.Err = c.enact(m, carried)
	o.Summary, m.orders.edited, m.orders.posted = ch.Summary, o.Seq, nil
}
