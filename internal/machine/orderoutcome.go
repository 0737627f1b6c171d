package machine

import (
	"errors"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/snap"
)

// An Outcome is what came of an order or a part on one partition, in a form that can be stored and sent.
type Outcome struct {
	Summary  catalog.Summary // of an edit
	Tally    Tally           // of a change to instances
	Memo     Memo            // of rows, or an advance
	Replayed bool            // whether Memo is that of earlier rows with the same key
	Err      error
}

// Transfer writes or reads the outcome.
func (o *Outcome) Transfer(c *snap.Coder) {
	for _, names := range []*[]string{&o.Summary.Created, &o.Summary.Replaced, &o.Summary.Updated, &o.Summary.Deleted} {
		transferStrings(c, names)
	}
	transferProblems(c, &o.Summary.Warnings)
	snap.Ints(c, &o.Tally.Accepted, &o.Tally.Removed, &o.Tally.Instances)
	o.Memo.transfer(c)
	snap.Ints(c, &o.Memo.Accepted, &o.Memo.Late, &o.Memo.Pending, &o.Memo.Rejected)
	snap.Int(c, &o.Memo.Watermark)
	c.Bool(&o.Memo.Started)
	c.Bool(&o.Replayed)
	TransferError(c, &o.Err)
}

func transferProblems(c *snap.Coder, problems *catalog.Problems) {
	snap.List(c, (*[]catalog.Problem)(problems), func(p *catalog.Problem) {
		for _, text := range []*string{&p.File, &p.Message, &p.Hint, &p.Excerpt} {
			c.String(text)
		}
		snap.Ints(c, &p.Line, &p.Column, &p.Caret)
		c.Bool(&p.Warning)
	})
}

// causes are the errors that callers tell apart. Their places are stored, so a new one goes last.
var causes = []error{
	catalog.ErrInUse, catalog.ErrConflict, catalog.ErrUnknown, codec.ErrRowSize, codec.ErrInputSize, codec.ErrUnsupported, codec.ErrFuture,
	ErrNoQuery, ErrNoTemplate, ErrNoEventTime, ErrStale, ErrNotLogged, ErrSinkFull, ErrKeyReused, ErrRaced,
}

// A copiedError has the message of an error, and all in it that callers look for.
type copiedError struct {
	message string
	wrapped []error
}

func (e *copiedError) Error() string   { return e.message }
func (e *copiedError) Unwrap() []error { return e.wrapped }

// TransferError writes one of a machine's errors, or nil. What it reads has the same message, causes and place.
func TransferError(c *snap.Coder, err *error) {
	exists := *err != nil
	if c.Bool(&exists); !exists {
		return
	}
	var copied copiedError
	if !c.Reading() {
		copied.message = (*err).Error()
	}
	c.String(&copied.message)
	carries := func(has bool) bool {
		c.Bool(&has)
		return has
	}
	if problems, ok := errors.AsType[catalog.Problems](*err); carries(ok) {
		transferProblems(c, &problems)
		copied.wrapped = append(copied.wrapped, problems)
	}
	if refusal, ok := errors.AsType[*catalog.Refusal](*err); carries(ok) {
		if !ok {
			refusal = new(catalog.Refusal)
		}
		c.String(&refusal.Message)
		c.String(&refusal.At.File)
		snap.Ints(c, &refusal.At.Line, &refusal.At.Column)
		copied.wrapped = append(copied.wrapped, refusal)
	}
	if fault, ok := errors.AsType[*codec.Error](*err); carries(ok) {
		transferFault(c, &fault)
		copied.wrapped = append(copied.wrapped, fault)
	}
	var bits uint64
	for i, cause := range causes {
		if errors.Is(*err, cause) {
			bits |= 1 << i
		}
	}
	snap.Int(c, &bits)
	for i, cause := range causes {
		if bits&(1<<i) != 0 {
			copied.wrapped = append(copied.wrapped, cause)
		}
	}
	if c.Reading() {
		*err = &copied
	}
}
