package replay

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/machine"
)

// tickInterval is how often a live file moves the wall clock and flushes the output, if no row does.
const tickInterval = 20 * time.Millisecond

// read moves the next block of f into its lanes.
func (r *Replay) read(ctx context.Context, f *file) error {
	switch {
	case f.sorted != nil:
		if l := f.lanes[0]; !f.sorted.next(l) {
			r.end(f, io.EOF)
		}
		return errors.Join(ctx.Err(), r.options.Output.Err())
	case r.options.Sort && f.hasTimed():
		return r.sort(ctx, f)
	}
	b, err := r.fetch(ctx, f)
	if err != nil {
		return err
	}
	for i := range b.rows.Parts {
		if part, l := &b.rows.Parts[i], f.lanes[i]; l.source.isTimed() && part.Batch.Len > 0 {
			l.add(piece{rows: &part.Batch, deletes: part.Deletes, lines: part})
		}
	}
	if b.err != nil {
		r.end(f, b.err)
	}
	return nil
}

// fetch returns the next block of f, having dealt with its rows that have no time and with those that are bad.
func (r *Replay) fetch(ctx context.Context, f *file) (*block, error) {
	b, err := f.reader.next(ctx, r.pool, f.isHeld(), func(ready <-chan *block) (*block, error) { return r.await(ctx, f, ready) })
	if err != nil {
		return nil, err
	}
	if f.hasUntimed() {
		r.tick(f)
		r.pushUntimed(f, &b.rows)
	}
	if err := r.reject(f, b); err != nil {
		return nil, err
	}
	r.progress.Rows += uint64(b.rows.Len())
	r.progress.Read += b.read - f.read
	f.read = b.read
	r.report()
	return b, r.options.Output.Err()
}

// await takes a block. If f is live, time passes and results go out meanwhile.
func (r *Replay) await(ctx context.Context, f *file, ready <-chan *block) (*block, error) {
	var ticks <-chan time.Time
	if f.live {
		if r.ticker == nil {
			r.ticker = time.NewTicker(tickInterval)
		}
		ticks = r.ticker.C
	}
	for due := f.live && len(ready) == 0; ; due = true {
		if due {
			if err := r.options.Output.Flush(); err != nil {
				return nil, err
			}
		}
		select {
		case b := <-ready:
			return b, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-ticks:
			r.tick(f)
			r.report()
		}
	}
}

// tick moves the wall clock if f's rows are stamped by it. Those of a regular file all arrive at the start.
func (r *Replay) tick(f *file) {
	if f.live && f.hasUntimed() && !f.isTable() {
		r.machine.Tick()
	}
}

func (r *Replay) report() {
	if r.options.Progress != nil {
		r.options.Progress(r.progress)
	}
}

// pushUntimed pushes the rows that have no time, in the order of the file, which is the order of their instants.
func (r *Replay) pushUntimed(f *file, rows *codec.Rows) {
	for _, run := range rows.Runs {
		if s, part := f.lanes[run.Schema].source, &rows.Parts[run.Schema]; !s.isTimed() {
			s.view.ViewOf(&part.Batch, run.From, run.To)
			r.machine.Push(machine.Input{Source: s.Source, Rows: &s.view, Deletes: deletesOf(part.Deletes, run.From, run.To)})
		}
	}
}

func deletesOf(deletes []bool, from, to int) []bool {
	if len(deletes) == 0 {
		return nil
	}
	return deletes[from:to]
}

// end closes a file that has ended with err. Of several faults, the one that counts is the first in time.
func (r *Replay) end(f *file, err error) {
	if !errors.Is(err, io.EOF) && (r.fault == nil || f.high < r.stop) {
		r.fault, r.stop = err, f.high
	}
	f.close()
	r.files = slices.DeleteFunc(r.files, func(open *file) bool { return open == f })
}
