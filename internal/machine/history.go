package machine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
)

// A pastInput is a record of rows, or of an advance, that a source took.
type pastInput struct {
	Input           // in the source's present columns, and valid until the next; Rows is nil for an advance
	to       int64  // of an advance
	tick     int64  // give an engine this first, and it stamps the rows as they were stamped when they came
	position uint64 // before the record
}

// historyStart returns the position at which a stream's retained history begins, and whether it has any.
// It depends only on the commands so far. The log has everything from there on until the next checkpoint.
func (m *Machine) historyStart(s *catalog.Source) (position uint64, exists bool) {
	h := &m.ledgers.of(s.Name).history
	if m.trim(h, s); len(h.stretches) == 0 {
		return m.place.next, false
	}
	return h.stretches[0].position, true
}

// readHistory calls visit with the inputs that lie between two positions and that wants accepts, in order.
// It stops early once it has passed most bytes of records, and returns the position to go on from.
// The machine is locked. The records that have been applied end at m.place.next, and the present one begins at m.place.at.
func (m *Machine) readHistory(from, to uint64, most int, wants func(s *catalog.Source, position uint64) bool, visit func(*pastInput)) (next uint64, err error) {
	if from >= to {
		return from, nil
	}
	m.saves.read = min(m.saves.read, from)
	var rows column.Batch
	next = from
	var fault error
	err = m.log.Read(from, func(data []byte, after uint64) bool {
		var in pastInput
		if in, fault = m.decodePast(data, next, &rows, wants); fault != nil {
			fault = fmt.Errorf("the record at position %d of the log: %w", next, fault)
			return false
		}
		if in.Source != nil {
			visit(&in)
		}
		next, most = after, most-len(data)
		return next < to && most > 0
	})
	if errors.Is(err, ErrLogLost) { // the next owner will read on, so no query may be seen to fail
		m.lose(err)
	}
	return next, cmp.Or(err, fault)
}

// decodePast gives no Source for a record of another kind, or one that is not wanted or was refused.
func (m *Machine) decodePast(data []byte, position uint64, rows *column.Batch, wants func(*catalog.Source, uint64) bool) (pastInput, error) {
	k, now, body, err := decode(data)
	if k == kindOrder {
		k = new(obey).transferHead(body)
	}
	if err != nil || k != kindRows && k != kindAdvance {
		return pastInput{}, err
	}
	var named sourceName
	named.transfer(body)
	s := m.catalog.Source(named.name)
	if s == nil || !wants(s, position) {
		return pastInput{}, body.Err()
	}
	then := m.ledgers.of(s.Name).history.eraAt(position)
	if then == nil || then.serial != named.serial {
		return pastInput{}, body.Err()
	}
	in := pastInput{Input: Input{Source: s}, tick: now, position: position}
	if k == kindAdvance {
		if snap.Int(body, &in.to); s.Stream.Time == plan.NoTime {
			in.Source = nil
		}
		return in, body.Err()
	}
	if in.transferRows(body, rows); in.Rows == nil || body.Err() != nil {
		return pastInput{}, body.Err()
	}
	if then.serial != s.Serial {
		in.Rows = convert(in.Rows, then.columns, s.Stream)
	}
	return in, nil
}

// convert puts rows of an earlier declaration into a stream's present columns, by name. A column that is new, or
// whose type has changed other than from int to double, is NULL. A row that is left with no time is dropped.
func convert(rows *column.Batch, names []string, to *plan.Stream) *column.Batch {
	from := make([]*column.Vector, len(to.Columns))
	for i, c := range to.Columns {
		if at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, c.Name) }); at >= 0 {
			if v := &rows.Columns[at]; v.Type == c.Type || v.Type == column.Int && c.Type == column.Double {
				from[i] = v
			}
		}
	}
	converted := column.NewBatch(to.Types()...)
	for row := range rows.Len {
		if to.Time != plan.NoTime && (from[to.Time] == nil || from[to.Time].IsNull(row)) {
			continue
		}
		for i, v := range from {
			switch into := &converted.Columns[i]; {
			case v == nil || v.IsNull(row):
				into.AppendNull()
			case v.Type != into.Type:
				into.AppendWord(math.Float64bits(float64(v.Int(row))))
			default:
				into.AppendRow(v, row)
			}
		}
		converted.Len++
	}
	return converted
}
