package vault

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/internal/wal"
)

const downloads = 4 // files at once

// restore copies the checkpoint, and the log from there to the fence.
func (v *Vault) restore(ctx context.Context) (err error) {
	p := v.pointer
	if p.Index.Name != "" {
		var index bytes.Buffer
		if err := v.objects.get(ctx, p.Index, &index); err != nil {
			return err
		}
		if err := json.Unmarshal(index.Bytes(), &v.files); err != nil {
			return err
		}
	}
	if v.store, err = store.Import(v.options.Store, p.Resume.Position, func(put store.Put) error { return v.download(ctx, put) }); err != nil {
		return err
	}
	v.first.Store(int64(p.First.Position))
	v.marks.note(p.Resume)
	return v.stream.read(ctx, p.Resume, v.stream.epoch, func(group []byte, after mark) error { return v.mirror(v.store.Log(), group, after) })
}

func (v *Vault) download(ctx context.Context, put store.Put) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var all sync.WaitGroup
	turns := make(chan struct{}, downloads)
	for name, o := range v.files {
		turns <- struct{}{}
		all.Go(func() {
			defer func() { <-turns }()
			if err := put(name, func(to io.Writer) error { return v.objects.get(ctx, o, to) }); err != nil {
				fail(err)
			}
		})
	}
	all.Wait()
	return context.Cause(ctx)
}

func (v *Vault) maySave() error {
	if err := v.ended(); err != nil || v.options.Held() {
		return err
	}
	return errNotHeld
}

// WriteCheckpoint uploads the files that JetStream lacks, and then moves the pointer to them.
func (l sharedLog) WriteCheckpoint(at uint64, chunks [][]byte) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	if err := l.maySave(); err != nil {
		return err
	}
	next := l.pointer.pointer
	next.Resume = l.marks.before(wal.Position(at), next.Resume)
	if err := l.store.WriteCheckpoint(chunks...); err != nil {
		return err
	}
	files := map[string]object{}
	err := l.store.Export(func(name string, contents io.Reader) (err error) {
		o, isThere := l.files[name]
		if !isThere || !store.NeverChanges(name) {
			o, err = l.objects.put(l.turn, contents)
		}
		files[name] = o
		return err
	})
	if err == nil {
		index, _ := json.Marshal(files) // it holds only integers and strings
		next.Index, err = l.objects.put(l.turn, bytes.NewReader(index))
	}
	if err = cmp.Or(l.maySave(), err); err == nil {
		err = l.unlessRefused(l.pointer.move(l.turn, next))
	}
	if err == nil {
		l.files = files
	}
	return err
}

// Drop follows every checkpoint, even one that failed, so it also deletes the objects that the pointer does not lead to.
func (l sharedLog) Drop(before uint64) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	if err := l.maySave(); err != nil {
		return err
	}
	swept := l.objects.sweep(l.turn, l.needed()) // first, as it may make room for the pointer
	dropped := l.dropRecords(wal.Position(before))
	return cmp.Or(l.ended(), errors.Join(swept, dropped))
}

// needed returns the names of the objects that the pointer leads to.
func (v *Vault) needed() map[string]bool {
	names := map[string]bool{v.pointer.Index.Name: true}
	for _, o := range v.files {
		names[o.Name] = true
	}
	return names
}

func (v *Vault) dropRecords(before wal.Position) error {
	next := v.pointer.pointer
	if next.First = v.marks.before(min(before, next.Resume.Position), next.First); next.First != v.pointer.First {
		if err := v.unlessRefused(v.pointer.move(v.turn, next)); err != nil {
			return err
		}
	}
	first := next.First
	v.marks.forget(first)
	v.first.Store(int64(first.Position))
	return errors.Join(v.past.drop(first.Position), v.store.Log().Drop(first.Position), v.stream.purgeBefore(v.turn, first))
}
