// Package stem holds the state modules: the rows of each source, stored once for all the queries and all the
// windows that read it, and the indexes through which tuples probe them. It is not a supported API.
//
// Rows are built into a SteM when they are put in order, before any tuple is routed. A probe then decides from
// lifetimes alone which rows a tuple sees, so results depend on no build order, route or batch size.
package stem

import (
	"slices"
	"sort"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/window"
)

// slack is the number of rows that may arrive between two evictions, however few rows are held.
const slack = 8192

// storedLifetime is about the bytes that a window takes for each row, if it cannot compute lifetimes.
const storedLifetime = 48

// A SteM is the rows of one source. After the source's columns comes one with each row's position,
// which counts from 0 and, unlike a row's number, survives eviction.
type SteM struct {
	// Disown, if set, clears keep for rows that nobody wants any more, although a window holds them.
	// It must treat all the rows that share a window's key alike.
	Disown func(rows *column.Batch, keep []bool)

	log      window.Log
	relation bool
	position int64 // of the next row

	views   []*view
	indexes []*index

	evictAt   int
	evictions uint64
}

// New returns an empty SteM for a stream, or for a relation, whose rows may be removals.
func New(types []column.Type, relation bool) *SteM {
	rows := column.NewBatch(append(slices.Clip(types), column.Int)...)
	return &SteM{log: window.Log{Rows: rows}, relation: relation, evictAt: slack}
}

// Rows returns the rows. The batch is the same for the SteM's life, but Evict renumbers its rows.
func (s *SteM) Rows() *column.Batch { return s.log.Rows }

// Log returns the rows with their instants, which are only to be read.
func (s *SteM) Log() *window.Log { return &s.log }

// Position returns the position that the next row will have.
func (s *SteM) Position() int64 { return s.position }

// Count returns the number of rows held whose instants are in (after, to].
func (s *SteM) Count(after, to int64) int {
	upTo := func(t int64) int {
		return sort.Search(len(s.log.Instants), func(i int) bool { return s.log.Instants[i] > t })
	}
	return upTo(to) - upTo(after)
}

// IsRead reports whether the SteM has any reader.
func (s *SteM) IsRead() bool { return len(s.views) > 0 }

// Build appends a row for each of some instants, which do not decrease. A relation's rows are removals where
// removes says so, which may be empty if none is.
func (s *SteM) Build(from column.Selection, instants []int64, removes []bool) {
	stored, n := s.log.Rows, len(instants)
	last := len(stored.Columns) - 1
	for c := range last {
		if from.Rows == nil {
			stored.Columns[c].AppendRange(&from.Batch.Columns[c], from.From, from.From+n)
		} else {
			stored.Columns[c].AppendRows(&from.Batch.Columns[c], from.Rows)
		}
	}
	positions := &stored.Columns[last]
	for range n {
		positions.Words = append(positions.Words, uint64(s.position))
		s.position++
	}
	stored.Len += n
	s.log.Instants = append(s.log.Instants, instants...)
	if s.relation {
		s.log.Removes = append(s.log.Removes, removes...)
		s.log.Removes = append(s.log.Removes, make([]bool, n-len(removes))...)
	}
}

// Evict drops the rows that no reader can still need, once enough have come to pay for the work.
// It must not be called while tuples are being routed.
func (s *SteM) Evict(scratch *Eviction) {
	for _, v := range s.views {
		v.settle()
	}
	n := s.log.Rows.Len
	if n < s.evictAt {
		return
	}
	kept, places := scratch.survivors(s)
	if len(kept) <= n-n/4 {
		s.log.Rows.Keep(kept)
		s.log.Instants, s.log.Removes = window.Keep(s.log.Instants, kept), window.Keep(s.log.Removes, kept)
		for _, v := range s.views {
			v.Compact(kept, places)
		}
		for _, x := range s.indexes {
			x.compact(kept)
		}
		s.evictions += uint64(n - len(kept))
	}
	s.evictAt = s.log.Rows.Len + max(s.log.Rows.Len/2, slack)
}

// Shrink evicts at once, and gives back spare memory.
func (s *SteM) Shrink(scratch *Eviction) {
	s.evictAt = 0
	s.Evict(scratch)
	s.log.Rows.Trim()
	s.log.Instants, s.log.Removes = slices.Clone(s.log.Instants), slices.Clone(s.log.Removes)
	for _, x := range s.indexes {
		x.forget()
	}
}

// abandon drops every row, and their memory. With no reader, nothing would be built or evicted again.
func (s *SteM) abandon() {
	rows := s.log.Rows
	s.evictions += uint64(rows.Len)
	*rows = *column.NewBatch(rows.Types()...)
	s.log, s.evictAt = window.Log{Rows: rows}, slack
}

// Eviction is the memory for evicting, which SteMs can share. The zero value is ready to use.
type Eviction struct {
	keep         []bool
	kept, places []int32
}

func (e *Eviction) survivors(s *SteM) (kept, places []int32) {
	n := s.log.Rows.Len
	e.keep = append(e.keep[:0], make([]bool, n)...)
	for _, v := range s.views {
		v.mark(e.keep)
	}
	if s.Disown != nil {
		s.Disown(s.log.Rows, e.keep)
	}
	e.kept, e.places = e.kept[:0], slices.Grow(e.places[:0], n)[:n]
	for row, keep := range e.keep {
		e.places[row] = -1
		if keep {
			e.places[row] = int32(len(e.kept))
			e.kept = append(e.kept, int32(row))
		}
	}
	return e.kept, e.places
}

// Usage returns the rows held, the bytes that they and their indexes take, and the rows evicted so far.
func (s *SteM) Usage() (rows, bytes int, evictions uint64) {
	bytes = s.log.Rows.Size() + 8*cap(s.log.Instants) + cap(s.log.Removes)
	for _, v := range s.views {
		bytes += storedLifetime * len(v.Leaves())
	}
	for _, x := range s.indexes {
		bytes += x.size()
	}
	return s.log.Rows.Len, bytes, s.evictions
}
