package machine

import (
	"cmp"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
)

// The defaults of [Options.Keys] and [Options.KeyAge].
const (
	defaultKeys   = 100_000
	defaultKeyAge = 24 * time.Hour
)

// A Key lets a sender find out that its rows have been applied already. It is logged in the same record as they are.
type Key struct {
	Name string // empty for no key
	Body [sha256.Size]byte
	Note []byte // whatever else the sender's answer needs
}

// A Memo is what is remembered of the rows that came with a key. It never changes.
type Memo struct {
	Key
	Accepted, Late, Pending, Rejected int
	Started                           bool // whether the stream had a watermark
	Watermark                         int64

	at int64
}

// A keyring holds the memos of one source.
type keyring struct {
	byName map[string]*Memo
	order  []*Memo // oldest first
}

// Recall returns the memo of a key that came with rows for a source, or nil. It is for the caller to see
// that no two offers have the same key.
func (m *Machine) Recall(source, key string) *Memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	memo := m.orders.brief.byName[key]
	if l := m.ledgers.byName[strings.ToLower(source)]; l != nil && memo == nil {
		memo = l.keys.byName[key]
	}
	if memo != nil && !m.hasExpired(memo, int64(m.tickNow())) {
		return memo
	}
	return nil
}

func (m *Machine) hasExpired(memo *Memo, now int64) bool {
	if isBrief(memo.Name) {
		return now-memo.at >= int64(BriefKeyAge)
	}
	return now-memo.at >= int64(cmp.Or(m.options.KeyAge, defaultKeyAge))
}

func (m *Machine) remember(source string, key Key, got *engine.Receipt, rejected int) {
	k := &m.orders.brief
	if !isBrief(key.Name) {
		k = &m.ledgers.of(source).keys
	}
	k.add(&Memo{key, got.Accepted, got.Late, got.Pending, rejected, got.Started, got.Watermark, m.now})
	m.forgetKeys(k)
}

func (k *keyring) add(memo *Memo) {
	if k.byName == nil {
		k.byName = map[string]*Memo{}
	}
	k.byName[memo.Name], k.order = memo, append(k.order, memo)
}

// forgetKeys drops the memos that are too many or too old.
func (m *Machine) forgetKeys(k *keyring) {
	most := cmp.Or(m.options.Keys, defaultKeys)
	if k == &m.orders.brief { // to forget one early could apply its rows twice
		most = len(k.order)
	}
	for len(k.order) > most || len(k.order) > 0 && m.hasExpired(k.order[0], m.now) {
		if oldest := k.order[0]; k.byName[oldest.Name] == oldest {
			delete(k.byName, oldest.Name)
		}
		k.order[0] = nil
		k.order = k.order[1:]
	}
	if len(k.order) == 0 {
		*k = keyring{} // a map never shrinks
	}
}

func (k *Key) transfer(c *snap.Coder) {
	if c.String(&k.Name); k.Name == "" {
		return
	}
	c.Array(k.Body[:])
	snap.Numbers(c, &k.Note)
}

func (k *keyring) transfer(c *snap.Coder) {
	for i := range c.Len(len(k.order)) {
		var memo *Memo
		if c.Reading() {
			memo = new(Memo)
		} else {
			memo = k.order[i]
		}
		memo.transfer(c)
		snap.Ints(c, &memo.Accepted, &memo.Late, &memo.Pending, &memo.Rejected)
		snap.Ints(c, &memo.Watermark, &memo.at)
		if c.Bool(&memo.Started); c.Reading() {
			k.add(memo)
		}
	}
}
