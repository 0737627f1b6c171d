package control

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
)

// partsWithin bounds the sending of a request's parts, so that none is sent again after its brief key has been forgotten.
const partsWithin = machine.BriefKeyAge * 3 / 4

// A parcel is a part on its way to a partition.
type parcel struct {
	question
	answer answer
	sent   bool
	failed *failure
}

// split returns a parcel for each partition, and enters in the docket those that have something in them.
func (d *delivery) split(key []int) []parcel {
	parcels, whole := make([]parcel, len(d.all)), &d.whole
	for p := range parcels {
		parcels[p].question = question{Reach: d.reach, Order: machine.Order{
			Verb: machine.OrderRows, Part: machine.Part{Layout: whole.Layout, Key: whole.Key, Arrived: whole.Arrived},
		}}
	}
	home := &parcels[partition.Home].Part
	if home.Bad = whole.Bad; len(key) == 0 || whole.Rows == nil || whole.Rows.Len == 0 || len(parcels) == 1 {
		home.Rows = whole.Rows
	} else {
		for p, rows := range group(partition.Assign(whole.Rows, key, len(parcels), nil), len(parcels)) {
			if len(rows) > 0 {
				parcels[p].Part.Rows = column.NewBatch(whole.Rows.Types()...)
				parcels[p].Part.Rows.AppendRows(whole.Rows, rows)
			}
		}
	}
	for p := range parcels {
		if part := &parcels[p].Part; part.Rows != nil || part.Bad.Count > 0 {
			d.docket.partitions = append(d.docket.partitions, p)
		}
	}
	return parcels
}

// group returns the rows of each partition, in their order.
func group(owners []int32, count int) [][]int32 {
	sizes, groups, room := make([]int, count), make([][]int32, count), make([]int32, len(owners))
	for _, p := range owners {
		sizes[p]++
	}
	for p, size := range sizes {
		groups[p], room = room[:0:size], room[size:]
	}
	for row, p := range owners {
		groups[p] = append(groups[p], int32(row))
	}
	return groups
}

// inParts sends each partition its rows.
func (d *delivery) inParts(ctx context.Context, key []int) (machine.Memo, bool, error) {
	if !d.hasKey {
		d.whole.Key.Name = machine.BriefKey + rand.Text()
	}
	parcels := d.split(key)
	if err := d.heedBalks(ctx); err != nil {
		return machine.Memo{}, false, err
	}
	if d.hasKey {
		first := &parcels[d.keeper()]
		first.Decides, first.Part.Key.Note = true, encode(&d.docket)
		d.send(ctx, parcels, []int{d.keeper()})
		switch got := &first.answer; {
		case first.failed != nil:
			return d.conclude(parcels)
		case got.Err != nil:
			return machine.Memo{}, false, got.Err
		case got.Replayed:
			if err := decode(got.Memo.Note, &d.docket); err != nil || d.docket.layout != d.whole.Layout.Digest {
				return d.recollect(ctx, got)
			}
		}
	}
	d.send(ctx, parcels, slices.DeleteFunc(slices.Clone(d.docket.partitions), func(p int) bool { return parcels[p].sent }))
	// A full sink does not get to split a request. It is overrun by one, as on a single machine by those in flight, and balks stop the next.
	if slices.ContainsFunc(parcels, func(p parcel) bool { return p.answer.Memo.Accepted > 0 }) {
		var blocked []int
		for p := range parcels {
			if f := parcels[p].failed; f != nil && errors.Is(f, machine.ErrSinkFull) {
				parcels[p].Insists, blocked = true, append(blocked, p)
			}
		}
		d.send(ctx, parcels, blocked)
	}
	return d.conclude(parcels)
}

// heedBalks refuses a request before any of it is applied, if one of its partitions could take no rows lately and still cannot.
func (d *delivery) heedBalks(ctx context.Context) error {
	var suspects []int
	for _, p := range d.docket.partitions {
		if d.balks[p].Load() {
			suspects = append(suspects, p)
		}
	}
	if suspects == nil {
		return nil
	}
	answers, err := d.probe(ctx, suspects...)
	if err != nil {
		return notBegun(err)
	}
	for i, a := range answers {
		if d.balks[suspects[i]].Store(a.Balk != nil); err == nil {
			err = a.Balk
		}
	}
	if err != nil && d.hasKey { // a repeat is answered all the same
		if kept, unasked := d.probe(ctx, d.keeper()); unasked == nil && kept[0].Found {
			return nil
		}
	}
	return err
}

// send sends some parcels at once. One that fails stops no other, so that as little as possible is left undone.
func (d *delivery) send(ctx context.Context, parcels []parcel, partitions []int) {
	one := func(p int) {
		parcel := &parcels[p]
		var err error
		parcel.answer, err = d.ask(ctx, p, routePart, encode(&parcel.question))
		parcel.failed, _ = errors.AsType[*failure](err)
		parcel.sent = true
		d.balks[p].Store(parcel.answer.Balk != nil || err != nil && !errors.Is(err, machine.ErrStale))
	}
	if len(partitions) == 0 {
		return
	}
	var others sync.WaitGroup
	for _, p := range partitions[1:] {
		others.Go(func() { one(p) })
	}
	one(partitions[0])
	others.Wait()
}

// conclude gives the receipt for the whole request, or says how much of it was applied.
func (d *delivery) conclude(parcels []parcel) (machine.Memo, bool, error) {
	var worst *failure
	applied, replayed := 0, d.hasKey
	for i := range parcels {
		p := &parcels[i]
		if p.failed != nil && (worst == nil || p.failed.unsure) {
			worst = p.failed
		}
		applied, replayed = applied+p.answer.Memo.Accepted, replayed && (!p.sent || p.answer.Replayed)
	}
	switch {
	case worst == nil:
	case applied == 0 && !worst.unsure || d.whole.Rows == nil:
		return machine.Memo{}, false, notBegun(worst)
	default:
		return machine.Memo{}, false, notWhole(applied, d.whole.Rows.Len, worst, d.hasKey)
	}
	memos := make([]machine.Memo, len(d.docket.partitions))
	for i, p := range d.docket.partitions {
		memos[i] = parcels[p].answer.Memo
	}
	return d.docket.receipt(memos...), replayed, nil
}
