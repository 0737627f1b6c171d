package control

import (
	"context"
	"net/http"
	"slices"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/snap"
)

// A delivery takes the rows of one request to their partitions.
//
// A client's key has a keeper: the partition that the key itself hashes to. The keeper is asked first, and logs the
// key with a docket that says where the rows go. So of two bodies with one key only one is ever applied anywhere, and
// a repeat goes to the same partitions as the first time, each of which applies its part unless it has the key.
type delivery struct {
	*Client
	whole  machine.Part
	reach  uint64 // a position at which the declaration that the rows were read for had been made
	hasKey bool   // of the client's
	docket docket
}

// A docket is what a key's keeper knows of the whole request.
type docket struct {
	layout     uint64
	partitions []int // none if the rows went to all of them, as an order
	rejected   int
	note       []byte // the server's
}

func (d *docket) Transfer(c *snap.Coder) {
	snap.Int(c, &d.layout)
	snap.List(c, &d.partitions, func(p *int) { snap.Int(c, p) })
	snap.Int(c, &d.rejected)
	snap.Numbers(c, &d.note)
}

// receipt joins what the docket's partitions have said. One that was only sent bad rows has no say in the watermark.
func (d *docket) receipt(memos ...machine.Memo) machine.Memo {
	first := max(slices.IndexFunc(memos, func(m machine.Memo) bool { return m.Accepted > 0 }), 0)
	all := memos[first]
	for _, m := range memos[first+1:] {
		if m.Accepted > 0 {
			add(&all, &m)
		}
	}
	all.Rejected, all.Note = d.rejected, d.note
	return all
}

func (w writer) newDelivery(in machine.Input, bad machine.BadRows) *delivery {
	whole := machine.Part{Layout: machine.LayoutOf(in.Source), Rows: in.Rows, Deletes: in.Deletes, Bad: bad, Key: machine.Key{Name: in.Key.Name, Body: in.Key.Body}}
	if !in.Arrived.IsZero() {
		whole.Arrived = in.Arrived.UnixNano()
	}
	return &delivery{
		Client: w.client, whole: whole, reach: w.machine.Position(), hasKey: in.Key.Name != "",
		docket: docket{layout: whole.Layout.Digest, rejected: bad.Count, note: in.Key.Note},
	}
}

func (d *delivery) keeper() int { return partition.OfText(d.whole.Key.Name, len(d.all)) }

// probe asks some partitions whether they take rows, and whether they have the key.
func (d *delivery) probe(ctx context.Context, partitions ...int) ([]answer, error) {
	q := question{Reach: d.reach, Order: machine.Order{Verb: machine.OrderRows, Part: machine.Part{Layout: d.whole.Layout, Key: d.whole.Key}}}
	return d.askEach(ctx, partitions, routeProbe, &q)
}

// toAll makes an order of the rows. No partition can refuse that for a full sink, so they are all asked first.
func (d *delivery) toAll(ctx context.Context) (machine.Memo, bool, error) {
	answers, err := d.probe(ctx, d.all...)
	if err != nil {
		return machine.Memo{}, false, notBegun(err)
	}
	kept := &answers[d.keeper()]
	if kept.Found {
		return d.recollect(ctx, kept)
	}
	for _, a := range answers {
		if a.Balk != nil {
			return machine.Memo{}, false, a.Balk
		}
	}
	d.whole.Key.Note = encode(&d.docket)
	if answers, err = d.order(ctx, &machine.Order{Verb: machine.OrderRows, After: kept.Position, Part: d.whole}); err != nil {
		return machine.Memo{}, false, err
	}
	got := &answers[partition.Home]
	if got.Replayed {
		err = decode(got.Memo.Note, &d.docket)
	}
	return d.docket.receipt(got.Memo), got.Replayed, err
}

// recollect gives the receipt of an earlier request with the key, from its keeper's answer. It applies nothing.
func (d *delivery) recollect(ctx context.Context, kept *answer) (machine.Memo, bool, error) {
	if kept.Memo.Body != d.whole.Key.Body {
		return machine.Memo{}, false, machine.ErrKeyReused
	} else if err := decode(kept.Memo.Note, &d.docket); err != nil {
		return machine.Memo{}, false, err
	}
	if len(d.docket.partitions) == 0 {
		d.reach = kept.Position
		if _, err := d.probe(ctx, d.all...); err != nil {
			return machine.Memo{}, false, notConfirmed(err)
		}
		return d.docket.receipt(kept.Memo), true, nil
	}
	answers, err := d.probe(ctx, d.docket.partitions...)
	if err != nil {
		return machine.Memo{}, false, notBegun(err)
	}
	var memos []machine.Memo
	applied := 0
	for _, a := range answers {
		if a.Found && a.Memo.Body == d.whole.Key.Body {
			memos, applied = append(memos, a.Memo), applied+a.Memo.Accepted
		}
	}
	if len(memos) < len(answers) {
		return machine.Memo{}, false, server.Refusal(http.StatusConflict, "an earlier request with this Idempotency-Key applied only %d of its rows, "+
			"and the stream has changed since, so the rest cannot follow: send the rows with a new key if the new stream needs them", applied)
	}
	return d.docket.receipt(memos...), true, nil
}
