package machine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
)

// An Order is a command that every partition of a cluster applies, in the sequence that the control stream gives.
// Whether it is refused depends only on the orders before it, so all partitions accept it or none does.
type Order struct {
	Verb OrderVerb
	// After is the position at which its sender looked: where it vetted an edit, or found a key of rows to be new.
	After uint64

	Edit    catalog.Edit // for OrderEdit
	Retired Retired      // likewise

	Template string // for OrderPost and OrderRemove
	Text     []byte // the instances to post, or the id of the one to remove

	Part Part  // for OrderRows; for OrderAdvance, only its layout
	To   int64 // for OrderAdvance
}

// An OrderVerb tells what an order asks for. The numbers are stored.
type OrderVerb uint8

// The verbs. An order with none only takes up its place in the sequence.
const (
	OrderEdit OrderVerb = iota + 1
	OrderPost
	OrderRemove
	OrderRows
	OrderAdvance
)

// Transfer writes or reads the order.
func (o *Order) Transfer(c *snap.Coder) {
	snap.Int(c, &o.Verb)
	snap.Int(c, &o.After)
	switch o.Verb {
	case OrderEdit:
		o.Edit.Transfer(c)
		o.Retired.Transfer(c)
	case OrderPost, OrderRemove:
		c.String(&o.Template)
		snap.Numbers(c, &o.Text)
	case OrderRows, OrderAdvance:
		o.Part.Transfer(c)
		snap.Int(c, &o.To)
	}
}

// A Slot is an order's place in the control stream.
type Slot struct {
	Seq uint64
	ID  string // its sender's name for it. If it is in the stream twice, the second is passed over.
	At  int64  // when the stream took it
}

func (s *Slot) transfer(c *snap.Coder) {
	snap.Int(c, &s.Seq)
	c.String(&s.ID)
	snap.Int(c, &s.At)
}

// The outcomes of orders are kept for their senders, who may ask a partition's next owner. They are forgotten by the
// time of the stream, so every partition has the same ones when it meets an order.
const (
	outcomeAge   = int64(5 * time.Minute)
	outcomesKept = 1 << 16
)

// orders is what a partition knows of the control stream. It is guarded by the machine's mu.
type orders struct {
	position atomic.Uint64     // the seq of the last one applied
	edited   uint64            // that of the last edit that was accepted
	posted   map[string]uint64 // and of the last change since then to each template's instances, by folded name
	recent   []*obeyed         // oldest first
	byID     map[string]*obeyed
	brief    keyring // see BriefKey
}

type obeyed struct {
	Slot
	Outcome
	source string // of the rows, if it brought some
}

// Position returns the seq of the last order that the machine has logged and applied.
func (m *Machine) Position() uint64 { return m.orders.position.Load() }

// OutcomeOf returns what came of a recent order, or nil. It never changes.
func (m *Machine) OutcomeOf(id string) *Outcome {
	m.mu.Lock()
	defer m.mu.Unlock()
	if o := m.orders.byID[id]; o != nil {
		return &o.Outcome
	}
	return nil
}

// Obey logs an order with its slot, and applies it. One goroutine gives a machine its orders, each after the one before.
// A refusal is an outcome like any other: the error only says that the log cannot be written. A full sink is no obstacle.
func (m *Machine) Obey(slot Slot, o *Order) error {
	if o.Verb == OrderEdit {
		m.defining.Lock()
		defer m.defining.Unlock()
	}
	_, err := submit[done](m, obey{slot, m.deedFor(slot, o)})
	return err
}

// deedFor works out what an order comes to, while rows flow on.
func (m *Machine) deedFor(slot Slot, o *Order) deed {
	if m.OutcomeOf(slot.ID) != nil {
		return &void{}
	}
	switch o.Verb {
	case OrderEdit:
		return m.editFor(o)
	case OrderPost:
		c, err := m.readInstances(o.Template, o.Text)
		if err != nil {
			return refused(err)
		}
		return &c
	case OrderRemove:
		return &deleteInstance{o.Template, string(o.Text)}
	case OrderRows:
		return m.rowsFor(o)
	case OrderAdvance:
		s := m.laidOut(o.Part.Layout)
		if s == nil {
			return refused(ErrStale)
		} else if s.Stream == nil || s.Stream.Time == plan.NoTime {
			return refused(ErrNoEventTime)
		}
		return &advance{source: s, to: o.To}
	}
	return &void{}
}

// ErrKeyReused is the error for rows whose key has come before with another body.
var ErrKeyReused = errors.New("this Idempotency-Key came before with another body, so nothing was applied: give each batch of rows a key of its own")

// rowsFor looks for the key only among the orders that its sender could not know of. The keys of a ledger expire by each
// partition's own clock, so they could disagree on an old one.
func (m *Machine) rowsFor(o *Order) deed {
	switch first := m.keyedSince(o.After, &o.Part); {
	case first == nil:
	case first.Body != o.Part.Key.Body:
		return refused(ErrKeyReused)
	default:
		return &void{Outcome{Memo: *first, Replayed: true}}
	}
	s := m.laidOut(o.Part.Layout)
	if s == nil {
		return refused(ErrStale)
	}
	c := o.Part.offerTo(s)
	if m.options.Share.Index != partition.Home {
		c.bad = BadRows{}
	}
	return &c
}

