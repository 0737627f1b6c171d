package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/snap"
)

const (
	// RejectedKept is how many bad rows of each source are kept, and also how many late ones.
	RejectedKept = 100
	rowKept      = 4 << 10 // bytes of each
)

// A RejectedRow is a bad or a late row.
type RejectedRow struct {
	At      int64 // when it came
	Late    bool
	Reason  string
	Line    int    // of a bad row, in its input
	Column  string // the one at fault, if any
	Row     string // a bad row as it was written; a late one as a JSON object
	Clipped bool   // whether Row is only its beginning
}

// A ledger is what is kept about a stream or table from its creation to its deletion, whatever replaces it between.
// Bad and late rows are kept apart, so that a flood of one kind does not hide the other.
type ledger struct {
	serial    uint64
	bad, late []RejectedRow
	keys      keyring
	marks     []Mark // by partition
	history   history
}

type ledgers struct {
	byName map[string]*ledger
	opened uint64
}

func (ls *ledgers) of(source string) *ledger {
	source = strings.ToLower(source)
	if ls.byName[source] == nil {
		if ls.opened++; ls.byName == nil {
			ls.byName = map[string]*ledger{}
		}
		ls.byName[source] = &ledger{serial: ls.opened}
	}
	return ls.byName[source]
}

func (ls *ledgers) close(source string) { delete(ls.byName, strings.ToLower(source)) }

// A Target is all that a sender of rows needs to know, as of one moment.
type Target struct {
	Source *catalog.Source // nil if there is none
	Serial uint64          // stays when the source is replaced, but not when it is deleted and created again
	Limits catalog.Limits
}

// Target looks up a stream or table, ignoring case.
func (m *Machine) Target(name string) Target {
	m.mu.Lock()
	defer m.mu.Unlock()
	source := m.catalog.Source(name)
	if source == nil {
		return Target{}
	}
	return Target{source, m.ledgers.of(source.Name).serial, m.catalog.Limits}
}

// Rejected returns the latest bad and late rows that came through [Machine.Offer] for a source, oldest first.
func (m *Machine) Rejected(source string) []RejectedRow {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.ledgers.byName[strings.ToLower(source)]
	if l == nil {
		return nil
	}
	rows := slices.Concat(l.bad, l.late)
	slices.SortStableFunc(rows, func(a, b RejectedRow) int { return cmp.Compare(a.At, b.At) })
	return rows
}

func (l *ledger) keepBad(faults []*codec.Error, now int64) {
	for _, fault := range last(faults) {
		row := RejectedRow{At: now, Reason: fault.Message(), Line: fault.Line, Column: fault.Column}
		row.Row, row.Clipped = clipRow(fault.Record)
		l.bad = append(l.bad, row)
	}
	l.bad = keepLast(l.bad)
}

func (l *ledger) keepLate(in Input, got *engine.Receipt, now int64) {
	if len(got.LateRows) == 0 {
		return
	}
	columns := in.Source.Schema.Columns
	reason := fmt.Sprintf("older than the watermark, so only plain filters saw it: lateness: %s would have admitted the rows that it came with",
		literal.FormatDuration(got.Lateness))
	var text []byte
	for _, at := range last(got.LateRows) {
		text = append(text[:0], '{')
		for i := range columns {
			text = append(literal.AppendQuoted(text, []byte(columns[i].Name)), ':')
			text = append(literal.AppendJSON(text, &in.Rows.Columns[i], int(at)), ',')
		}
		text[len(text)-1] = '}'
		row := RejectedRow{At: now, Late: true, Reason: reason, Column: columns[in.Source.Schema.Time].Name}
		row.Row, row.Clipped = clipRow(string(text))
		l.late = append(l.late, row)
	}
	l.late = keepLast(l.late)
}

func last[T any](all []T) []T { return all[max(len(all)-RejectedKept, 0):] }

func keepLast(rows []RejectedRow) []RejectedRow {
	return slices.Delete(rows, 0, max(len(rows)-RejectedKept, 0))
}

func clipRow(text string) (kept string, clipped bool) {
	if len(text) <= rowKept {
		return text, false
	}
	return strings.Clone(strings.ToValidUTF8(text[:rowKept], "")), true
}

func (m *Machine) transferLedgers(c *snap.Coder) {
	snap.Map(c, &m.rejected, func(source *string, rows *uint64) {
		c.String(source)
		snap.Int(c, rows)
	})
	snap.Int(c, &m.ledgers.opened)
	snap.Map(c, &m.ledgers.byName, func(source *string, kept **ledger) {
		if c.String(source); c.Reading() {
			*kept = new(ledger)
		}
		l := *kept
		snap.Int(c, &l.serial)
		for _, rows := range []*[]RejectedRow{&l.bad, &l.late} {
			snap.List(c, rows, func(r *RejectedRow) { r.transfer(c) })
		}
		l.keys.transfer(c)
		transferMarks(c, &l.marks)
		l.history.transfer(c)
	})
}

func (r *RejectedRow) transfer(c *snap.Coder) {
	snap.Int(c, &r.At)
	snap.Int(c, &r.Line)
	c.Bool(&r.Late)
	c.Bool(&r.Clipped)
	c.String(&r.Reason)
	c.String(&r.Column)
	c.String(&r.Row)
}
