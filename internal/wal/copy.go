package wal

import (
	"bufio"
	"io"
	"slices"

	"github.com/eddyq/eddyq/internal/durable"
)

// Pin stops segments from being deleted until the function that it returns is called.
func (l *Log) Pin() (unpin func()) {
	add := func(n int) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.pins += n
	}
	add(1)
	return func() { add(-1) }
}

// Copy writes out all that is synced, as the files of a log. It checks each record, so damage is never copied.
func (l *Log) Copy(create func(name string, size int64) (io.Writer, error)) error {
	defer l.Pin()()
	l.mu.Lock()
	bounds := append(slices.Clone(l.bases), l.synced)
	l.mu.Unlock()

	r := l.Read(bounds[0])
	defer r.Close()
	for i, end := range bounds[1:] {
		file, err := create(segmentName(bounds[i]), firstOffset+int64(end-bounds[i]))
		if err != nil {
			return err
		}
		w := bufio.NewWriterSize(file, 64<<10) // it keeps its first error
		_, _ = w.Write(append(format.Header(uint64(bounds[i])), encodeMark(end)...))
		for at := r.Position(); at < end; at = r.Position() {
			payload, err := r.Next()
			if err != nil {
				return err
			}
			_, _ = w.Write(appendFrame(w.AvailableBuffer(), at, len(payload), durable.Sum(0, payload)))
			if _, err := w.Write(payload); err != nil {
				return err
			}
		}
		if err := w.Flush(); err != nil {
			return err
		}
	}
	return nil
}