func (m *Machine) keyedSince(position uint64, p *Part) *Memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, o := range slices.Backward(m.orders.recent) {
		if o.Seq <= position || p.Key.Name == "" {
			break
		} else if o.Memo.Name == p.Key.Name && strings.EqualFold(o.source, p.Layout.Name) {
			return &o.Memo
		}
	}
	return nil
}

// A deed is a command that an order can come to.
type deed interface {
	record
	perform(m *Machine, o *obeyed)
}

func newDeed(k kind) deed {
	switch k {
	case kindVoid:
		return new(void)
	case kindEdit:
		return new(vettedEdit)
	case kindPostInstances:
		return new(postInstances)
	case kindDeleteInstance:
		return new(deleteInstance)
	case kindRows:
		return new(offer)
	case kindAdvance:
		return new(advance)
	}
	return nil
}

// obey is a deed with its slot, in one record. So after a crash an order has been applied and passed, or neither.
type obey struct {
	slot Slot
	deed deed
}

func (*obey) kind() kind { return kindOrder }

func (c *obey) transfer(s *snap.Coder) {
	if k := c.transferHead(s); s.Reading() {
		if c.deed = newDeed(k); c.deed == nil {
			s.Fail(fmt.Errorf("%w: an order of the kind %d", snap.ErrMalformed, k))
			return
		}
	}
	c.deed.transfer(s)
}

// transferHead codes all that comes before the deed, and returns the kind of that.
func (c *obey) transferHead(s *snap.Coder) (k kind) {
	if c.slot.transfer(s); !s.Reading() {
		k = c.deed.kind()
	}
	snap.Int(s, &k)
	return k
}

func (c *obey) resolve(m *Machine) error {
	if r, ok := c.deed.(resolver); ok {
		return r.resolve(m)
	}
	return nil
}

func (c *obey) stamps() int64 {
	if rows, ok := c.deed.(*offer); ok {
		return rows.stamps()
	}
	return 0
}

func (c obey) apply(m *Machine) done {
	o := &obeyed{Slot: c.slot}
	c.deed.perform(m, o)
	if m.orders.byID[o.ID] == nil {
		m.orders.keep(o)
	}
	m.orders.position.Store(o.Seq)
	return done{}
}

func (os *orders) keep(o *obeyed) {
	for len(os.recent) >= outcomesKept || len(os.recent) > 0 && o.At-os.recent[0].At > outcomeAge {
		delete(os.byID, os.recent[0].ID)
		os.recent[0], os.recent = nil, os.recent[1:]
	}
	if os.byID == nil {
		os.byID = map[string]*obeyed{}
	}
	os.recent, os.byID[o.ID] = append(os.recent, o), o
}

func (m *Machine) transferOrders(c *snap.Coder) {
	os, position := &m.orders, m.Position()
	snap.Ints(c, &position, &os.edited)
	os.position.Store(position)
	snap.Map(c, &os.posted, func(template *string, seq *uint64) {
		c.String(template)
		snap.Int(c, seq)
	})
	for i := range c.Len(len(os.recent)) {
		o := new(obeyed)
		if !c.Reading() {
			o = os.recent[i]
		}
		o.transfer(c)
		o.Transfer(c)
		if c.String(&o.source); c.Reading() {
			os.keep(o)
		}
	}
	m.forgetKeys(&os.brief)
	os.brief.transfer(c)
}

// void is the deed of an order that changes nothing.
type void struct{ Outcome }

func refused(err error) deed { return &void{Outcome{Err: err}} }

func (*void) kind() kind                      { return kindVoid }
func (c *void) transfer(s *snap.Coder)        { c.Transfer(s) }
func (c *void) perform(_ *Machine, o *obeyed) { o.Outcome = c.Outcome }

func (c *postInstances) perform(m *Machine, o *obeyed)  { m.notePost(c.template, c.apply(m), o) }
func (c *deleteInstance) perform(m *Machine, o *obeyed) { m.notePost(c.template, c.apply(m), o) }

func (m *Machine) notePost(template string, got tallied, o *obeyed) {
	if o.Tally, o.Err = got.Tally, got.err; got.err != nil {
		return
	}
	if m.orders.posted == nil {
		m.orders.posted = map[string]uint64{}
	}
	m.orders.posted[strings.ToLower(template)] = o.Seq
}

func (c *offer) perform(m *Machine, o *obeyed) {
	got := c.apply(m)
	if o.Err = got.err; got.err == nil {
		o.Memo, o.source = got.memo(c.Key, c.bad.Count), c.Source.Name
	}
}

func (c *advance) perform(m *Machine, o *obeyed) {
	got := c.apply(m)
	o.Memo, o.Err = got.memo(Key{}, 0), got.err
}
