package machine

import (
	"errors"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
)

// A sourceName stands for one declaration of a stream or table in the log. Records of rows and advances begin with one.
type sourceName struct {
	name   string
	serial uint64
}

func (n *sourceName) transfer(c *snap.Coder) {
	c.String(&n.name)
	snap.Int(c, &n.serial)
}

// transferFor writes the name of s, or reads one.
func (n *sourceName) transferFor(c *snap.Coder, s *catalog.Source) {
	if !c.Reading() {
		*n = sourceName{s.Name, s.Serial}
	}
	n.transfer(c)
}

// find returns nil if the declaration is not in force.
func (n *sourceName) find(m *Machine) *catalog.Source {
	if s := m.catalog.Source(n.name); s != nil && s.Serial == n.serial {
		return s
	}
	return nil
}

func (*offer) kind() kind { return kindRows }

func (c *offer) transfer(s *snap.Coder) {
	c.named.transferFor(s, c.Source)
	c.transferRows(s, nil)
	c.Key.transfer(s)
	s.Bool(&c.keep)
	snap.Int(s, &c.bad.Count)
	snap.List(s, &c.bad.Last, func(fault **codec.Error) { transferFault(s, fault) })
	transferMarks(s, &c.Marks)
}

func (c *offer) resolve(m *Machine) error {
	c.Source = c.named.find(m)
	return nil
}

// stamps returns the nanoseconds of arrival time that the rows use up.
func (c *offer) stamps() int64 {
	if s := c.Source.Stream; s == nil || s.Time != plan.NoTime || c.Rows == nil {
		return 0
	}
	return int64(c.Rows.Len) * engine.StampGap
}

// transferRows writes the rows, or reads them into a batch, which is a new one if it is nil.
func (in *Input) transferRows(c *snap.Coder, into *column.Batch) {
	has := in.Rows != nil
	if c.Bool(&has); !has {
		return
	}
	if c.Reading() {
		if in.Rows = into; into == nil {
			in.Rows = new(column.Batch)
		}
	}
	in.Rows.Transfer(c)
	snap.Numbers(c, &in.Deletes)
}

// transferFault codes as much of a bad row as a ledger keeps.
func transferFault(c *snap.Coder, fault **codec.Error) {
	var kept codec.Error
	var reason string
	if !c.Reading() {
		kept, reason = **fault, (*fault).Reason.Error()
		kept.Record = kept.Record[:min(len(kept.Record), rowKept+1)]
	}
	snap.Int(c, &kept.Line)
	for _, text := range []*string{&reason, &kept.Column, &kept.Value, &kept.Record} {
		c.String(text)
	}
	if c.Reading() {
		kept.Reason, *fault = errors.New(reason), &kept
	}
}
