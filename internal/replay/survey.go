package replay

import (
	"context"
	"io"
	"slices"

	"github.com/eddyq/eddyq/internal/machine"
)

// survey ends the lanes of regular mixed files for the streams that do not occur in them.
//
// Such a lane would hold back its stream's other files, the clocks that read it and the first instant until the
// file ended, with all other rows piling up in memory. Most surveys see every stream in the first block and stop.
func (r *Replay) survey(ctx context.Context) error {
	mixed := slices.DeleteFunc(slices.Clone(r.files), func(f *file) bool { return !f.isMixed() || f.live || !f.hasTimed() })
	waits := func(q *machine.Query) bool { return !q.Plain }
	if len(mixed) == 0 || r.options.Sort || len(r.files) == 1 && !slices.ContainsFunc(r.machine.Queries(), waits) {
		return nil
	}
	for _, f := range mixed {
		absent, err := r.absentLanes(ctx, f)
		if err != nil {
			return err
		}
		if len(absent) == 0 || len(absent) == len(f.lanes) { // a file with no rows must still be read, for its faults
			continue
		}
		for _, l := range absent {
			l.ended = true
		}
		// If the file is growing, the survey holds only for the bytes that it saw.
		f.reader = newReader(f.reader.parser, io.NewSectionReader(f.regular, 0, f.size), f.name)
	}
	return nil
}

func (r *Replay) absentLanes(ctx context.Context, f *file) ([]*lane, error) {
	absent, reader := slices.Clone(f.lanes), newReader(f.reader.parser, f.regular, f.name)
	var b *block
	for len(absent) > 0 && ctx.Err() == nil {
		b = reader.split(b)
		r.pool.own.decode(b)
		for _, run := range b.rows.Runs {
			absent = slices.DeleteFunc(absent, func(l *lane) bool { return l.schema == run.Schema })
		}
		if b.err != nil {
			break // the replay ends there too
		}
	}
	return absent, ctx.Err()
}
