package control

import (
	"context"
	"errors"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/queries/plan"
)

// A writer implements [server.Writer] for the server of one partition. Of the machine it reads only the position.
type writer struct {
	client  *Client
	machine *machine.Machine
}

// orderWithin bounds the wait for the outcome of an order. Partitions remember that for longer.
const orderWithin = 4 * time.Minute

// detach returns a context that a client's leaving does not end.
func detach(ctx context.Context, within time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), within)
}

func (w writer) Edit(ctx context.Context, e catalog.Edit) (catalog.Summary, error) {
	ctx, cancel := detach(ctx, orderWithin)
	defer cancel()
	got, _, err := w.client.edit(ctx, e, false)
	return got, err
}

// CatchUp comes before a change of instances too, so its error must do as the refusal of that.
func (w writer) CatchUp(ctx context.Context, queries ...string) error {
	err := w.client.catchUp(ctx, queries)
	if f, ok := errors.AsType[*failure](err); ok && ctx.Err() == nil {
		return unavailable(f)
	}
	return err
}

func (w writer) PostInstances(ctx context.Context, template string, text []byte) (machine.Tally, error) {
	return w.changeInstances(ctx, &machine.Order{Verb: machine.OrderPost, Template: template, Text: text})
}

func (w writer) DeleteInstance(ctx context.Context, template, id string) (machine.Tally, error) {
	return w.changeInstances(ctx, &machine.Order{Verb: machine.OrderRemove, Template: template, Text: []byte(id)})
}

// changeInstances gives the greatest counts. They differ if an instance retired just as its template was replaced.
func (w writer) changeInstances(ctx context.Context, o *machine.Order) (all machine.Tally, _ error) {
	ctx, cancel := detach(ctx, orderWithin)
	defer cancel()
	answers, err := w.client.order(ctx, o)
	for _, a := range answers {
		all = machine.Tally{Accepted: a.Tally.Accepted, Removed: max(all.Removed, a.Tally.Removed), Instances: max(all.Instances, a.Tally.Instances)}
	}
	return all, err
}

func (w writer) Advance(ctx context.Context, s *catalog.Source, to int64) (engine.Receipt, error) {
	if s.Stream == nil || s.Stream.Time == plan.NoTime {
		return engine.Receipt{}, machine.ErrNoEventTime
	}
	ctx, cancel := detach(ctx, orderWithin)
	defer cancel()
	answers, err := w.client.order(ctx, &machine.Order{Verb: machine.OrderAdvance, Part: machine.Part{Layout: machine.LayoutOf(s)}, To: to})
	if err != nil {
		return engine.Receipt{}, err
	}
	all := answers[partition.Home].Memo
	if len(s.PartitionBy) > 0 {
		all = answers[0].Memo
		for _, a := range answers[1:] {
			add(&all, &a.Memo)
		}
	}
	return engine.Receipt{Pending: all.Pending, Started: all.Started, Watermark: all.Watermark}, nil
}

func (w writer) Offer(ctx context.Context, in machine.Input, bad machine.BadRows) (machine.Memo, bool, error) {
	d := w.newDelivery(in, bad)
	if in.Rows != nil && (in.Source.Table != nil || in.Source.Broadcast) {
		ctx, cancel := detach(ctx, orderWithin)
		defer cancel()
		return d.toAll(ctx)
	}
	ctx, cancel := detach(ctx, partsWithin)
	defer cancel()
	return d.inParts(ctx, in.Source.PartitionBy)
}

func (w writer) Recall(ctx context.Context, s *catalog.Source, key machine.Key) (machine.Memo, bool, error) {
	d := w.newDelivery(machine.Input{Source: s, Key: key}, machine.BadRows{})
	kept, err := d.probe(ctx, d.keeper())
	if err != nil {
		return machine.Memo{}, false, notBegun(err)
	} else if !kept[0].Found {
		return machine.Memo{}, false, nil
	}
	return d.recollect(ctx, &kept[0])
}

// add adds the receipt of one more partition.
func add(all, one *machine.Memo) {
	all.Accepted, all.Late, all.Pending = all.Accepted+one.Accepted, all.Late+one.Late, all.Pending+one.Pending
	all.Started, all.Watermark = all.Started && one.Started, min(all.Watermark, one.Watermark)
}
